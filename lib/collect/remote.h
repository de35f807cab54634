/* remote.h: reads the stack of another process's blocked thread, without waking it. */
#pragma once

#include "collect/served.h"

/* Where a blocked thread stands, as /proc tells it. */
struct blocked_at {
	uintptr_t sp, pc;
};

enum thread_activity { THREAD_RUNS, THREAD_IS_BLOCKED, THREAD_IS_GONE, THREAD_IS_HIDDEN };

enum thread_activity remote_activity(pid_t pid, pid_t tid, struct blocked_at *at);
/* `outer` is the path to put the stack under. */
uint32_t remote_path(struct served *served, pid_t tid, struct blocked_at at, uint32_t outer);
void remote_release(struct served *served);
