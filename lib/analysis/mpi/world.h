/*
 * world.h: the ranks of one MPI_COMM_WORLD in one repeat, side by side: which are on each
 * communicator, how far each has come, and what each has sent to the others.
 */
#pragma once

#include "analysis/mpi/sums.h"
#include "analysis/phrases.h"

/* Wherever `member` stands, it indexes world->members. */
struct seat {
	uint32_t member;
	const struct mpi_comm *comm;
};

struct entry {
	uint32_t member;
	const struct mpi_collective *collective;
	const char *name;
};

struct world_comm {
	VEC(struct seat) seats; /* at least one */
	VEC(struct entry) entries; /* its members' last collectives */
};

/* Messages from one rank to another, those during pauses included. */
struct flow {
	int64_t from, to;
	uint64_t sent, received;
	uint32_t last_send; /* a place, or NONE */
};

struct world {
	const struct run *run;
	VEC(const struct process *) members; /* each rank's lead, by rising rank */
	VEC(struct world_comm) comms;
	VEC(struct flow) flows;
	struct idmap member_ids, comm_ids, flow_ids;
};

struct worlds {
	struct world *at;
	size_t count, capacity;
};

/* Those in which some rank used MPI. */
void worlds_init(struct worlds *worlds, const struct run *run);
void worlds_release(struct worlds *worlds);

/* NONE if the rank's profile is not in the run. */
uint32_t world_member(const struct world *world, int64_t rank);
/* All zeros if there were no messages. */
struct flow world_flow(const struct world *world, int64_t from, int64_t to);

static inline bool reached_finalize(const struct process *process)
{
	return mpi_phases(process) && mpi_phases(process)->finalize_start_ns >= 0;
}

/* The signal of a fault of its own that ended the process; 0 if it did not crash. */
int crash_signal(const struct process *process);

/* Members of a communicator that did not make the same collective calls. */
struct disagreement {
	struct rank_set odd_ranks; /* the minority, or all if there is none */
	uint32_t place; /* of an odd rank's call */
	bool is_located; /* it is at that very call, and not at some earlier one */
	const char *sentence; /* "rank 0 called ..., but ranks 1-3 called ...", in the arena */
};

/* If it returns true, release the ranks. */
bool world_disagreement(const struct world *world, struct world_comm *comm, struct arena *arena,
			struct disagreement *found);
