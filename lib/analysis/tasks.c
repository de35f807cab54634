/* The views of tasks: by kind, and by the thread that ran them. */
#include "analysis/tasks.h"

#include "analysis/job.h"
#include "analysis/view.h"
#include "base/clock.h"

enum { THREADS_IN_HEADING = 16 };

static const char no_tasks[] = "No tasks: the program ran no OpenMP task, and marked none with "
			       "hpcprof.h.";

static const struct column utilisation_columns[] = {
	{"rank", COLUMN_KEY, "the rank"},
	{"thread", COLUMN_KEY, "the thread, 0 being the main one"},
	{"name", 0, "its name"},
	{"tasks", COLUMN_SUM, "the tasks that it ran"},
	{"busy_s", COLUMN_SUM | COLUMN_MAIN, "its time in tasks, without waits"},
	{"pct", COLUMN_SUM, "busy_s as a share of the wall time"},
	{0},
};

struct worker {
	int64_t rank;
	uint32_t thread;
	const char *name;
	uint64_t tasks;
	double busy_ns;
};

typedef VEC(struct worker) workers;

static struct worker *find_worker(const struct process *process, uint32_t thread, size_t first,
				  workers *list)
{
	while (list->count <= first + thread) {
		uint32_t id = (uint32_t)(list->count - first);

		*vec_add(list) = (struct worker){process_rank(process), id};
	}
	if (!list->at[first + thread].name)
		list->at[first + thread].name = process->threads.at[thread].name;
	return &list->at[first + thread];
}

/* The threads that ran tasks, and those that were in an OpenMP team and so could have. */
static workers gather_workers(const struct run *run)
{
	workers list = {0};
	size_t first = 0, kept = 0;

	vec_each(slot, &run->processes) {
		const struct process *process = *slot;

		if (slot > run->processes.at && !process_same_rank(slot[-1], process))
			first = list.count;
		vec_each(task, &process->tasks) {
			if (task->thread == NONE)
				continue;
			struct worker *worker = find_worker(process, task->thread, first, &list);

			worker->tasks += task->calls;
			worker->busy_ns += (double)task->self_ns;
		}
		vec_each(region, &process->regions)
			if (process->tasks.count && region->thread != NONE &&
			    region->path != NONE &&
			    node_function(run->catalog, region->path)->kind == FRAME_PARALLEL)
				find_worker(process, region->thread, first, &list);
	}
	vec_each(worker, &list)
		if (worker->name && run_has_thread(run, worker->thread))
			list.at[kept++] = *worker;
	list.count = kept;
	return list;
}

static int build_utilisation(const struct run *run, const struct view_options *options,
			     struct table *table, struct error *err)
{
	workers list = gather_workers(run);
	double wall_ns = (double)job_measured_ns(run);

	(void)options, (void)err;
	vec_each(worker, &list)
		table_add(table, cell_id(worker->rank), cell_id(worker->thread),
			  cell_text(worker->name), cell_count(worker->tasks),
			  cell_ns(MIN(worker->busy_ns, 0x1p62)),
			  cell_share(worker->busy_ns, wall_ns));
	table->if_empty = no_tasks;
	vec_release(&list);
	return 0;
}

REGISTER(view, utilisation) = {
	.name = "utilisation",
	.summary = "how much of the time each thread spent in tasks",
	.columns = utilisation_columns,
	.build = build_utilisation,
};

static void describe_utilisation(const struct run *run, double wall_ns, struct table *table)
{
	workers list = gather_workers(run);
	struct strbuf text = {0};
	double sum = 0, least = 0, most = 0;

	vec_each(worker, &list) {
		double percent = 100 * worker->busy_ns / (double)run->repeats / wall_ns;

		sum += percent;
		most = MAX(most, percent);
		least = worker == list.at ? percent : MIN(least, percent);
		if (list.count > THREADS_IN_HEADING)
			continue;
		strbuf_add(&text, text.length ? ", " : "");
		if (run->rank_count > 1)
			strbuf_format(&text, "%lld.", (long long)worker->rank);
		strbuf_format(&text, "%u: %.0f%%", worker->thread, percent);
	}
	if (text.length)
		table_heading(table, "utilisation by %s %s",
			      run->rank_count > 1 ? "rank.thread" : "thread", strbuf_text(&text));
	else if (list.count)
		table_heading(
			table,
			"utilisation of %zu threads: %.0f%% on average, from %.0f%% to %.0f%%; "
			"--view utilisation lists them",
			list.count, sum / (double)list.count, least, most);
	strbuf_release(&text);
	vec_release(&list);
}

static const struct column task_columns[] = {
	{"name", COLUMN_KEY, "the kind of task"},
	{"calls", COLUMN_SUM | COLUMN_ESSENTIAL, "how many were started"},
	{"total_s", COLUMN_SUM | COLUMN_MAIN, "their time from start to stop"},
	{"mean_s", 0, "total_s for each task"},
	{"pct", COLUMN_SUM, "total_s as a share of the wall time; threads take it past 100"},
	{"latency_s", 0, "the mean time from submit to start"},
	{"self_s", COLUMN_SUM, "total_s without nested tasks and waits"},
	{"min_s", COLUMN_EXTRA, "the shortest task"},
	{"max_s", 0, "the longest task"},
	{0},
};

static struct cell mean_of(int64_t ns, uint64_t count)
{
	return count && count <= INT64_MAX ? cell_ns(ns / (int64_t)count) : cell_empty();
}

static int build_tasks(const struct run *run, const struct view_options *options,
		       struct table *table, struct error *err)
{
	struct task_kind *kinds = tasks_by_kind(run);
	double wall_ns = (double)job_measured_ns(run), total_ns = 0;

	(void)options, (void)err;
	for (size_t id = 0; id < run->catalog->functions.count; id++) {
		const struct task *sum = &kinds[id].sum;
		bool any_stopped = sum->max_ns > 0 || (sum->calls && !sum->total_ns);

		if (!sum->calls && !sum->total_ns)
			continue;
		total_ns += (double)sum->total_ns;
		table_add(table, cell_symbol(run->catalog->functions.at[id].name),
			  cell_count(sum->calls), cell_ns(sum->total_ns),
			  mean_of(sum->total_ns, sum->calls),
			  cell_share((double)sum->total_ns, wall_ns),
			  mean_of(sum->latency_ns, sum->submitted), cell_ns(sum->self_ns),
			  any_stopped ? cell_ns(sum->min_ns) : cell_empty(),
			  any_stopped ? cell_ns(sum->max_ns) : cell_empty());
	}
	if (table_rows(table) && wall_ns > 0) {
		table_heading(table, "wall time %.6f s, total task time %.6f s",
			      wall_ns / NS_PER_SECOND,
			      total_ns / (double)run->repeats / NS_PER_SECOND);
		describe_utilisation(run, wall_ns, table);
	}
	table->if_empty = no_tasks;
	table_sort(table, table_column(table, "total_s"), false);
	free(kinds);
	return 0;
}

REGISTER(view, tasks) = {
	.name = "tasks",
	.summary = "each kind of task: count, time, and latency from submit to start",
	.columns = task_columns,
	.is_kept = true,
	.build = build_tasks,
};
