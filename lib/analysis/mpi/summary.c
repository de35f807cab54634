/* MPI's part of the summary: messages, waits, peers and the POP efficiencies. */
#include "analysis/summary.h"
#include "analysis/mpi/traffic.h"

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
	struct working_time rank = {0}, most = {0};
	const struct process *previous = NULL;
	double useful_ns = 0;
	size_t ranks = 0;

	vec_each(each, &run->ranks) {
		if (!each->lead->mpi_calls.count)
			continue;

		struct working_time time = working_time(run, classes, each->lead);

		if (!previous || !process_same_rank(previous, each->lead)) {
			rank = (struct working_time){0};
			ranks++;
		}
		previous = each->lead;
		useful_ns += time.useful_ns;
		rank.wall_ns += time.wall_ns;
		rank.useful_ns += time.useful_ns;
		most.wall_ns = MAX(most.wall_ns, rank.wall_ns);
		most.useful_ns = MAX(most.useful_ns, rank.useful_ns);
	}
	if (!ranks)
		return;
	summary_add(table, "parallel_efficiency_pct",
		    cell_share(useful_ns / (double)ranks, most.wall_ns));
	summary_add(table, "load_balance_pct",
		    cell_share(useful_ns / (double)ranks, most.useful_ns));
	summary_add(table, "communication_efficiency_pct",
		    cell_share(most.useful_ns, most.wall_ns));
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
