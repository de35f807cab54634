#include "analysis/job.h"

/* The first rank to abort or fail is what gets the others killed. */
enum process_state job_state(const struct run *run)
{
	static const enum process_state by_weight[] = {STATE_ABORTED, STATE_FAILED, STATE_RUNNING,
						       STATE_KILLED};
	unsigned seen = 0;

	vec_each(rank, &run->ranks)
		seen |= 1u << rank_state(rank);
	for (size_t i = 0; i < COUNT_OF(by_weight); i++)
		if (seen & 1u << by_weight[i])
			return by_weight[i];
	return STATE_FINISHED;
}

bool job_has_worlds(const struct run *run)
{
	size_t count = run->ranks.count;

	return count && !process_same_world(run->ranks.at[0].lead, run->ranks.at[count - 1].lead);
}

bool job_is_partial(const struct run *run)
{
	return run->selection.threads.count || run->selection.region || run->selection.has_window;
}

int64_t job_measured_ns(const struct run *run)
{
	double paused_ns = 0;

	vec_each(rank, &run->ranks)
		paused_ns += (double)MAX(figure_or_zero(rank->lead, "paused_ns"), 0) /
			     (double)run->ranks.count;
	return (int64_t)MAX((double)run_wall_ns(run) - paused_ns, 0);
}

double job_core_wait_share(const struct run *run)
{
	const double shortest_ns = 1e9;
	double waited_ns = 0, ran_ns = 0;

	vec_each(process, &run->processes)
		vec_each(thread, &(*process)->threads) {
			waited_ns += (double)MAX(thread->runnable_ns, 0);
			ran_ns += (double)MAX(thread->cpu_ns, 0);
		}
	return waited_ns + ran_ns < shortest_ns ? 0 : waited_ns / (waited_ns + ran_ns);
}
