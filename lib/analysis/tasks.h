/* tasks.h: a run's tasks by kind and by thread, and its regions by name. */
#pragma once

#include "model/run.h"

/* Sums over all ranks and repeats. */
struct task_kind {
	struct task sum; /* `path` is a node of the kind */
	uint64_t threads; /* that ran some */
};

/* One entry per function of the catalog; `threads` is 0 unless it is such a kind. Free it. */
struct task_kind *tasks_by_kind(const struct run *run);

/* Sums over all ranks and repeats; `processes` says of how many. */
struct region_cost {
	uint32_t node;
	uint64_t processes, calls;
	uint64_t threads; /* the most in one process */
	int64_t total_ns, wait_ns; /* over all threads */
	int64_t wall_ns, mpi_ns; /* of each process's thread that was inside longest */
	int64_t imbalance_ns; /* the most that a thread worked, less the mean */
	/* Where that was largest. */
	int64_t worst_imbalance_ns, worst_rank;
	uint32_t worst_thread;
};

/* One entry per function of the catalog, and a last for all OpenMP regions together. Free it. */
struct region_cost *regions_by_name(const struct run *run);

/* Means over the processes that ran OpenMP regions, of which there may be none. */
struct openmp_time {
	double wall_ns, parallel_ns, mpi_outside_ns, serial_ns;
};

/* `all` is that last entry. */
struct openmp_time openmp_time(const struct run *run, const struct region_cost *all);
