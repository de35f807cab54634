/* MPI's part of the summary: messages, waits, peers and the POP efficiencies. */
#include "analysis/summary.h"
#include "analysis/balance.h"

static struct cell mean_count(uint64_t sum, size_t repeats)
{
	return sum % repeats ? cell_number((double)sum / (double)repeats)
			     : cell_count(sum / repeats);
}

static void add_traffic(const struct run *run, const enum mpi_class *classes, struct table *table)
{
	struct traffic traffic = {0};
	size_t repeats = run->repeats;
	bool counts_messages = false;

	vec_each(process, &run->processes) {
		traffic_add(&traffic, run, classes, *process);
		counts_messages |= (*process)->mpi_ranks.count > 0;
	}
	if (traffic.calls) {
		summary_add(table, "mpi_calls", mean_count(traffic.calls, repeats));
		summary_add(table, "wait_s", cell_ns(traffic.wait_ns / repeats));
		if (traffic.longest_wait_ns)
			summary_add(table, "longest_wait_s", cell_ns(traffic.longest_wait_ns));
		summary_add(table, "barriers", mean_count(traffic.barriers, repeats));
	}
	if (counts_messages) {
		summary_add(table, "sent_messages", mean_count(traffic.sent_messages, repeats));
		summary_add(table, "sent_bytes", cell_bytes(traffic.sent_bytes / repeats));
		summary_add(table, "received_messages",
			    mean_count(traffic.received_messages, repeats));
		summary_add(table, "received_bytes", cell_bytes(traffic.received_bytes / repeats));
		summary_add(table, "sent_to", traffic_peers(&traffic.sent_to, &table->arena));
		summary_add(table, "received_from",
			    traffic_peers(&traffic.received_from, &table->arena));
	}
	traffic_release(&traffic);
}

static void add_efficiencies(const struct run *run, const enum mpi_class *classes,
			     struct table *table)
{
	struct balance balance = {0};

	vec_each(rank, &run->ranks)
		if (rank->lead->mpi_calls.count)
			balance_add(&balance, rank->lead, working_time(run, classes, rank->lead));
	balance_finish(&balance);
	summary_add(table, "parallel_efficiency_pct",
		    cell_share(balance.useful_ns, balance.most.wall_ns));
	summary_add(table, "load_balance_pct",
		    cell_share(balance.useful_ns, balance.most.useful_ns));
	summary_add(table, "communication_efficiency_pct",
		    cell_share(balance.most.useful_ns, balance.most.wall_ns));
}

static void add_mpi(const struct run *run, struct table *table)
{
	enum mpi_class *classes = mpi_classes(run);

	add_traffic(run, classes, table);
	/* A part of a rank's time has no length to measure the useful time against. */
	if (!job_is_partial(run))
		add_efficiencies(run, classes, table);
	free(classes);
}

REGISTER(summary_part, mpi) = {add_mpi};
