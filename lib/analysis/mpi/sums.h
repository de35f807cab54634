/* sums.h: adds up MPI calls by whatever a view groups them by. */
#pragma once

#include "analysis/job.h"
#include "analysis/view.h"
#include "model/mpi.h"

struct mpi_sum {
	/* The first call's path and communicator; the rest added up, and max_ns the greatest. */
	struct mpi_call all;
	const struct process *process; /* of the first call */
	/* The rank with the most time, over its repeats. */
	int64_t most_ns, slowest_rank;
	size_t ranks;

	const struct process *latest;
	int64_t latest_rank_ns;
};

/* Groups in order of first sight. All zeros is an empty set. */
struct mpi_sums {
	VEC(struct mpi_sum) groups;
	struct idmap ids;
};

/* Processes must come in the run's order. Returns the group's index. */
uint32_t mpi_sums_add(struct mpi_sums *sums, uint64_t key, const struct process *process,
		      const struct mpi_call *call);
/* The groups of a whole run by call site, whatever the path to it and the communicator. */
void mpi_sums_by_site(struct mpi_sums *sums, const struct run *run);
void mpi_sums_release(struct mpi_sums *sums);

/* Visits the calls that have a path, which in a damaged file not all do. */
#define mpi_each_call(call, process) \
	vec_each(call, &(process)->mpi_calls) \
		if (call->path != NONE)

/* The class of each function of the catalog. The caller frees it. */
enum mpi_class *mpi_classes(const struct run *run);

/* The name of the function at a place; "" for NONE. */
const char *mpi_name_at(const struct run *run, uint32_t place);
/* NULL for NONE. */
const struct mpi_comm *mpi_comm_at(const struct process *process, uint32_t comm);

/* Tells it from every other communicator of the job. */
uint64_t mpi_comm_key(const struct process *process, const struct mpi_comm *comm);
/* Adds a last column `world`, if the run has several. */
void mpi_add_world_column(const struct run *run, struct table *table);

/* NULL if the process never began MPI_Init. */
static inline const struct mpi_rank *mpi_phases(const struct process *process)
{
	return process->mpi_ranks.count ? process->mpi_ranks.at : NULL;
}

/* What a view of MPI says when it has no rows: `otherwise`, if MPI was measured at all. */
const char *mpi_if_empty(const struct run *run, const char *otherwise);

/* TAU's profiles have no bytes, which is not the same as none having moved. */
static inline struct cell mpi_bytes_cell(const struct run *run, uint64_t bytes)
{
	return strcmp(run_info(run, "tool"), "tau") != 0 ? cell_bytes(bytes) : cell_empty();
}
