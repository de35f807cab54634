/* traffic.h: what some ranks did in MPI, for the summary and the view of ranks. */
#pragma once

#include "analysis/mpi/sums.h"
#include "analysis/phrases.h"

/* All zeros is an empty one. Figures are sums over the processes added. */
struct traffic {
	uint64_t calls, barriers;
	uint64_t sent_messages, sent_bytes, received_messages, received_bytes; /* point-to-point */
	uint64_t wait_ns; /* in calls that depend on other ranks */
	int64_t longest_wait_ns;
	struct rank_set sent_to, received_from;
};

void traffic_add(struct traffic *traffic, const struct run *run, const enum mpi_class *classes,
		 const struct process *process);
void traffic_release(struct traffic *traffic);

/* A set of peers as "0-3,7"; empty if there are none. */
struct cell traffic_peers(struct rank_set *peers, struct arena *arena);

/* A process between the end of MPI_Init and the start of MPI_Finalize, without pauses. */
struct working_time {
	double wall_ns;
	double useful_ns; /* outside MPI */
};

struct working_time working_time(const struct run *run, const enum mpi_class *classes,
				 const struct process *process);
