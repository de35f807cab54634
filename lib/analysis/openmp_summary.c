/* What OpenMP and tasks add to the summary. */
#include "analysis/summary.h"
#include "analysis/tasks.h"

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

	summary_add(table, "omp_threads", cell_count(all->threads));
	summary_add(table, "omp_regions", cell_count(all->calls / run->repeats));
	summary_add(table, "omp_parallel_s", cell_ns(time.parallel_ns));
	summary_add(table, "omp_serial_s", cell_ns(time.serial_ns));
	summary_add(table, "omp_work_s", cell_ns(work_ns / repeats));
	summary_add(table, "omp_wait_s", cell_ns(wait_ns / repeats));
	summary_add(table, "omp_imbalance_s", cell_ns((double)all->imbalance_ns / processes));
	if (run->selection.region || run->selection.threads.count || !(capacity_ns > 0))
		return;
	summary_add(table, "omp_useful_pct", cell_share(useful_ns, capacity_ns));
	summary_add(table, "omp_wait_pct", cell_share(wait_ns, capacity_ns));
	summary_add(table, "omp_idle_pct",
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
		summary_add(table, "tasks", cell_count(MIN(tasks + 0.5, 0x1p62)));
		summary_add(table, "task_self_s", cell_ns(MIN(task_ns, 0x1p62)));
	}
	free(kinds);
	free(regions);
}

REGISTER(summary_part, openmp) = {add_figures};
