/*
 * throttle.c: stops timing the functions that are called often and return at once.
 *
 * Each thread decides for itself. Only outermost calls are weighed, so that a recursion that takes
 * long keeps its time however small its steps are.
 */
#include "runtime/instrument/instrument.h"

/* A node's allowance grows with its calls, so that an exclusion is still noticed soon. */
enum { ALLOWANCE_SHARE = 4, ALLOWANCE_LIMIT = 1024 };

static struct shm_call *call_at(const struct rt_thread *thread, shm_offset offset)
{
	return offset ? rt_at(thread, offset) : NULL;
}

#define each_call_of(call, thread, function) \
	for (struct shm_call *call = call_at(thread, (function)->newest_call); call; \
	     call = call_at(thread, function_call(call)->same_function))

bool throttle_register(struct rt_thread *thread, struct shm_call *call)
{
	struct shm_calls *part = calls_part(thread);
	struct shm_call *note = calls_note(thread, call->key, CALL_FUNCTION);

	if (!part || !note)
		return false;

	bool is_new = !note->detail;
	struct shm_function *function =
		is_new ? hpcprof_rt_alloc(thread, sizeof(*function)) : rt_at(thread, note->detail);

	if (!function)
		return false;
	call->detail = note->detail = rt_offset(thread, function);
	function_call(call)->same_function = function->newest_call;
	function->newest_call = rt_offset(thread, call);
	call->untimed = function->throttled;
	if (is_new) {
		function->calls_to_review = part->throttle_calls ? part->throttle_calls : INT64_MAX;
		function->older = part->newest_function;
		while (!atomic_compare_exchange_weak(&part->newest_function, &function->older,
						     call->detail))
			;
	}
	return true;
}

static uint64_t inclusive_ticks(const struct rt_thread *thread, const struct shm_call *top)
{
	uint64_t ticks = 0;

	for (const struct shm_call *call = top; call; call = calls_next(thread, top, call))
		ticks += call->self_ticks;
	return ticks;
}

/* The time so far goes to the callers too: a part of a function's time would mislead. */
static void stop_timing(struct rt_thread *thread, struct shm_function *function)
{
	each_call_of(call, thread, function) call->untimed = true;
	each_call_of(call, thread, function)
	{
		uint64_t ticks = call->self_ticks;

		call->self_ticks = 0;
		calls_nearest_timed(thread, call)->self_ticks += ticks;
	}
}

static void weigh(struct rt_thread *thread, struct shm_function *function)
{
	const struct shm_calls *part = calls_part(thread);
	uint64_t calls = 0, outermost_calls = 0, ticks = 0;

	each_call_of(call, thread, function)
	{
		calls += function_call(call)->timed_count;
		if (!call->repeats) {
			outermost_calls += function_call(call)->timed_count;
			ticks += inclusive_ticks(thread, call);
		}
	}
	function->throttled = outermost_calls > part->throttle_calls &&
			      ticks / outermost_calls < part->throttle_ticks;
	if (function->throttled)
		stop_timing(thread, function);
	/* Ever rarer, so that the reviews' cost stays a small share. */
	function->calls_to_review = calls / 2;
}

static void take_allowances_back(const struct rt_thread *thread, struct shm_function *function)
{
	each_call_of(call, thread, function)
	{
		function->calls_to_review += function_call(call)->allowance;
		function_call(call)->allowance = 0;
	}
}

void throttle_review(struct rt_thread *thread, struct shm_call *call)
{
	struct shm_function *function = rt_at(thread, call->detail);

	if (function->excluded)
		return stop_timing(thread, function);
	if (function->calls_to_review < 0) {
		take_allowances_back(thread, function);
		function->is_near_review = function->calls_to_review >= 0;
		if (!function->is_near_review)
			weigh(thread, function);
	}

	uint64_t further =
		function->is_near_review ? 0 : function_call(call)->timed_count / ALLOWANCE_SHARE;

	if (further > ALLOWANCE_LIMIT)
		further = ALLOWANCE_LIMIT;
	if (further > (uint64_t)function->calls_to_review)
		further = function->calls_to_review;
	function_call(call)->allowance = 1 + further;
	function->calls_to_review -= function_call(call)->allowance;
}
