/* counters.h: counts events in another process, by perf_event_open. */
#pragma once

#include <sys/types.h>

#include "base/options.h"
#include "model/process.h"

enum counters_scope {
	COUNT_FROM_EXEC, /* a child that is about to exec, and all that descends from it */
	COUNT_THREADS, /* a running process, with its threads but not its children */
};

struct counters;

/* Events that cannot be opened read as unavailable; the cause is said once if `tell` is set. */
struct counters *counters_open(const struct cli_list *events, pid_t pid, enum counters_scope scope,
			       bool paused, bool tell);
/* Before Linux 5.13, COUNT_THREADS cannot leave the children out. */
bool counters_include_children(const struct counters *counters);
void counters_set_paused(struct counters *counters, bool paused);
/* Appends the process's counter records. */
void counters_read(const struct counters *counters, struct process *process);
void counters_close(struct counters *counters);
