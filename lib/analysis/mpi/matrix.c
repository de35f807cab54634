/* The view `matrix`: a row for each pair of ranks with point-to-point messages between them. */
#include "analysis/mpi/sums.h"

static const struct column columns[] = {
	{"from", COLUMN_KEY, "the sender's world rank"},
	{"to", COLUMN_KEY, "the receiver's"},
	{"messages", COLUMN_SUM, "point-to-point messages sent"},
	{"bytes", COLUMN_SUM | COLUMN_MAIN, "their bytes"},
	{0},
};

struct sends {
	struct mpi_peer *at;
	size_t count, capacity;
};

static int by_peer(const void *a, const void *b)
{
	return COMPARE(((const struct mpi_peer *)a)->peer, ((const struct mpi_peer *)b)->peer);
}

/* Empties the sends, which are those of one rank's threads and repeats. */
static void add_rows(const struct process *sender, struct sends *sends, struct table *table)
{
	uint64_t messages = 0, bytes = 0;

	vec_sort(sends, by_peer);
	vec_each(send, sends) {
		messages += send->sent_messages;
		bytes += send->sent_bytes;
		if (send + 1 < sends->at + sends->count && send[1].peer == send->peer)
			continue;

		struct cell cells[] = {cell_id(process_rank(sender)), cell_id(send->peer),
				       cell_count(messages), cell_bytes(bytes),
				       cell_text(sender->head.world)};

		if (send->peer >= 0)
			table_add_row(table, cells, table->columns.count);
		else
			table_note(table, "messages between different worlds are left out");
		messages = bytes = 0;
	}
	sends->count = 0;
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct process *const *processes = run->processes.at;
	size_t count = run->processes.count;
	struct sends sends = {0};

	(void)options;
	if (run->selection.region)
		return error_set(err, "--region does not apply to the view matrix, as peers are "
				      "counted for the whole run; try --view sites");
	mpi_add_world_column(run, table);
	for (size_t i = 0; i < count; i++) {
		vec_each(peer, &processes[i]->mpi_peers)
			if (peer->sent_messages)
				*vec_add(&sends) = *peer;
		if (i + 1 == count || !process_same_rank(processes[i], processes[i + 1]))
			add_rows(processes[i], &sends, table);
	}
	table->if_empty = mpi_if_empty(run, "No point-to-point messages were sent.");
	vec_release(&sends);
	return 0;
}

REGISTER(view, matrix) = {
	.name = "matrix",
	.summary = "who sends to whom, as a heat map",
	.columns = columns,
	.build = build,
};
