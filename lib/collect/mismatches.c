/* mismatches.c: reports the ends that had no beginning, and what else the runtime could not count.
 */
#include "collect/target.h"

/* The warnings hold no counts, so that each stands once among a run's. */
static const struct {
	const char *figure, *warning;
} mismatches[MISMATCHES] = {
	[MISMATCH_FUNCTION_EXIT] = {"unmatched_exits",
				    "functions returned on a thread where they were not open, "
				    "as user-level threads do; calls are exact, but their time "
				    "after each switch went to the code that resumed them"},
	[MISMATCH_REGION_END] = {"unmatched_region_ends",
				 "a region was ended on a thread where it was not open"},
	[MISMATCH_TASK_STOP] = {"unmatched_task_stops",
				"a task was stopped on a thread where it was not running; "
				"the stop was ignored"},
	[MISMATCH_WAIT_END] = {"unmatched_wait_ends",
			       "a wait was ended on a thread that was not waiting"},
	[MISMATCH_UNCOUNTED] = {"uncounted_calls", "some calls in signal handlers were not "
						   "counted: they took too many paths"},
	[MISMATCH_OTHER_OPENMP_TOOL] = {NULL, "OpenMP's regions and tasks were not measured, "
					      "since another OMPT tool was in use"},
};

static void snapshot(struct target *target)
{
	const struct shm_calls *shared =
		target_at(target, target->shm->parts[SHM_CALLS], sizeof(*shared));

	for (size_t i = 0; shared && i < MISMATCHES; i++) {
		uint64_t count = shared->mismatches[i];

		if (count && mismatches[i].figure)
			process_set_figure(target->process, mismatches[i].figure,
					   (int64_t)MIN(count, INT64_MAX));
		if (count && i == MISMATCH_REGION_END && shared->stray_region)
			process_warn(target->process, "%s: '%.100s'", mismatches[i].warning,
				     target_string(target, shared->stray_region));
		else if (count)
			process_warn(target->process, "%s", mismatches[i].warning);
	}
}

REGISTER(collect_part, mismatches) = {.snapshot = snapshot};
