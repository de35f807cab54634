/* The view `comms`: a row for each communicator, window and file. */
#include <inttypes.h>

#include "analysis/mpi/sums.h"

static const struct column columns[] = {
	{"name", COLUMN_KEY, "its name in the program, or how it was made"},
	{"size", 0, "how many ranks it has"},
	{"calls", COLUMN_SUM, "MPI calls on it"},
	{"total_s", COLUMN_SUM | COLUMN_MAIN, "time in them"},
	{"collective_s", COLUMN_SUM, "the part of that in collectives"},
	{"bytes_sent", COLUMN_SUM, "bytes sent or written"},
	{"bytes_recv", COLUMN_SUM, "bytes received or read"},
	{"members", 0, "its world ranks, in its order; 0-6:2 goes by twos"},
	{"id", COLUMN_KEY | COLUMN_EXTRA, "tells apart those with one name"},
	{0},
};

/* Every rank has an MPI_COMM_SELF of its own, and one row does for them all. */
static bool is_self(const struct mpi_comm *comm)
{
	return comm->size == 1 && !strcmp(comm->name, "self");
}

static void add_row(const struct mpi_sum *sum, double collective_ns, struct table *table)
{
	const struct mpi_comm *comm = mpi_comm_at(sum->process, sum->all.comm);
	const char *members =
		arena_format(&table->arena, "%s%s%s", comm->members,
			     *comm->remote_members ? " and " : "", comm->remote_members);

	struct cell cells[] = {
		cell_text(arena_string(&table->arena, comm->name)),
		cell_count(comm->size),
		cell_count(sum->all.calls),
		cell_ns(sum->all.total_ns),
		cell_ns(collective_ns),
		cell_bytes(sum->all.sent_bytes),
		cell_bytes(sum->all.received_bytes),
		is_self(comm) ? cell_empty() : cell_text(members),
		is_self(comm) ? cell_empty()
			      : cell_text(arena_format(&table->arena, "%" PRIx64, comm->id)),
		is_self(comm) ? cell_empty() : cell_text(sum->process->head.world)};

	table_add_row(table, cells, table->columns.count);
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	enum mpi_class *classes = mpi_classes(run);
	VEC(double) collective_ns = {0};
	struct mpi_sums sums = {0};

	(void)options, (void)err;
	mpi_add_world_column(run, table);
	vec_each(process, &run->processes)
		mpi_each_call(call, *process) {
			const struct mpi_comm *comm = mpi_comm_at(*process, call->comm);
			enum mpi_class class =
				classes[node_place(run->catalog, call->path)->function];

			if (!comm || class == MPI_CLASS_INIT || class == MPI_CLASS_FINALIZE)
				continue;

			uint32_t id = mpi_sums_add(
				&sums, is_self(comm) ? UINT64_MAX : mpi_comm_key(*process, comm),
				*process, call);

			vec_resize(&collective_ns, sums.groups.count);
			if (mpi_class_is_collective(class))
				collective_ns.at[id] += (double)call->total_ns;
		}
	for (size_t id = 0; id < collective_ns.count; id++)
		add_row(&sums.groups.at[id], collective_ns.at[id], table);
	table_sort(table, table_column(table, "total_s"), false);
	table->if_empty = mpi_if_empty(run, "No call was made on a communicator.");
	mpi_sums_release(&sums);
	vec_release(&collective_ns);
	free(classes);
	return 0;
}

REGISTER(view, comms) = {
	.name = "comms",
	.summary = "time and bytes on each MPI communicator, window and file",
	.columns = columns,
	.holds_waiting = true,
	.is_kept = true,
	.build = build,
};
