/* calibrate.c: times the hooks themselves, from which the collector estimates what they added. */
#include "runtime/instrument/instrument.h"

enum { ROUNDS = 6 };

static __attribute__((noinline)) void instrumented(void)
{
	__cyg_profile_func_enter(instrumented, __builtin_return_address(0));
	__cyg_profile_func_exit(instrumented, __builtin_return_address(0));
	/* Keeps the exit from being a tail call. */
	__asm__ volatile("");
}

/* The quickest round is the one that nothing disturbed. */
static uint64_t time_calls(void)
{
	uint64_t best = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = clock_ticks();

		for (int i = 0; i < CALIBRATION_CALLS; i++)
			instrumented();

		uint64_t ticks = clock_ticks() - start;

		if (ticks < best)
			best = ticks;
	}
	return best;
}

/* The calls go to a root of their own, which neither the collector nor the timeline sees. */
void calibrate(struct rt_thread *thread)
{
	struct shm_calls *part = calls_part(thread);
	uint64_t unknown = 0;

	if (!part || part->untimed_ticks ||
	    !atomic_compare_exchange_strong(&part->untimed_ticks, &unknown, 1))
		return;

	struct shm_call *root = calls_note(thread, 0, CALL_ROOT);
	struct shm_call *node =
		root ? calls_step(thread, root, (uintptr_t)instrumented, CALL_FUNCTION, 0) : NULL;

	if (!node)
		return;
	function_call(node)->allowance = UINT32_MAX;
	node->frame_bytes = 0;

	struct shm_call *current = thread->current;
	shm_offset charged = thread->shared->current_call;
	void *trace = thread->parts[SHM_TRACE];
	uintptr_t claimed_at_sp = spans.claimed_at_sp;

	thread->parts[SHM_TRACE] = NULL;
	thread->current = root;
	spans_release();
	part->timed_ticks = time_calls();
	node->untimed = true;
	part->untimed_ticks = time_calls();
	spans.claimed_at_sp = claimed_at_sp;
	thread->current = current;
	thread->shared->current_call = charged;
	thread->parts[SHM_TRACE] = trace;
}
