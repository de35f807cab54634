/* What OpenMP and tasks add to the summary and to the advice. */
#include "analysis/advice.h"
#include "analysis/code.h"
#include "analysis/tasks.h"

enum {
	TINY_TASK_NS = 2000,
	FEWEST_TINY_TASKS = 10000,
	/* The order of what an OpenMP runtime or a locked queue spends on each task. */
	TASK_HANDLING_NS = 300,
};
static const double notable_imbalance = 0.15, notable_serial_share = 0.25;

/* Means over the processes that ran OpenMP regions, of which there may be none. */
struct openmp_time {
	double wall_ns, parallel_ns, mpi_outside_ns, serial_ns;
};

static bool ran_openmp(const struct run *run, const struct process *process)
{
	vec_each(region, &process->regions)
		if (region->path != NONE &&
		    node_function(run->catalog, region->path)->kind == FRAME_PARALLEL)
			return true;
	return false;
}

static struct openmp_time openmp_time(const struct run *run, const struct region_cost *all)
{
	struct openmp_time time = {0};
	double processes = (double)MAX(all->processes, 1), mpi_ns = 0;

	vec_each(slot, &run->processes) {
		const struct process *process = *slot;
		const struct figure *paused = process_figure(process, "paused_ns");
		int64_t most_mpi_ns = 0;

		if (!ran_openmp(run, process))
			continue;
		for (size_t id = 0; id < process->threads.count; id++)
			most_mpi_ns = MAX(most_mpi_ns, process->thread_times[id].mpi_ns);
		mpi_ns += (double)most_mpi_ns;
		time.wall_ns +=
			(double)process->head.wall_ns - (paused ? (double)paused->value : 0);
	}
	time.parallel_ns = (double)all->wall_ns / processes;
	time.wall_ns = MAX(time.wall_ns / processes, time.parallel_ns);
	time.mpi_outside_ns = MAX(mpi_ns - (double)all->mpi_ns, 0) / processes;
	time.serial_ns = MAX(time.wall_ns - time.parallel_ns - time.mpi_outside_ns, 0);
	return time;
}

static void add_figure(struct table *table, const char *name, struct cell value)
{
	table_add(table, cell_text(name), value);
}

/* Shares are of what the threads could have done in the wall time. */
static void add_openmp_figures(const struct run *run, const struct region_cost *all,
			       struct table *table)
{
	struct openmp_time time = openmp_time(run, all);
	double processes = (double)all->processes, repeats = (double)run->repeats;
	double wait_ns = (double)all->wait_ns, work_ns = (double)all->total_ns - wait_ns;
	double useful_ns = work_ns + (time.wall_ns - time.parallel_ns) * processes;
	double capacity_ns =
		MAX(time.wall_ns * (double)all->threads * processes, useful_ns + wait_ns);

	add_figure(table, "omp_threads", cell_count(all->threads));
	add_figure(table, "omp_regions", cell_count(all->calls / run->repeats));
	add_figure(table, "omp_parallel_s", cell_ns(time.parallel_ns));
	add_figure(table, "omp_serial_s", cell_ns(time.serial_ns));
	add_figure(table, "omp_work_s", cell_ns(work_ns / repeats));
	add_figure(table, "omp_wait_s", cell_ns(wait_ns / repeats));
	add_figure(table, "omp_imbalance_s", cell_ns((double)all->imbalance_ns / processes));
	if (run->selection.region || run->selection.threads.count || !(capacity_ns > 0))
		return;
	add_figure(table, "omp_useful_pct", cell_share(useful_ns, capacity_ns));
	add_figure(table, "omp_wait_pct", cell_share(wait_ns, capacity_ns));
	add_figure(table, "omp_idle_pct",
		   cell_share(capacity_ns - useful_ns - wait_ns, capacity_ns));
}

static void add_figures(const struct run *run, struct table *table)
{
	struct region_cost *regions = regions_by_name(run);
	struct region_cost *all = &regions[run->catalog->functions.count];
	struct task_kind *kinds = tasks_by_kind(run);
	double tasks = 0, task_ns = 0;

	/* Each region has its own slowest thread. */
	all->imbalance_ns = 0;
	for (size_t id = 0; id < run->catalog->functions.count; id++) {
		if (run->catalog->functions.at[id].kind == FRAME_PARALLEL)
			all->imbalance_ns = (int64_t)MIN((double)all->imbalance_ns +
								 (double)regions[id].imbalance_ns,
							 0x1p62);
		tasks += (double)kinds[id].sum.calls / (double)run->repeats;
		task_ns += (double)kinds[id].sum.self_ns / (double)run->repeats;
	}
	if (all->processes)
		add_openmp_figures(run, all, table);
	if (tasks > 0) {
		add_figure(table, "tasks", cell_count(MIN(tasks + 0.5, 0x1p62)));
		add_figure(table, "task_self_s", cell_ns(MIN(task_ns, 0x1p62)));
	}
	free(kinds);
	free(regions);
}

REGISTER(summary_part, openmp) = {add_figures};

/* Outside OpenMP's regions, MPI, and the loop in which idle workers spin. */
static bool is_serial_code(const struct catalog *catalog, uint32_t node)
{
	if (catalog->nodes.at[node].in_mpi || node_function(catalog, node)->kind != FRAME_CODE)
		return false;
	for (; node != NONE; node = catalog->nodes.at[node].parent) {
		const struct function *function = node_function(catalog, node);

		if (function->kind == FRAME_PARALLEL || has_prefix(function->module, "libgomp") ||
		    has_prefix(function->module, "libomp") ||
		    has_prefix(function->module, "libiomp"))
			return false;
	}
	return true;
}

/* The innermost call that is neither inlined nor a system library's; else the node itself. */
static uint32_t own_code_at(const struct catalog *catalog, uint32_t node)
{
	for (uint32_t at = node; at != NONE; at = catalog->nodes.at[at].parent) {
		const struct function *function = node_function(catalog, at);

		if (function->kind == FRAME_CODE && !(function->flags & FRAME_INLINED) &&
		    !code_is_system_module(function->module))
			return at;
	}
	return node;
}

/* The hottest line of the program's hottest serial function, or NONE. */
static uint32_t hottest_serial_node(const struct run *run)
{
	const struct totals *samples = &run->totals[SOURCE_SAMPLES];
	const struct catalog *catalog = run->catalog;
	double *by_function = xcalloc(catalog->functions.count, sizeof(double));
	double *by_node = xcalloc(catalog->nodes.count, sizeof(double));
	double most_in_function = 0, most_in_node = 0;
	uint32_t hottest = NONE;

	for (uint32_t node = 0; node < samples->nodes.count; node++) {
		double self = (double)samples->nodes.at[node].self;

		if (self <= 0 || !is_serial_code(catalog, node))
			continue;

		uint32_t own = own_code_at(catalog, node);

		by_node[own] += self;
		by_function[node_place(catalog, own)->function] += self;
	}
	for (uint32_t node = 0; node < catalog->nodes.count; node++) {
		double in_function = by_function[node_place(catalog, node)->function];

		if (by_node[node] > 0 && (COMPARE(in_function, most_in_function)
						  ?: COMPARE(by_node[node], most_in_node)) > 0) {
			most_in_function = in_function;
			most_in_node = by_node[node];
			hottest = node;
		}
	}
	free(by_function);
	free(by_node);
	return hottest;
}

static void check_serial_sections(const struct run *run, const struct region_cost *all,
				  struct advice *advice)
{
	if (all->threads < 2 || run->selection.region || run->selection.threads.count)
		return;

	struct openmp_time time = openmp_time(run, all);
	int64_t cost_ns = (int64_t)(time.serial_ns * (1 - 1 / (double)all->threads));

	if (time.serial_ns < notable_serial_share * time.wall_ns ||
	    !advice_matters(advice, cost_ns))
		return;

	uint32_t node = hottest_serial_node(run);

	advice_add(advice,
		   &(struct finding){"omp-serial", false, -1, cost_ns,
				     node == NONE ? NULL : advice_where(advice, node)},
		   "%.0f%% of the time is serial: outside OpenMP's regions, where only 1 of %llu "
		   "threads works. Put more of the work into parallel regions, or use more ranks "
		   "with fewer threads.",
		   100 * time.serial_ns / time.wall_ns, (unsigned long long)all->threads);
}

static void check_imbalance(const struct run *run, const struct region_cost *region,
			    struct advice *advice)
{
	int64_t cost_ns = region->imbalance_ns / (int64_t)region->processes;
	double share = (double)region->imbalance_ns / (double)MAX(region->wall_ns, 1);

	if (share >= notable_imbalance && advice_matters(advice, cost_ns))
		advice_add(advice,
			   &(struct finding){"omp-imbalance", false,
					     run->rank_count > 1 ? region->worst_rank : -1, cost_ns,
					     advice_where(advice, region->node)},
			   "The work of this OpenMP region is imbalanced: thread %u does most, and "
			   "the "
			   "team waits %.0f%% of its time. Try schedule(dynamic) or "
			   "schedule(guided), or divide the work more evenly.",
			   region->worst_thread,
			   100 * (double)region->wait_ns / (double)MAX(region->total_ns, 1));
}

static void check_task_size(const struct run *run, const struct function *function,
			    const struct task_kind *kind, struct advice *advice)
{
	double calls = (double)kind->sum.calls, mean_ns = (double)kind->sum.self_ns / calls;
	int64_t cost_ns = (int64_t)MIN(calls * TASK_HANDLING_NS / (double)kind->threads, 0x1p62);

	if (calls >= FEWEST_TINY_TASKS * (double)run->repeats && mean_ns < TINY_TASK_NS &&
	    advice_matters(advice, cost_ns))
		advice_add(
			advice,
			&(struct finding){"tiny-tasks", false, -1, cost_ns,
					  node_place(run->catalog, kind->sum.path)->line
						  ? advice_where(advice, kind->sum.path)
						  : function->name},
			"%.0f tasks of this kind take %.0f ns each: too small to pay for creating "
			"and scheduling them. Give each more work, or stop making tasks below a "
			"cut-off.",
			calls / (double)run->repeats, mean_ns);
}

static void check(const struct run *run, struct advice *advice)
{
	struct region_cost *regions = regions_by_name(run);
	struct task_kind *kinds = tasks_by_kind(run);

	check_serial_sections(run, &regions[run->catalog->functions.count], advice);
	for (size_t id = 0; id < run->catalog->functions.count; id++) {
		const struct function *function = &run->catalog->functions.at[id];

		if (function->kind == FRAME_PARALLEL && regions[id].threads > 1)
			check_imbalance(run, &regions[id], advice);
		if (kinds[id].sum.calls)
			check_task_size(run, function, &kinds[id], advice);
	}
	free(kinds);
	free(regions);
}

REGISTER(advice_check, openmp) = {check};
