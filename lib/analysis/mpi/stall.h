/*
 * stall.h: works out why a world stands still. stall.c finds where each rank is and whom it waits
 * for; suspects.c follows those waits to their ends.
 */
#pragma once

#include "analysis/mpi/wait_graph.h"
#include "analysis/mpi/world.h"
#include "base/clock.h"

/* A rank in MPI waits once it has made no progress for this long. */
#define STALL_WAITING_NS NS_PER_SECOND
/* A rank that might yet move on is no suspect before this long. */
#define STALL_SUSPECT_NS (2 * NS_PER_SECOND)

enum verdict { VERDICT_SUSPECT, VERDICT_WAITING, VERDICT_PROGRESSING, VERDICT_FINISHED };

/* What a rank is in, from what is likeliest to be the cause of a deadlock to what is least. */
enum blocking { BLOCKED_ON_PEER, BLOCKED_IN_COLLECTIVE, BLOCKED_IN_FINALIZE, NOT_BLOCKED };

/* A halted rank waits for no one, whatever call it was last seen in. */
enum halt {
	NOT_HALTED,
	HALT_STOPPED, /* by a signal or a debugger */
	HALT_SILENT, /* its profile ends long before the others', with no word of an end */
};

struct stalled_rank {
	const struct process *process;
	/* Of the thread that tells most; NULL if it has none. */
	const struct mpi_position *position;
	enum blocking blocking;
	enum halt halt;
	int64_t idle_ns;
	bool has_left; /* it is through MPI_Finalize, or ended well before the others */

	/* What it waits for, as far as one peer can say. */
	int64_t peer, tag;
	const struct mpi_comm *comm;
	bool is_sending;

	enum verdict verdict;
	const char *why; /* of a suspect: the words after "rank N" */
	bool is_explained; /* by a disagreement on a collective */
};

/* A communicator's nodes in the graph, made when first needed. */
struct comm_nodes {
	uint32_t laggards; /* waits for the members that have entered the fewest collectives */
	uint32_t anyone; /* waits for all, of whom any would do */
	uint64_t fewest_collectives;
	bool lacks_members; /* some have no profile */
	bool is_blocking; /* a rank waits in one of its collectives */
};

struct stall {
	struct world *world;
	struct arena *arena;
	VEC(struct stalled_rank) ranks; /* as world->members, and as the graph's first nodes */
	VEC(struct comm_nodes) comms; /* as world->comms */
	struct wait_graph graph;
	uint32_t absent_node, before_init_node;
	struct rank_set absent_ranks; /* awaited, and without a profile */
	int64_t longest_idle_ns; /* of any rank, that progress ended */
	size_t waiting_ranks, halted_ranks;
	VEC(const char *) sentences;
};

/* Gives each rank a verdict, but accuses no one yet. */
void stall_init(struct stall *stall, struct world *world, struct arena *arena);
/* Marks the suspects, and says why in the sentences. */
void stall_find_suspects(struct stall *stall);
void stall_release(struct stall *stall);

/* The call that the rank is in or keeps repeating; "" if it is outside MPI. */
const char *stall_call(const struct stall *stall, const struct stalled_rank *rank);
/* That call's site, or else the code that the rank is running. */
const char *stall_where(const struct stall *stall, const struct stalled_rank *rank);
