/*
 * hooks.c: what an instrumented function calls on its way in and out.
 *
 * Each common path is a leaf that needs few registers, and goes to any other by a tail call.
 */
#include "runtime/api/api.h"
#include "runtime/instrument/instrument.h"

#define OUT_OF_LINE static __attribute__((noinline))

/* Of the calls that share a slot the most frequent gets it, and two rivals seldom swap. */
enum { CALLS_TO_GO_FIRST = 256 };

/* Ends an exit hook. One follows every entry, so entries need not look for interrupts. */
ALWAYS_INLINE void finish(void)
{
	spans_release();
	if (unlikely(spans.has_interrupts))
		interrupts_settle();
}

/* The span above the top is filled in, but for what depends on its node. */
ALWAYS_INLINE void push(struct rt_thread *thread, struct span *span, struct shm_call *node,
			bool timed)
{
	span->timed = timed;
	spans.top = span;
	thread->current = node;
}

ALWAYS_INLINE void enter_untimed(struct rt_thread *thread, struct span *span, struct shm_call *node)
{
	if (likely(!rt_paused(thread)))
		calls_count_later(thread, node);
	push(thread, span, node, false);
	spans_release();
}

ALWAYS_INLINE void enter_timed(struct span *span, struct shm_call *node, bool may_trace)
{
	struct rt_thread *thread = &hpcprof_rt_thread;
	struct moment now = calls_now(thread);

	if (likely(!now.paused)) {
		node->count++;
		function_call(node)->timed_count++;
		function_call(node)->allowance--;
	}
	calls_charge(thread, rt_offset(thread, node), now);
	push(thread, span, node, true);
	if (may_trace)
		trace_call(thread, rt_offset(thread, node), true, now.ticks);
	spans_release();
}

OUT_OF_LINE void enter_traced(struct span *span, struct shm_call *node)
{
	enter_timed(span, node, true);
}

OUT_OF_LINE void enter_unknown(struct span *span);

OUT_OF_LINE void enter_after_review(struct span *span, struct shm_call *node)
{
	if (!node->detail)
		return enter_unknown(span);
	throttle_review(&hpcprof_rt_thread, node);
	if (node->untimed)
		enter_untimed(&hpcprof_rt_thread, span, node);
	else
		enter_traced(span, node);
}

OUT_OF_LINE void enter_to_time(struct shm_call *node)
{
	struct rt_thread *thread = &hpcprof_rt_thread;
	struct span *span = spans.top + 1;

	/* A function that calls itself stays in its node, so the clock has nothing to tell. */
	if (node == thread->current && !trace_is_on(thread))
		return enter_untimed(thread, span, node);
	if (unlikely(!function_call(node)->allowance))
		return enter_after_review(span, node);
	return trace_is_on(thread) ? enter_traced(span, node) : enter_timed(span, node, false);
}

ALWAYS_INLINE void enter(struct rt_thread *thread, struct span *span, struct shm_call *node)
{
	return likely(node->untimed) ? enter_untimed(thread, span, node) : enter_to_time(node);
}

ALWAYS_INLINE intptr_t frame_bytes(const struct span *span)
{
	return (intptr_t)(span[-1].sp - span->sp);
}

/* A call that is nearer to the top span than its function's frame is large cannot come from it. */
ALWAYS_INLINE bool can_be_entered(const struct shm_call *node, const struct span *span)
{
	return likely(node) && likely(frame_bytes(span) >= node->frame_bytes);
}

static void enter_in_any_case(struct span entry)
{
	if (entry.return_address == HPCPROF_GREETING) {
		api_answer((void *)entry.function);
		return spans_release();
	}

	struct rt_thread *thread = spans_ready();

	if (thread)
		calibrate(thread);
	if (!thread || !spans_ready())
		return spans_release();
	skipped_close(thread, &entry);

	struct shm_call *node =
		calls_step(thread, thread->current, entry.function, CALL_FUNCTION, 0);
	struct span *span = spans.top + 1;

	*span = entry;
	span->caller = thread->current;
	if (!node || (!node->detail && !throttle_register(thread, node))) {
		push(thread, span, thread->current, false);
		return spans_release();
	}
	if (frame_bytes(span) >= 0 && frame_bytes(span) < node->frame_bytes)
		node->frame_bytes = frame_bytes(span);
	enter(thread, span, node);
}

OUT_OF_LINE void enter_without_room(void *function, void *return_address, void *sp, void *entry_pc)
{
	enter_in_any_case((struct span){(uintptr_t)function, (uintptr_t)sp,
					.return_address = (uintptr_t)return_address,
					.entry_pc = (uintptr_t)entry_pc});
}

OUT_OF_LINE void enter_unknown(struct span *span)
{
	enter_in_any_case(*span);
}

OUT_OF_LINE void enter_and_put_first(struct span *span, struct shm_call *node)
{
	calls_put_first(&hpcprof_rt_thread, node);
	enter(&hpcprof_rt_thread, span, node);
}

OUT_OF_LINE void enter_after_search(void)
{
	struct span *span = spans.top + 1;
	struct shm_call *node = calls_known(&hpcprof_rt_thread, span->function, CALL_FUNCTION);

	if (!can_be_entered(node, span))
		return enter_unknown(span);
	if (unlikely(node->count % CALLS_TO_GO_FIRST == CALLS_TO_GO_FIRST - 1))
		return enter_and_put_first(span, node);
	enter(&hpcprof_rt_thread, span, node);
}

void __cyg_profile_func_enter(void *function, void *return_address)
{
	struct rt_thread *thread = &hpcprof_rt_thread;

	if (!spans_claim())
		return interrupts_enter((uintptr_t)function);
	if (unlikely(spans.top >= spans.last))
		return enter_without_room(function, return_address, __builtin_dwarf_cfa(),
					  __builtin_return_address(0));

	struct span *span = spans.top + 1;

	span->function = (uintptr_t)function;
	span->sp = (uintptr_t)__builtin_dwarf_cfa();
	span->return_address = (uintptr_t)return_address;
	span->entry_pc = (uintptr_t)__builtin_return_address(0);
	span->caller = thread->current;

	struct shm_call *node = calls_known_at_once(thread, (uintptr_t)function, CALL_FUNCTION);

	if (!can_be_entered(node, span))
		return enter_after_search();
	enter(thread, span, node);
}

OUT_OF_LINE void leave_untraced(struct shm_call *caller)
{
	struct rt_thread *thread = &hpcprof_rt_thread;

	calls_charge(thread, rt_offset(thread, calls_nearest_timed(thread, caller)),
		     calls_now(thread));
	finish();
}

OUT_OF_LINE void leave_traced(struct shm_call *caller)
{
	calls_switch(&hpcprof_rt_thread, caller, false, calls_now(&hpcprof_rt_thread));
	finish();
}

OUT_OF_LINE void leave_unknown(uintptr_t function, uintptr_t return_address)
{
	struct rt_thread *thread = return_address == HPCPROF_GREETING ? NULL : spans_ready();
	struct span *span = spans.top;

	while (span != spans.bottom && span->function != function)
		span--;
	if (thread && span == spans.bottom) {
		calls_mismatch(thread, MISMATCH_FUNCTION_EXIT);
	} else if (thread) {
		skipped_close_from(thread, span + 1);
		spans_close(thread, span, calls_now(thread));
	}
	finish();
}

void __cyg_profile_func_exit(void *function, void *return_address)
{
	struct rt_thread *thread = &hpcprof_rt_thread;

	if (!spans_claim())
		return interrupts_exit();

	struct span *span = spans.top;

	if (unlikely(span->function != (uintptr_t)function))
		return leave_unknown((uintptr_t)function, (uintptr_t)return_address);
	spans.top = span - 1;
	thread->current = span->caller;
	if (likely(!span->timed))
		return finish();
	return trace_is_on(thread) ? leave_traced(span->caller) : leave_untraced(span->caller);
}
