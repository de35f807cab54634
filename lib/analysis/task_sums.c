/* Adds up the task and region records of a run's processes. */
#include "analysis/tasks.h"

#include "analysis/job.h"
#include "model/timeline.h"

static bool is_selected(const struct run *run, uint32_t thread, uint32_t node)
{
	return node != NONE && run_has_thread(run, thread);
}

static void add_task(struct task *sum, const struct task *task)
{
	if (task->calls) {
		sum->min_ns = sum->calls ? MIN(sum->min_ns, task->min_ns) : task->min_ns;
		sum->max_ns = MAX(sum->max_ns, task->max_ns);
	}
	sum->path = task->path;
	sum->calls += task->calls;
	sum->submitted += task->submitted;
	add_ns(&sum->total_ns, task->total_ns);
	add_ns(&sum->self_ns, task->self_ns);
	add_ns(&sum->latency_ns, task->latency_ns);
}

struct task_kind *tasks_by_kind(const struct run *run)
{
	struct task_kind *kinds = xcalloc(run->catalog->functions.count, sizeof(*kinds));

	vec_each(process, &run->processes) {
		struct idmap seen = {0};

		vec_each(task, &(*process)->tasks) {
			if (!is_selected(run, task->thread, task->path))
				continue;
			uint32_t function = node_place(run->catalog, task->path)->function;
			size_t seen_before = seen.count;

			idmap_intern(&seen, id_pair(function, task->thread), 0);
			kinds[function].threads += seen.count - seen_before;
			add_task(&kinds[function].sum, task);
		}
		idmap_release(&seen);
	}
	return kinds;
}

/* One thread's part in one region. */
struct share {
	uint32_t function;
	struct region sum;
};

struct shares {
	VEC(struct share) all;
	struct idmap ids;
};

/* The time of a nested one is in the sum already. */
static void add_region(struct region *sum, const struct region *region, bool is_nested)
{
	sum->calls += region->calls;
	sum->team = MAX(sum->team, region->team);
	if (is_nested)
		return;
	add_ns(&sum->total_ns, region->total_ns);
	add_ns(&sum->wait_ns, region->wait_ns);
	add_ns(&sum->mpi_ns, region->mpi_ns);
}

static void add_share(struct shares *shares, uint32_t function, const struct region *region,
		      bool is_nested)
{
	uint32_t id = idmap_intern(&shares->ids, id_pair(function, region->thread),
				   (uint32_t)shares->all.count);

	if (id == shares->all.count)
		*vec_add(&shares->all) = (struct share){function, {region->thread, region->path}};
	add_region(&shares->all.at[id].sum, region, is_nested);
}

static void gather_shares(const struct run *run, const struct process *process,
			  struct shares *shares)
{
	const struct catalog *catalog = run->catalog;

	vec_each(region, &process->regions) {
		if (!is_selected(run, region->thread, region->path))
			continue;
		uint32_t function = node_place(catalog, region->path)->function;
		bool in_itself = false, in_parallel = false;

		for (uint32_t node = region->path;
		     (node = catalog->nodes.at[node].parent) != NONE;) {
			in_itself |= node_place(catalog, node)->function == function;
			in_parallel |= node_function(catalog, node)->kind == FRAME_PARALLEL;
		}
		add_share(shares, function, region, in_itself);
		if (catalog->functions.at[function].kind == FRAME_PARALLEL)
			add_share(shares, (uint32_t)catalog->functions.count, region, in_parallel);
	}
}

static int by_function(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return a->function != b->function ? COMPARE(a->function, b->function)
					  : COMPARE(a->sum.thread, b->sum.thread);
}

static double work_ns(const struct region *region)
{
	return (double)region->total_ns - (double)region->wait_ns;
}

/* Threads come and go, so each is held to the team's rate of work for as long as it took part. */
static void add_imbalance(struct region_cost *cost, const struct process *process,
			  const struct share *shares, size_t count, const struct region *team)
{
	double rate = work_ns(team) / (double)MAX(team->total_ns, 1), most_ns = 0;
	const struct region *busiest = &shares->sum;

	for (const struct share *share = shares; share < shares + count; share++) {
		double excess_ns = work_ns(&share->sum) - rate * (double)share->sum.total_ns;

		if (excess_ns > most_ns) {
			most_ns = MIN(excess_ns, 0x1p62);
			busiest = &share->sum;
		}
	}
	if (!cost->processes || (int64_t)most_ns > cost->worst_imbalance_ns) {
		cost->node = busiest->path;
		cost->worst_imbalance_ns = (int64_t)most_ns;
		cost->worst_rank = process_rank(process);
		cost->worst_thread = busiest->thread;
	}
	add_ns(&cost->imbalance_ns, (int64_t)most_ns);
}

static void add_team(struct region_cost *cost, const struct process *process,
		     const struct share *shares, size_t count)
{
	const struct region *longest = &shares->sum;
	struct region team = {0};

	for (const struct share *share = shares; share < shares + count; share++) {
		add_region(&team, &share->sum, false);
		if (share->sum.total_ns > longest->total_ns)
			longest = &share->sum;
	}

	/* Nested regions have more threads at once than any one team. */
	uint64_t at_once = (uint64_t)(MAX(team.total_ns, 0) / MAX(longest->total_ns, 1));

	add_imbalance(cost, process, shares, count, &team);
	cost->processes++;
	cost->calls += team.calls;
	cost->threads = MAX(cost->threads, team.team ? MIN(MAX(team.team, at_once), count) : count);
	add_ns(&cost->total_ns, team.total_ns);
	add_ns(&cost->wait_ns, team.wait_ns);
	add_ns(&cost->wall_ns, longest->total_ns);
	add_ns(&cost->mpi_ns, longest->mpi_ns);
}

struct region_cost *regions_by_name(const struct run *run)
{
	struct region_cost *costs = xcalloc(run->catalog->functions.count + 1, sizeof(*costs));

	vec_each(process, &run->processes) {
		struct shares shares = {0};

		gather_shares(run, *process, &shares);
		vec_sort(&shares.all, by_function);
		for (size_t first = 0, end = 0; first < shares.all.count; first = end) {
			const struct share *team = &shares.all.at[first];

			while (end < shares.all.count &&
			       shares.all.at[end].function == team->function)
				end++;
			add_team(&costs[team->function], *process, team, end - first);
		}
		vec_release(&shares.all);
		idmap_release(&shares.ids);
	}
	return costs;
}

static bool ran_openmp(const struct run *run, const struct process *process)
{
	vec_each(region, &process->regions)
		if (region->path != NONE &&
		    node_function(run->catalog, region->path)->kind == FRAME_PARALLEL)
			return true;
	return false;
}

struct openmp_time openmp_time(const struct run *run, const struct region_cost *all)
{
	struct openmp_time time = {0};
	double processes = (double)MAX(all->processes, 1), mpi_ns = 0;

	vec_each(slot, &run->processes) {
		const struct process *process = *slot;
		int64_t most_mpi_ns = 0;

		if (!ran_openmp(run, process))
			continue;
		for (size_t id = 0; id < process->threads.count; id++)
			most_mpi_ns = MAX(most_mpi_ns, process->thread_times[id].mpi_ns);
		mpi_ns += (double)most_mpi_ns;
		time.wall_ns += (double)process->head.wall_ns -
				(double)figure_or_zero(process, "paused_ns");
	}
	time.parallel_ns = (double)all->wall_ns / processes;
	time.wall_ns = MAX(time.wall_ns / processes, time.parallel_ns);
	time.mpi_outside_ns = MAX(mpi_ns - (double)all->mpi_ns, 0) / processes;
	time.serial_ns = MAX(time.wall_ns - time.parallel_ns - time.mpi_outside_ns, 0);
	return time;
}
