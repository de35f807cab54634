/* The view `sites`: a row for each MPI call site and communicator. */
#include "analysis/mpi/sums.h"

static const struct column columns[] = {
	{"name", COLUMN_KEY, "the MPI function"},
	{"caller", COLUMN_KEY, "the function that calls it"},
	{"file", COLUMN_KEY | COLUMN_FILE, "the call's source file"},
	{"line", COLUMN_KEY, "its line"},
	{"comm", COLUMN_KEY, "the communicator, window or file"},
	{"calls", COLUMN_SUM, "how often it was called"},
	{"total_s", COLUMN_SUM | COLUMN_MAIN, "time inside it"},
	{"bytes_sent", COLUMN_SUM, "bytes that it sent or wrote"},
	{"bytes_recv", COLUMN_SUM, "bytes that it received or read, or that its requests did"},
	{"max_s", 0, "its longest call"},
	{"ranks", COLUMN_EXTRA, "how many ranks called it"},
	{"slowest_rank", COLUMN_EXTRA, "the rank that spent most time in it"},
	{0},
};

static void add_row(const struct run *run, const struct mpi_sum *sum, struct table *table)
{
	const struct mpi_call *all = &sum->all;
	const struct place *place = node_place(run->catalog, all->path);
	const struct mpi_comm *comm = mpi_comm_at(sum->process, all->comm);

	table_add(table, cell_text(node_function(run->catalog, all->path)->name),
		  *place->caller ? cell_symbol(place->caller) : cell_empty(),
		  *place->file ? cell_text(place->file) : cell_empty(),
		  place->line ? cell_id(place->line) : cell_empty(),
		  comm ? cell_text(arena_string(&table->arena, comm->name)) : cell_empty(),
		  cell_count(all->calls), cell_ns(all->total_ns),
		  mpi_bytes_cell(run, all->sent_bytes), mpi_bytes_cell(run, all->received_bytes),
		  all->max_ns ? cell_ns(all->max_ns) : cell_empty(), cell_count(sum->ranks),
		  cell_id(sum->slowest_rank));
	if (*place->caller && !place->line)
		table_note(table, "code built without -g has no lines, so a caller's calls of one "
				  "function share a row");
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct mpi_sums sums = {0};
	struct strtab comm_names = {0};

	(void)options, (void)err;
	vec_each(process, &run->processes)
		mpi_each_call(call, *process) {
			const struct mpi_comm *comm = mpi_comm_at(*process, call->comm);
			uint32_t name =
				comm ? strtab_intern(&comm_names, comm->name, strlen(comm->name))
				     : NONE;

			mpi_sums_add(&sums, id_pair(run->catalog->nodes.at[call->path].place, name),
				     *process, call);
		}
	vec_each(sum, &sums.groups)
		if (sum->all.calls || sum->all.total_ns || sum->all.received_bytes)
			add_row(run, sum, table);
	table_sort(table, table_column(table, "total_s"), false);
	table->if_empty = mpi_if_empty(run, "No MPI calls were made in what was selected.");
	strtab_release(&comm_names);
	mpi_sums_release(&sums);
	return 0;
}

REGISTER(view, sites) = {
	.name = "sites",
	.summary = "MPI calls by the line that makes them",
	.columns = columns,
	.holds_waiting = true,
	.is_kept = true,
	.build = build,
};
