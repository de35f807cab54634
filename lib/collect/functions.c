/* functions.c: instrumented functions: their settings, their frames, and what measuring cost. */
#include "collect/exclusion.h"

enum {
	/* Until it hears that a function is excluded, the runtime times it. */
	QUICKEST_POLL_NS = 2000000,
	SLOWEST_POLL_NS = 128000000,
	MOST_FUNCTIONS_IN_A_POLL = 1 << 22,
};

struct functions {
	struct shm_calls *shared;
	shm_offset newest_judged;
	int64_t poll_ns;
	VEC(uint32_t) modules; /* those with instrumented functions */
	double timed_calls, untimed_calls; /* in this snapshot */
	struct idmap counted; /* the nodes that those cover */
};

static void set_throttle(const struct target *target, struct shm_calls *shared)
{
	const struct measure_settings *settings = &target->config->settings;

	shared->throttle_calls = settings->no_throttle ? 0 : settings->throttle_calls;
	shared->throttle_ticks = (uint64_t)(settings->throttle_us * 1000 / target->ns_per_tick);
}

static void attach(struct target *target)
{
	struct functions *functions = target->parts[SHM_CALLS] = xcalloc(1, sizeof(*functions));
	shm_offset offset;

	functions->poll_ns = target->config->settings.select_file ? QUICKEST_POLL_NS : 0;
	functions->shared = target_alloc(target, sizeof(*functions->shared), &offset);
	if (!functions->shared)
		return;
	set_throttle(target, functions->shared);
	target->shm->parts[SHM_CALLS] = offset;
}

static void note_module(struct functions *functions, uint32_t module)
{
	vec_each(known, &functions->modules)
		if (*known == module)
			return;
	*vec_add(&functions->modules) = module;
}

/* False if the function is left out. */
static bool locate(struct target *target, const struct shm_call *call, struct frame *frame)
{
	target_locate(target, call->module, call->key, frame);
	if (frame->module == NONE)
		return true;
	if (!exclusion_is_instrumented(target, frame->module))
		return false;
	note_module(target->parts[SHM_CALLS], frame->module);
	return !exclusion_applies(target, frame->module, frame->address);
}

static uint32_t function_frame(struct target *target, const struct shm_call *call)
{
	struct frame frame = {FRAME_CODE,
			      .flags = FRAME_ENTRY | (call->untimed ? FRAME_THROTTLED : 0)};

	if (!locate(target, call, &frame))
		return NONE;
	if (frame.module == NONE)
		frame.name = "[unknown function]";
	return process_frame(target->process, &frame);
}

REGISTER(call_reader, function) = {CALL_FUNCTION, sizeof(struct shm_function_call), function_frame};

/* Visits the functions from the newest back to `end`. */
static void each_function(struct target *target, shm_offset newest, shm_offset end,
			  void (*visit)(struct target *, struct shm_function *))
{
	struct shm_function *function;

	for (size_t i = 0; newest != end && i < MOST_FUNCTIONS_IN_A_POLL &&
			   (function = target_at(target, newest, sizeof(*function)));
	     i++, newest = function->older)
		visit(target, function);
}

static const struct shm_call *function_node(const struct target *target, shm_offset offset)
{
	return target_at(target, offset,
			 sizeof(struct shm_call) + sizeof(struct shm_function_call));
}

static void judge(struct target *target, struct shm_function *function)
{
	const struct shm_call *call = function_node(target, function->newest_call);

	if (call && !locate(target, call, &(struct frame){0}))
		function->excluded = true;
}

static int64_t poll_functions(struct target *target)
{
	struct functions *functions = target->parts[SHM_CALLS];

	if (!functions->shared)
		return 0;

	shm_offset newest = functions->shared->newest_function;

	if (newest != functions->newest_judged) {
		set_throttle(target, functions->shared);
		each_function(target, newest, functions->newest_judged, judge);
		functions->newest_judged = newest;
		functions->poll_ns = QUICKEST_POLL_NS;
	} else if (functions->poll_ns) {
		functions->poll_ns =
			functions->poll_ns < SLOWEST_POLL_NS ? functions->poll_ns * 2 : 0;
	}
	return functions->poll_ns;
}

static void count_calls(struct target *target, struct shm_function *function)
{
	struct functions *functions = target->parts[SHM_CALLS];
	const struct shm_call *call;

	for (shm_offset at = function->newest_call;
	     (call = function_node(target, at)) && idmap_get(&functions->counted, at) == NONE;) {
		const struct shm_function_call *extra = (const void *)(call + 1);
		uint64_t timed = extra->timed_count, all = call->count;

		idmap_intern(&functions->counted, at, 0);
		functions->timed_calls += (double)timed;
		functions->untimed_calls += (double)(all - MIN(timed, all));
		at = extra->same_function;
	}
}

static void estimate_overhead(struct target *target, struct functions *functions)
{
	const struct shm_calls *shared = functions->shared;

	functions->timed_calls = functions->untimed_calls = 0;
	each_function(target, shared->newest_function, 0, count_calls);
	idmap_release(&functions->counted);

	double ticks = (functions->timed_calls * (double)shared->timed_ticks +
			functions->untimed_calls * (double)shared->untimed_ticks) /
		       CALIBRATION_CALLS;

	if (ticks > 0)
		process_set_figure(target->process, "overhead_ns",
				   target_ns(target, (uint64_t)MIN(ticks, 0x1p63)));
}

static void snapshot(struct target *target)
{
	struct functions *functions = target->parts[SHM_CALLS];

	if (!functions->shared)
		return;
	estimate_overhead(target, functions);
	if (target->ended && functions->modules.count)
		exclusion_warn(target, functions->modules.at, functions->modules.count);
}

static void detach(struct target *target)
{
	struct functions *functions = target->parts[SHM_CALLS];

	vec_release(&functions->modules);
	free(functions);
}

REGISTER(collect_part, functions) = {
	.attach = attach,
	.poll = poll_functions,
	.snapshot = snapshot,
	.detach = detach,
};
