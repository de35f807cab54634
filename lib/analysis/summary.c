/* The view `summary`: the job's figures, one a row. */
#include "analysis/summary.h"

#include <time.h>

#include "analysis/balance.h"
#include "analysis/split.h"
#include "base/clock.h"

enum { TOP_FUNCTIONS = 5, TOP_FINDINGS = 3 };

static const struct column columns[] = {
	{"name", COLUMN_KEY, "the figure; its name ends in its unit"},
	{"value", COLUMN_MAIN, "its value"},
	{0},
};

void summary_add(struct table *table, const char *name, struct cell value)
{
	if (value.type != CELL_EMPTY && (!cell_is_text(value) || *value.text))
		table_add(table, cell_text(name), value);
}

static void add_identity(const struct run *run, struct table *table)
{
	static const char *const infos[] = {"tool", "label", "command", "options", "cpu"};
	time_t start = run->start_unix_ns / NS_PER_SECOND;
	struct strtab hosts = {0};
	size_t threads = 0;
	char date[32];
	struct tm parts;

	for (size_t i = 0; i < COUNT_OF(infos); i++)
		summary_add(table, infos[i], cell_text(run_info(run, infos[i])));
	if (start > 0 && strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&start, &parts)))
		summary_add(table, "date", cell_text(arena_string(&table->arena, date)));
	vec_each(rank, &run->ranks)
		strtab_string(&hosts, rank->lead->head.host);
	vec_each(process, &run->processes)
		for (uint32_t id = 0; id < (*process)->threads.count; id++)
			threads += run_has_thread(run, id);
	/* Another tool's files have no job id, only a digest after that tool's name. */
	const char *job = run->ranks.at[0].lead->head.job, *tool = run_info(run, "tool");

	if (!*tool || !has_prefix(job, tool) || job[strlen(tool)] != ':')
		summary_add(table, "job", cell_text(job));
	summary_add(table, "host", cell_text(run->ranks.at[0].lead->head.host));
	summary_add(table, "hosts", cell_count(hosts.strings.count));
	summary_add(table, "ranks", cell_count(run->rank_count));
	summary_add(table, "processes", cell_count(run->processes.count / run->repeats));
	summary_add(table, "threads", threads ? cell_count(threads / run->repeats) : cell_empty());
	summary_add(table, "repeats", cell_count(run->repeats));
	summary_add(table, "state", cell_text(process_state_words[job_state(run)]));
	strtab_release(&hosts);
}

/* What the other ranks may wait for: as in the load balance, so that the two figures agree. */
static double outside_mpi_ns(const struct run *run, const enum mpi_class *classes,
			     const struct rank *rank, const struct split *split)
{
	if (mpi_phases(rank->lead) && !job_is_partial(run))
		return working_time(run, classes, rank->lead).useful_ns;
	return (double)(split->wall_ns - split->mpi_ns);
}

static void add_times(const struct run *run, struct table *table)
{
	double wall = 0, compute = 0, mpi = 0, blocked = 0, cpu = 0, paused = 0,
	       count = (double)run->ranks.count;
	bool has_mpi = run_measured_mpi(run);
	enum mpi_class *classes = mpi_classes(run);
	struct balance balance = {0};

	vec_each(rank, &run->ranks) {
		struct split split = rank_split(run, rank);

		paused += (double)figure_or_zero(rank->lead, "paused_ns");
		wall += (double)split.wall_ns;
		compute += (double)split.compute_ns;
		mpi += (double)split.mpi_ns;
		blocked += (double)split.blocked_ns;
		cpu += (double)split.cpu_ns;
		balance_add(&balance, rank->lead,
			    (struct working_time){
				    .useful_ns = outside_mpi_ns(run, classes, rank, &split)});
	}
	balance_finish(&balance);
	free(classes);
	summary_add(table, "wall_s", wall > 0 ? cell_ns(run_wall_ns(run)) : cell_empty());
	summary_add(table, "paused_s", paused > 0 ? cell_ns(paused / count) : cell_empty());
	summary_add(table, "cpu_s", cpu > 0 ? cell_ns(cpu / (double)run->repeats) : cell_empty());
	if (run->selection.region || run_always_paused(run))
		return;
	if (cpu > 0) {
		summary_add(table, "compute_s", cell_ns(compute / count));
		summary_add(table, "compute_pct", cell_share(compute, wall));
		summary_add(table, "blocked_s", cell_ns(blocked / count));
		summary_add(table, "blocked_pct", cell_share(blocked, wall));
	}
	if (has_mpi) {
		summary_add(table, "mpi_s", cell_ns(mpi / count));
		summary_add(table, "mpi_pct", cell_share(mpi, wall));
	}
	/* `stat` cannot tell waiting in MPI from work, so any job would look even. */
	if (balance.has_peers && balance.most.useful_ns > 0 &&
	    strcmp(run_info(run, "tool"), "stat") != 0) {
		summary_add(table, "imbalance_s",
			    cell_ns(balance.excess_ns / (double)run->repeats));
		summary_add(table, "imbalance_pct",
			    cell_share(balance.most.useful_ns - balance.useful_ns,
				       balance.most.useful_ns));
		summary_add(table, "slowest_rank", cell_id(balance.slowest_rank));
	}
}

static void add_sum(const struct run *run, const char *figure, const char *name,
		    enum cell_type type, struct table *table)
{
	double sum = 0;
	bool found = false;

	vec_each(rank, &run->ranks) {
		int64_t value;

		found |= rank_figure(rank, figure, &value);
		sum += (double)value;
	}
	if (found)
		summary_add(table, name,
			    (struct cell){type, .integer = (int64_t)(sum / (double)run->repeats)});
}

static void add_resources(const struct run *run, struct table *table)
{
	static const char *const counts[] = {"minor_faults", "major_faults", "voluntary_switches",
					     "forced_switches"};
	double total = 0;
	int64_t largest = 0;

	vec_each(rank, &run->ranks) {
		total += (double)rank_peak_bytes(rank);
		largest = MAX(largest, rank_peak_bytes(rank));
	}
	if (largest) {
		summary_add(table, "peak_bytes", cell_bytes(largest));
		summary_add(table, "peak_total_bytes", cell_bytes(total / (double)run->repeats));
	}
	add_sum(run, "read_bytes", "read_bytes", CELL_BYTES, table);
	add_sum(run, "written_bytes", "written_bytes", CELL_BYTES, table);
	add_sum(run, "user_ns", "user_s", CELL_NS, table);
	add_sum(run, "system_ns", "system_s", CELL_NS, table);
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		add_sum(run, counts[i], counts[i], CELL_COUNT, table);
	if (!job_is_partial(run) && job_core_wait_share(run) > 0)
		summary_add(table, "core_wait_pct", cell_percent(100 * job_core_wait_share(run)));
	add_sum(run, "overhead_ns", "overhead_s", CELL_NS, table);
}

/* Copies a column of another view's first rows, as the figures PREFIX_1SUFFIX, PREFIX_2SUFFIX... */
static void add_first_rows(const struct table *from, const char *column, size_t rows,
			   const char *prefix, const char *suffix, struct table *table)
{
	int index = table_column(from, column);

	for (size_t row = 0; index >= 0 && row < rows; row++) {
		struct cell cell = table_row(from, row)[index];

		if (cell_is_text(cell))
			cell.text = arena_string(&table->arena, cell.text);
		summary_add(table, arena_format(&table->arena, "%s_%zu%s", prefix, row + 1, suffix),
			    cell);
	}
}

static int add_top_functions(const struct run *run, const struct view_options *options,
			     struct table *table, struct error *err)
{
	struct table flat;
	int status =
		view_build(view_find("flat"), run,
			   &(struct view_options){options->source, .fold_mpi = true}, &flat, err);
	int share = table_column(&flat, "self_pct");
	size_t rows = 0;

	while (rows < MIN(table_rows(&flat), TOP_FUNCTIONS) &&
	       cell_value(table_row(&flat, rows)[share]) >= 0.5)
		rows++;
	if (rows && flat.headings.count)
		summary_add(table, "source",
			    cell_text(arena_string(&table->arena, flat.headings.at[0])));
	add_first_rows(&flat, "name", rows, "top", "", table);
	add_first_rows(&flat, "self_pct", rows, "top", "_pct", table);
	vec_each(note, &flat.notes)
		table_note(table, "%s", *note);
	table_release(&flat);
	return status;
}

static void add_findings(const struct run *run, struct table *table)
{
	struct table advice;
	struct error ignored;

	if (view_build(view_find("advice"), run, &(struct view_options){0}, &advice, &ignored) ==
	    0) {
		size_t rows = MIN(table_rows(&advice), TOP_FINDINGS);

		summary_add(table, "findings", cell_count(table_rows(&advice)));
		add_first_rows(&advice, "message", rows, "advice", "", table);
		add_first_rows(&advice, "where", rows, "advice", "_where", table);
		add_first_rows(&advice, "seconds", rows, "advice", "_s", table);
	}
	table_release(&advice);
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	add_identity(run, table);
	add_times(run, table);
	add_resources(run, table);
	registry_each(summary_part, part)
		part->add(run, table);
	add_findings(run, table);
	return add_top_functions(run, options, table, err);
}

REGISTER(view, summary) = {
	.name = "summary",
	.summary = "the job on one screen: times, imbalance, memory, hot spots and advice",
	.columns = columns,
	.is_kept = true,
	.build = build,
};
