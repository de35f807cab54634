/* balance.h: how evenly ranks share the work. Each is held against its own world alone. */
#pragma once

#include "analysis/mpi/traffic.h"

/* Times are sums over repeats. All zeros is an empty one. */
struct balance {
	/* Sums over the ranks: of each one's useful time, and of its world's greatest times. */
	double useful_ns;
	struct working_time most;
	/* The rank that is furthest above its world's mean, and by how much. */
	int64_t slowest_rank;
	double excess_ns;
	bool has_peers; /* some world has several ranks */

	struct world_balance {
		const struct process *latest;
		struct working_time rank, most;
		double useful_ns, ranks;
		int64_t slowest_rank;
	} world; /* that is being added */
};

/* Takes the leads of a run's ranks, in order. */
void balance_add(struct balance *balance, const struct process *lead, struct working_time time);
void balance_finish(struct balance *balance);
