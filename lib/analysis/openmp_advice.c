/* Advice on serial sections, uneven OpenMP regions and tiny tasks. */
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
			   "the team waits %.0f%% of its time. Try schedule(dynamic) or "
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
