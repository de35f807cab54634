/* tasks.h: tasks and waits, for the API and for OpenMP. The caller has begun a change of spans. */
#pragma once

#include "runtime/core/spans.h"

/* What a task carries from its submission to its start. */
struct submission {
	uint64_t ticks; /* 0 if it was not seen */
	uint64_t trace_token;
};

ALWAYS_INLINE struct submission task_submit(struct rt_thread *thread)
{
	uint64_t ticks = clock_ticks();

	return (struct submission){ticks, trace_task_submitted(thread, ticks)};
}

/* The node for a call from the current one. NULL if memory is full. */
ALWAYS_INLINE struct shm_call *next_node(struct rt_thread *thread, uint64_t key, uint32_t tag,
					 shm_offset name)
{
	struct shm_call *node = calls_known(thread, key, tag);

	return likely(node) ? node : calls_step(thread, thread->current, key, tag, name);
}

ALWAYS_INLINE struct shm_task_call *task_call(const struct shm_call *node)
{
	return (struct shm_task_call *)(node + 1);
}

ALWAYS_INLINE void task_start(struct rt_thread *thread, struct shm_call *node,
			      struct submission submission, struct moment now)
{
	trace_task_started(thread, submission.trace_token);
	spans_open(thread, node, true, now);
	if (submission.ticks && !now.paused) {
		task_call(node)->submitted++;
		if (now.ticks > submission.ticks)
			task_call(node)->latency_ticks += now.ticks - submission.ticks;
	}
}

ALWAYS_INLINE void task_stop(struct rt_thread *thread, struct span *span)
{
	struct moment now = calls_now(thread);
	struct shm_task_call *totals = task_call(span_node(thread, span));
	uint64_t ticks = now.measured > span->started ? now.measured - span->started : 0;

	totals->total_ticks += ticks;
	if (span->counted && ticks > totals->max_ticks)
		totals->max_ticks = ticks;
	if (span->counted && ~ticks > totals->inverse_min_ticks)
		totals->inverse_min_ticks = ~ticks;
	spans_close(thread, span, now);
}

/* These two claim the spans themselves. */
void wait_begin(enum wait_reason reason);
/* False if no such wait is open. */
bool wait_end(enum wait_reason reason);
