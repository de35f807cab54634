#include "analysis/mpi/traffic.h"
#include "analysis/split.h"
#include "analysis/view.h"

static const struct column columns[] = {
	{"rank", COLUMN_KEY, "the rank; its children count toward it"},
	{"host", 0, "where it ran"},
	{"pid", 0, "its process id"},
	{"wall_s", COLUMN_MAIN, "from its start to its end"},
	{"cpu_s", 0, "CPU time of all its threads"},
	{"mpi_s", 0, "time in MPI, of the thread that spent most there"},
	{"state", COLUMN_ESSENTIAL, "finished, failed, aborted, killed or running"},
	{"compute_s", 0, "time outside MPI in which some thread worked"},
	{"blocked_s", 0, "the rest: asleep, or waiting for files or locks"},
	{"threads", 0, "how many threads it had"},
	{"peak_bytes", 0, "the most memory that it held"},
	{"read_bytes", COLUMN_EXTRA, "bytes read, from files, pipes and sockets"},
	{"written_bytes", COLUMN_EXTRA, "bytes written"},
	{"program", COLUMN_EXTRA, "what it ran"},
	{"world", COLUMN_KEY, "which launch or spawned world it belongs to, if there are several"},
	{"sent_messages", 0, "point-to-point messages that it sent"},
	{"sent_bytes", 0, "their bytes"},
	{"received_messages", COLUMN_EXTRA, "point-to-point messages that it received"},
	{"received_bytes", COLUMN_EXTRA, "their bytes"},
	{"wait_s", 0, "time in MPI calls that depend on other ranks"},
	{"longest_wait_s", 0, "the longest of those calls"},
	{"barriers", COLUMN_EXTRA, "barriers that it passed"},
	{"sent_to", COLUMN_EXTRA, "the ranks that it sent to"},
	{"received_from", COLUMN_EXTRA, "the ranks that it received from"},
	{0},
};

static struct cell figure_bytes(const struct rank *rank, const char *name)
{
	int64_t bytes;

	return rank_figure(rank, name, &bytes) ? cell_bytes(bytes) : cell_empty();
}

static struct cell peak_bytes(const struct rank *rank)
{
	int64_t bytes = rank_peak_bytes(rank);

	return bytes ? cell_bytes(bytes) : cell_empty();
}

/* Fills in the last row. */
static void add_traffic(const struct run *run, const struct rank *rank,
			const enum mpi_class *classes, struct table *table)
{
	struct traffic traffic = {0};

	for (size_t i = 0; i < rank->process_count; i++)
		traffic_add(&traffic, run, classes, rank->processes[i]);

	struct cell cells[] = {
		cell_count(traffic.sent_messages),
		cell_bytes(traffic.sent_bytes),
		cell_count(traffic.received_messages),
		cell_bytes(traffic.received_bytes),
		cell_ns(traffic.wait_ns),
		cell_ns(traffic.longest_wait_ns),
		cell_count(traffic.barriers),
		traffic_peers(&traffic.sent_to, &table->arena),
		traffic_peers(&traffic.received_from, &table->arena),
	};

	memcpy(table_row(table, table_rows(table) - 1) + table_column(table, "sent_messages"),
	       cells, sizeof(cells));
	traffic_release(&traffic);
}

static void add_rank(const struct run *run, const struct rank *rank, bool has_mpi, bool has_worlds,
		     const enum mpi_class *classes, struct table *table)
{
	const struct process_head *head = &rank->lead->head;
	struct split split = rank_split(run, rank);
	bool has_cpu = split.cpu_ns > 0;
	/* Time outside the region would count as blocked. */
	bool has_split = has_cpu && !run->selection.region;

	table_add(table, cell_id(rank->number), cell_text(head->host),
		  head->pid ? cell_id(head->pid) : cell_empty(), cell_ns(rank_wall_ns(rank)),
		  has_cpu ? cell_ns(split.cpu_ns) : cell_empty(),
		  has_mpi ? cell_ns(split.mpi_ns) : cell_empty(),
		  cell_text(process_state_words[rank_state(rank)]),
		  has_split ? cell_ns(split.compute_ns) : cell_empty(),
		  has_split ? cell_ns(split.blocked_ns) : cell_empty(),
		  rank->lead->threads.count ? cell_count(rank->lead->threads.count) : cell_empty(),
		  peak_bytes(rank), figure_bytes(rank, "read_bytes"),
		  figure_bytes(rank, "written_bytes"), cell_text(head->program),
		  has_worlds ? cell_text(head->world) : cell_empty());
	if (rank->lead->mpi_ranks.count)
		add_traffic(run, rank, classes, table);
}

/* Folds the rows from `first` on, the repeats of one rank, into their mean. */
static void average_rows(struct table *table, size_t first)
{
	size_t count = table_rows(table) - first;
	int state = table_column(table, "state");

	for (size_t column = 0; count > 1 && column < table->columns.count; column++) {
		struct cell *mean = &table_row(table, first)[column];
		double sum = 0;

		for (size_t row = first; row < first + count; row++) {
			struct cell cell = table_row(table, row)[column];

			if ((int)column == state && strcmp(cell.text, "finished") != 0)
				*mean = cell;
			sum += (double)cell.integer;
		}
		if (mean->type > CELL_ID && mean->type < CELL_PERCENT)
			mean->integer = (int64_t)(sum / (double)count);
	}
	table->cells.count = (first + 1) * table->columns.count;
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	bool has_mpi = run_measured_mpi(run) || strcmp(run_info(run, "tool"), "stat") != 0;
	bool has_worlds = job_has_worlds(run);
	enum mpi_class *classes = mpi_classes(run);

	(void)options, (void)err;
	for (size_t next = 0; next < run->ranks.count;) {
		const struct rank *rank = &run->ranks.at[next];
		size_t first_row = table_rows(table);

		/* Without a launcher there are only processes, and each gets a row. */
		if (rank->lead->head.rank < 0 && run->repeats == 1) {
			for (struct process **one = rank->processes;
			     one < rank->processes + rank->process_count; one++)
				add_rank(run, &(struct rank){0, *one, one, 1}, has_mpi, has_worlds,
					 classes, table);
			table->columns.at[table_column(table, "program")].flags &= ~COLUMN_EXTRA;
			next++;
			continue;
		}
		for (; next < run->ranks.count &&
		       process_same_rank(rank->lead, run->ranks.at[next].lead);
		     next++)
			add_rank(run, &run->ranks.at[next], has_mpi, has_worlds, classes, table);
		average_rows(table, first_row);
	}
	free(classes);
	return 0;
}

REGISTER(view, ranks) = {
	.name = "ranks",
	.summary = "each rank's times, memory and how it ended",
	.columns = columns,
	.build = build,
};
