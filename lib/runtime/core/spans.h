/*
 * spans.h: a thread's stack of what has begun and not ended: calls of instrumented functions,
 * regions, tasks, waits and OpenMP regions. They need not end in the order that they began.
 *
 * Whoever changes the stack or the thread's tree claims them first. A signal handler that finds
 * them claimed has interrupted such a change, and must leave both alone.
 */
#pragma once

#include "runtime/core/calls.h"

struct span {
	uintptr_t function; /* its address; 0 in any other kind of span */
	uintptr_t sp; /* at the function's entry; other spans carry that of the span below */
	struct shm_call *caller; /* the current node before it */
	union {
		struct {
			uintptr_t return_address;
			uintptr_t entry_pc; /* where it called the hook: inlined copies differ */
		};
		struct {
			uint64_t started; /* measured ticks */
			const void *owner; /* see openmp/ompt.c */
		};
	};
	shm_offset node; /* 0 or stale in a function's */
	bool timed;
	bool counted; /* a task that started outside a pause */
};

struct spans {
	struct span *top; /* never NULL: the bottom one is blank */
	struct span *last; /* there is room while top < last; NULL until spans_ready() */
	uintptr_t claimed_at_sp;
	bool has_interrupts; /* see instrument/interrupts.c */
	struct span *bottom;
	struct span *inherited_top; /* in the child of a fork, until spans_ready() */
};

extern __thread struct spans spans __attribute__((visibility("hidden")));

ALWAYS_INLINE bool spans_claim(void)
{
	if (unlikely(spans.claimed_at_sp))
		return false;
	spans.claimed_at_sp = (uintptr_t)__builtin_dwarf_cfa();
	atomic_signal_fence(memory_order_seq_cst);
	return true;
}

ALWAYS_INLINE void spans_release(void)
{
	atomic_signal_fence(memory_order_seq_cst);
	spans.claimed_at_sp = 0;
}

struct rt_thread *spans_make_room(void);

/* The thread, with room for one more span; NULL if it cannot be measured. Spans may move. */
ALWAYS_INLINE struct rt_thread *spans_ready(void)
{
	return likely(spans.top < spans.last) ? &hpcprof_rt_thread : spans_make_room();
}

/* Both of the above. Call spans_release() afterwards, unless it returns NULL. */
ALWAYS_INLINE struct rt_thread *spans_begin_change(void)
{
	if (!spans_claim())
		return NULL;

	struct rt_thread *thread = spans_ready();

	if (unlikely(!thread))
		spans_release();
	return thread;
}

ALWAYS_INLINE struct shm_call *span_node(const struct rt_thread *thread, const struct span *span)
{
	return rt_at(thread, span->node);
}

/* Opens a span that is not a function's. One that is not `called` resumes an earlier one. */
ALWAYS_INLINE void spans_open(struct rt_thread *thread, struct shm_call *node, bool called,
			      struct moment now)
{
	struct span *span = spans.top + 1;

	*span = (struct span){
		.sp = spans.top->sp,
		.node = rt_offset(thread, node),
		.caller = thread->current,
		.started = now.measured,
		.timed = true,
		.counted = !now.paused,
	};
	spans.top = span;
	node->count += called && !now.paused;
	calls_switch(thread, node, called, now);
}

/* The innermost open span of that tag and key, or NULL. */
ALWAYS_INLINE struct span *spans_find(const struct rt_thread *thread, uint64_t key, uint32_t tag)
{
	for (struct span *span = spans.top; span != spans.bottom; span--) {
		const struct shm_call *node = span_node(thread, span);

		if (likely(!span->function && node->key == key && (node->tag & ~CALL_STALE) == tag))
			return span;
	}
	return NULL;
}

ALWAYS_INLINE void spans_pop(struct rt_thread *thread, struct moment now)
{
	const struct span *span = spans.top--;

	if (span->timed)
		calls_switch(thread, span->caller, false, now);
	else
		thread->current = span->caller;
}

/*
 * Closes a span and those above it, and then reopens those that go on, without counting a call. No
 * function goes on once a function below it has ended; everything else does.
 */
void spans_close_below(struct rt_thread *thread, struct span *span, struct moment now);

ALWAYS_INLINE void spans_close(struct rt_thread *thread, struct span *span, struct moment now)
{
	if (likely(span == spans.top))
		spans_pop(thread, now);
	else
		spans_close_below(thread, span, now);
}
