/*
 * hooks.c: what an instrumented function calls on its way in and out.
 *
 * The common paths are leaves that save no register: all else is a tail call to another function.
 */
#include "runtime/api/api.h"
#include "runtime/instrument/instrument.h"

#define OUT_OF_LINE static __attribute__((noinline))

ALWAYS_INLINE void finish(void)
{
	spans_release();
	if (unlikely(interrupts_are_pending))
		interrupts_settle();
}

ALWAYS_INLINE void push(struct rt_thread *thread, struct span *span, struct shm_call *node,
			bool timed)
{
	span->node = rt_offset(thread, node);
	span->caller = rt_offset(thread, thread->current);
	span->timed = timed;
	spans.top = span;
}

ALWAYS_INLINE void enter_untimed(struct rt_thread *thread, struct span *span, struct shm_call *node)
{
	push(thread, span, node, false);
	node->count += !rt_paused(thread);
	thread->current = node;
	finish();
}

ALWAYS_INLINE void enter_timed(struct rt_thread *thread, struct span *span, struct shm_call *node)
{
	struct shm_function *function = rt_at(thread, node->detail);
	struct moment now = calls_now(thread);

	push(thread, span, node, true);
	if (likely(!now.paused)) {
		node->count++;
		function_call(node)->timed_count++;
		function->calls_to_review--;
	}
	calls_switch(thread, node, true, now);
	finish();
}

OUT_OF_LINE void enter_after_review(struct span *span, struct shm_call *node)
{
	struct rt_thread *thread = &hpcprof_rt_thread;

	throttle_review(thread, node);
	if (node->untimed)
		enter_untimed(thread, span, node);
	else
		enter_timed(thread, span, node);
}

OUT_OF_LINE void enter_traced(struct span *span, struct shm_call *node)
{
	enter_timed(&hpcprof_rt_thread, span, node);
}

ALWAYS_INLINE void enter(struct rt_thread *thread, struct span *span, struct shm_call *node)
{
	/* A function that calls itself stays in its node, so the clock has nothing to tell. */
	if (node->untimed || (node == thread->current && !trace_is_on(thread)))
		return enter_untimed(thread, span, node);

	const struct shm_function *function = rt_at(thread, node->detail);

	if (unlikely(function->calls_to_review < 0 ||
		     atomic_load_explicit(&function->excluded, memory_order_relaxed)))
		return enter_after_review(span, node);
	if (trace_is_on(thread))
		return enter_traced(span, node);
	enter_timed(thread, span, node);
}

ALWAYS_INLINE intptr_t words_below_top(uintptr_t sp)
{
	return (intptr_t)(spans.top->sp - sp) >> 3;
}

/* A call that is nearer to the top span than its function's frame is large cannot come from it. */
static void learn_frame_size(struct shm_call *node, uintptr_t sp)
{
	intptr_t words = words_below_top(sp) + 1;

	if (!node->frame_words)
		node->frame_words = UINT16_MAX;
	if (words > 0 && words < node->frame_words)
		node->frame_words = words;
}

OUT_OF_LINE void enter_slowly(uintptr_t function, uintptr_t return_address, uintptr_t sp,
			      uintptr_t entry_pc)
{
	if (return_address == HPCPROF_GREETING) {
		api_answer((void *)function);
		return spans_release();
	}

	struct span entry = {function, sp, .return_address = return_address, .entry_pc = entry_pc};
	struct rt_thread *thread = spans_ready();

	if (thread)
		calibrate(thread);
	if (!thread || !spans_ready())
		return spans_release();
	skipped_close(thread, &entry);

	struct shm_call *node = calls_step(thread, thread->current, function, CALL_FUNCTION, 0);
	struct span *span = spans.top + 1;

	*span = entry;
	if (!node || (!node->detail && !throttle_register(thread, node))) {
		push(thread, span, thread->current, false);
		return finish();
	}
	learn_frame_size(node, sp);
	enter(thread, span, node);
}

void __cyg_profile_func_enter(void *function, void *return_address)
{
	struct rt_thread *thread = &hpcprof_rt_thread;
	uintptr_t key = (uintptr_t)function, sp = (uintptr_t)__builtin_dwarf_cfa();
	uintptr_t entry_pc = (uintptr_t)__builtin_return_address(0);

	if (!spans_claim())
		return interrupts_enter(key);

	struct shm_call *node = likely(spans.top < spans.last)
					? calls_known(thread, rt_offset(thread, thread->current),
						      key, CALL_FUNCTION)
					: NULL;

	if (unlikely(!node || !node->frame_words || words_below_top(sp) + 1 < node->frame_words))
		return enter_slowly(key, (uintptr_t)return_address, sp, entry_pc);

	struct span *span = spans.top + 1;

	span->function = key;
	span->sp = sp;
	span->return_address = (uintptr_t)return_address;
	span->entry_pc = entry_pc;
	enter(thread, span, node);
}

ALWAYS_INLINE void leave(struct rt_thread *thread)
{
	spans_pop(thread, calls_now(thread));
	finish();
}

OUT_OF_LINE void leave_traced(void)
{
	leave(&hpcprof_rt_thread);
}

OUT_OF_LINE void leave_slowly(uintptr_t function, uintptr_t return_address)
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
		return leave_slowly((uintptr_t)function, (uintptr_t)return_address);
	if (!span->timed) {
		spans.top = span - 1;
		thread->current = rt_at(thread, span->caller);
		return finish();
	}
	if (trace_is_on(thread))
		return leave_traced();
	leave(thread);
}
