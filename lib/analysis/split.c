#include "analysis/split.h"

enum { SLICES = 128 };

/*
 * A profile says how busy each thread was over its life, not when. Threads that live side by side
 * are taken to work at the same times, so the busiest counts; threads that follow one another add
 * up.
 */
struct activity {
	double start_ns, slice_ns;
	double busiest[SLICES]; /* among the threads that span the slice */
	double brief[SLICES]; /* the sum of those that start or end in it */
};

static void add_activity(struct activity *activity, double start_ns, double wall_ns, double busy_ns)
{
	double from = (start_ns - activity->start_ns) / activity->slice_ns;
	double length = MAX(wall_ns, busy_ns) / activity->slice_ns;

	if (!(length > 0 && busy_ns > 0))
		return;
	double density = busy_ns / MAX(wall_ns, busy_ns);

	from = MIN(MAX(from, 0), SLICES);
	for (size_t slice = (size_t)from; slice < SLICES && (double)slice < from + length;
	     slice++) {
		double overlap = MIN(from + length, (double)slice + 1) - MAX(from, (double)slice);

		if (overlap < 0.999)
			activity->brief[slice] += density * overlap;
		else
			activity->busiest[slice] = MAX(activity->busiest[slice], density);
	}
}

static bool samples_time(const struct process *process)
{
	vec_each(metric, &process->metrics)
		if (metric->source == SOURCE_SAMPLES && !strcmp(metric->unit, "ns"))
			return true;
	return false;
}

static void add_process(const struct run *run, const struct process *process,
			struct activity *activity, struct split *split)
{
	const struct process_head *head = &process->head;
	bool sampled = samples_time(process);
	int64_t mpi_ns = 0;

	if (!process->threads.count)
		add_activity(activity, (double)head->start_unix_ns, (double)head->wall_ns,
			     (double)head->cpu_ns);
	if (!run->selection.threads.count)
		split->cpu_ns += head->cpu_ns;
	for (uint32_t id = 0; id < process->threads.count; id++) {
		const struct thread *thread = &process->threads.at[id];
		const struct thread_time *time = &process->thread_times[id];
		double busy_ns = sampled ? (double)time->compute_ns
					 : (double)thread->cpu_ns - (double)time->mpi_ns;

		if (!run_has_thread(run, id))
			continue;
		if (run->selection.threads.count)
			split->cpu_ns += thread->cpu_ns;
		if (thread->cpu_ns > 0)
			busy_ns *= 1 + (double)thread->runnable_ns / (double)thread->cpu_ns;
		add_activity(activity, (double)head->start_unix_ns + (double)thread->start_ns,
			     (double)thread->wall_ns, busy_ns);
		mpi_ns = MAX(mpi_ns, time->mpi_ns);
	}
	split->mpi_ns += mpi_ns;
}

struct split rank_split(const struct run *run, const struct rank *rank)
{
	const struct figure *paused = process_figure(rank->lead, "paused_ns");
	struct split split = {.wall_ns = MAX(rank_wall_ns(rank), 0)};
	struct activity activity = {(double)rank->processes[0]->head.start_unix_ns,
				    (double)MAX(split.wall_ns, 1) / SLICES};
	double compute_ns = 0;

	for (size_t i = 0; i < rank->process_count; i++)
		add_process(run, rank->processes[i], &activity, &split);
	for (size_t slice = 0; slice < SLICES; slice++)
		compute_ns += MIN(MAX(activity.busiest[slice], activity.brief[slice]), 1) *
			      activity.slice_ns;
	if (paused)
		split.wall_ns -= MIN(MAX(paused->value, 0), split.wall_ns);
	split.wall_ns = MAX(split.wall_ns, split.mpi_ns);
	split.compute_ns = (int64_t)MIN(compute_ns, (double)(split.wall_ns - split.mpi_ns));
	split.blocked_ns = split.wall_ns - split.mpi_ns - split.compute_ns;
	return split;
}

bool run_measured_mpi(const struct run *run)
{
	vec_each(function, &run->catalog->functions)
		if (function->kind == FRAME_MPI)
			return true;
	return false;
}

bool run_always_paused(const struct run *run)
{
	/* A pause and the wall time come from two clocks. */
	const double slack_ns = 2e4, slack_share = 1e-6;

	vec_each(process, &run->processes) {
		const struct figure *paused = process_figure(*process, "paused_ns");
		double wall_ns = (double)(*process)->head.wall_ns;

		if (!paused || wall_ns - (double)paused->value > slack_ns + slack_share * wall_ns)
			return false;
	}
	return run->processes.count > 0;
}
