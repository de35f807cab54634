/* The view `mpi`: a row for each MPI function. */
#include "analysis/mpi/sums.h"

static const struct column columns[] = {
	{"name", COLUMN_KEY, "the MPI function"},
	{"calls", COLUMN_SUM, "how often it was called"},
	{"total_s", COLUMN_SUM | COLUMN_MAIN, "time inside it"},
	{"max_s", 0, "its longest call"},
	{"bytes_sent", COLUMN_SUM, "bytes that it sent or wrote"},
	{"bytes_recv", COLUMN_SUM, "bytes that it received or read, or that its requests did"},
	{"mpi_pct", 0, "its share of all time in MPI"},
	{"mean_s", 0, "the mean time of a call"},
	{"ranks", COLUMN_EXTRA, "how many ranks called it"},
	{"slowest_rank", COLUMN_EXTRA, "the rank that spent most time in it"},
	{0},
};

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct mpi_sums sums = {0};
	double mpi_ns = 0;

	(void)options, (void)err;
	vec_each(process, &run->processes)
		mpi_each_call(call, *process) {
			mpi_sums_add(&sums, node_place(run->catalog, call->path)->function,
				     *process, call);
			mpi_ns += (double)call->total_ns;
		}
	vec_each(sum, &sums.groups) {
		const struct mpi_call *all = &sum->all;

		if (!all->calls && !all->total_ns && !all->received_bytes)
			continue;
		table_add(table, cell_text(node_function(run->catalog, all->path)->name),
			  cell_count(all->calls), cell_ns(all->total_ns),
			  all->max_ns ? cell_ns(all->max_ns) : cell_empty(),
			  mpi_bytes_cell(run, all->sent_bytes),
			  mpi_bytes_cell(run, all->received_bytes),
			  cell_share((double)all->total_ns, mpi_ns),
			  all->calls ? cell_ns((uint64_t)all->total_ns / all->calls) : cell_empty(),
			  cell_count(sum->ranks), cell_id(sum->slowest_rank));
	}
	table_sort(table, table_column(table, "total_s"), false);
	table->if_empty = mpi_if_empty(run, "No MPI calls were made in what was selected.");
	mpi_sums_release(&sums);
	return 0;
}

/* One call record for each thread and function will do. */
static void condense(const struct catalog *catalog, struct process *process)
{
	struct mpi_sums sums = {0};

	mpi_each_call(call, process)
		mpi_sums_add(&sums,
			     id_pair(call->thread, node_place(catalog, call->path)->function),
			     process, call);
	process->mpi_calls.count = 0;
	vec_each(sum, &sums.groups)
		*vec_add(&process->mpi_calls) = sum->all;
	process->mpi_sizes.count = process->mpi_peers.count = 0;
	mpi_sums_release(&sums);
}

REGISTER(view, mpi) = {
	.name = "mpi",
	.summary = "calls, time and bytes of each MPI function",
	.columns = columns,
	.condense = condense,
	.holds_waiting = true,
	.is_kept = true,
	.build = build,
};
