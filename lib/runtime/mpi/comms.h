/*
 * comms.h: communicators, windows and files, by their handles.
 *
 * All members of a new communicator derive the same id, with no message, from its parent's id, its
 * members' world ranks and how many like it they have made before. Nothing here is ever freed.
 */
#pragma once

#include "runtime/mpi/call.h"

struct comm {
	struct shm_mpi_comm shared;
	const struct shm_mpi_group *group;
	const struct shm_mpi_group *addressed; /* the remote group, if it has one */
	shm_offset listed; /* its own offset; 0 for those past MPI_MOST_COMMS */
	uint32_t number; /* in nodes' tags; likewise */
	uint64_t lineage; /* its id, but for the count of those like it */
	struct comm *older; /* in the table of lineages */
	atomic_bool in_use;
	bool neighbors_known;
	int sources, destinations;
	uint64_t absent_neighbors; /* a bit for each MPI_PROC_NULL of a Cartesian topology */
};

struct binding {
	_Atomic word handle; /* 0 if unused */
	struct comm *comm;
	struct binding *next;
};

enum { BINDING_BITS = 10 };
HIDDEN extern struct binding *_Atomic comm_bindings[1 << BINDING_BITS];

ALWAYS_INLINE struct binding *binding_of(word handle)
{
	struct binding *binding = PEEK(comm_bindings[hash_word(handle, BINDING_BITS)]);

	while (likely(binding) && unlikely(PEEK(binding->handle) != handle))
		binding = binding->next;
	return binding;
}

/* Of a communicator, window, file or matched message. NULL if it is not known. */
ALWAYS_INLINE struct comm *comm_of(word handle)
{
	struct binding *binding = binding_of(handle);

	return likely(binding) ? binding->comm : NULL;
}

void comm_bind(word handle, struct comm *comm);
/* Call it before MPI frees the handle: another thread may be given it at once. */
struct comm *comm_unbind(word handle);

/* After MPI_Init, or MPI_Session_init, which gives a session. */
void comms_start(const word *session);
/* After a call has made a communicator, window or file. */
void comm_made(struct call *call);
/* For a valid handle that we did not see being made. */
struct comm *comm_adopt(word handle);
void comm_set_name(struct comm *comm, const char *name);
/* Fills in its sources, destinations and absent_neighbors. */
void comm_find_neighbors(struct comm *comm, word handle);

/* The peer that a rank, or one of MPI's codes for one, stands for. */
ALWAYS_INLINE int32_t comm_peer(const struct comm *comm, int rank)
{
	if (unlikely(!comm || (uint32_t)rank >= (uint32_t)comm->addressed->size))
		return rank == mpi.dialect.any_source ? MPI_PEER_ANY : MPI_PEER_NONE;

	const struct shm_mpi_run *run = comm->addressed->runs;

	for (uint32_t count = comm->addressed->run_count; unlikely(count > 1); count -= count / 2)
		if (run[count / 2].start <= rank)
			run += count / 2;
	return run->first + (rank - run->start) * run->step;
}

/* The status, with a peer in place of its source. */
ALWAYS_INLINE struct status comm_status(const struct comm *comm, word array, size_t index)
{
	struct status status = status_at(array, index);

	status.source = comm_peer(comm, status.source);
	return status;
}

ALWAYS_INLINE bool comm_is_inter(const struct comm *comm)
{
	return comm->addressed != comm->group;
}
