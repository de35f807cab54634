/*
 * call.h: one MPI call on its way through a wrapper.
 *
 * A wrapper stores its arguments in a struct call, under the names that its row of
 * layout/mpi_functions.def gives them, and passes them on from there. In between, the call's action
 * looks at them, and may put a status of its own in place of an ignored one.
 *
 * Inline code is given the call's function beside the call. In the wrappers of frequent functions
 * that is a constant, and the compiler drops all that the function does not need.
 */
#pragma once

#include "runtime/mpi/library.h"

/* Only those that the function has are set. The r-names describe what is received. */
struct arguments {
	word buffer, count, type, to, tag, rbuffer, rcount, rtype, from, rtag;
	word comm, status, request, requests, length, statuses, flag, index, done, indices;
	word counts, types, rcounts, rtypes, root, op, partitions;
	word persistent, message, new_message;
	word window, file, session;
	word new_comm, new_window, new_file, old_comm, old_window, old_file;
	word text, code, info;
	word a, b, c, d, e, f, g, h, i, j;
};

#define ARGUMENT_BIT(name) ((uint64_t)1 << offsetof(struct arguments, name) / sizeof(word))
#define TAKES(function, name) (((function)->has & ARGUMENT_BIT(name)) != 0)
#define HAS(call, name) TAKES((call)->function, name)

enum action {
	ACTION_PLAIN, /* only counted and timed */
	/* Point to point */
	ACTION_SEND,
	ACTION_RECEIVE,
	ACTION_EXCHANGE,
	ACTION_PROBE,
	/* On requests */
	ACTION_START,
	ACTION_COMPLETE,
	ACTION_CANCEL,
	ACTION_FREE_REQUEST,
	/* Collectives, by how their bytes are counted */
	ACTION_BROADCAST,
	ACTION_REDUCE,
	ACTION_SCAN,
	ACTION_EXSCAN,
	ACTION_REDUCE_SCATTER,
	ACTION_GATHER,
	ACTION_SCATTER,
	ACTION_ALL_TO_ALL,
	ACTION_NEIGHBOR_GATHER,
	ACTION_NEIGHBOR_ALL,
	/* One-sided and files */
	ACTION_TRANSFER,
	ACTION_ATOMIC,
	ACTION_READ,
	/* Making a communicator, a window or a file */
	ACTION_DUPLICATE, /* of the same members as `comm` */
	ACTION_DERIVE, /* of others, who all pass the same `comm` */
	ACTION_JOIN, /* of members who share no `comm` */
	ACTION_NAME,
	/* These need a note beforehand */
	ACTION_FREE,
	ACTION_FREE_TYPE,
	ACTION_CONTROL,
	ACTION_INIT,
	ACTION_FINALIZE,
	ACTION_ABORT,
};

struct function {
	uint64_t has; /* an ARGUMENT_BIT() for each parameter */
	uint16_t id;
	uint8_t class, action;
	bool wide; /* its counts have 64 bits */
};

/* What a call, or the request that it makes, moves. */
struct operation {
	struct mpi_envelope envelope;
	struct comm *comm;
	uint64_t sent_bytes;
	uint64_t received_bytes; /* only the room, if a status will tell */
	uint64_t buffer; /* of a message sent */
	const struct function *function;
	int64_t count, receive_count; /* these four are for the timeline and announcements */
	shm_offset type, receive_type;
};

struct datatype {
	word handle;
	uint64_t bytes;
	shm_offset name;
};

enum { DATATYPE_BITS = 5, FIRST_PEERS = 16 };

/* A thread's SHM_MPI part. */
struct mpi_thread {
	struct shm_mpi_thread shared;
	struct call *in_flight;
	uint32_t type_generation;
	struct datatype types[1 << DATATYPE_BITS];
	struct shm_mpi_peer **peers; /* a hash table */
	struct shm_mpi_peer *first_peers[FIRST_PEERS];
	uint32_t peer_mask, peer_count;
	uint32_t handle_room, instant_room;
	void *statuses; /* stands in for ignored ones */
	size_t status_room;
	struct known_frames *frames; /* see sites.h */
	uint32_t announcements_stuck_at;
};

struct call {
	struct arguments arg;
	const struct function *function;
	const word *frame; /* the wrapper's frame pointer */
	struct mpi_thread *thread; /* NULL if the call is only passed on */
	struct shm_mpi_call *totals;
	struct operation operation;
	bool counted; /* it did not begin in a pause */
	uint64_t epoch; /* see request_table.h */
	struct request *first_request; /* the first that it was given that is not null */
	size_t first_index;
	struct call *self; /* while it is in flight */
	_Alignas(8) char status[STATUS_MOST_BYTES];
};

typedef void (*mpi_code)(void);

/* NULL if the thread cannot be measured. */
struct mpi_thread *thread_attach(void);
/* Whether MPI, a callback or another tool is making this call on behalf of the one in flight. */
bool thread_is_nested(struct mpi_thread *thread, const struct call *call);

/* Gives an array in shared memory room for `count` items, keeping the first `kept`. */
bool grow_shared(shm_offset *array, uint32_t *room, size_t item_bytes, size_t count, size_t kept);

/* "PMPI_Send", and so "MPI_Send" one character on. */
const char *function_name(uint32_t id);

ALWAYS_INLINE int64_t count_of(const struct function *function, word argument)
{
	int64_t count = function->wide ? (int64_t)argument : (int)argument;

	return count > 0 ? count : 0;
}

ALWAYS_INLINE size_t request_count(const struct call *call, const struct function *function)
{
	return TAKES(function, length) ? count_of(function, call->arg.length) : 1;
}

/* Whether the operation starts and ends within the call, rather than belonging to a request. */
ALWAYS_INLINE bool is_blocking(const struct function *function)
{
	return !(function->has & (ARGUMENT_BIT(request) | ARGUMENT_BIT(persistent) |
				  ARGUMENT_BIT(requests) | ARGUMENT_BIT(flag)));
}

ALWAYS_INLINE bool is_collective(const struct function *function)
{
	return mpi_class_is_collective(function->class) || function->id == MPI_ID_Finalize;
}

/* These serve a thread that is being measured. */
ALWAYS_INLINE struct rt_thread *this_core(void)
{
	return &hpcprof_rt_thread;
}

ALWAYS_INLINE void *block_at(shm_offset offset)
{
	return rt_at(this_core(), offset);
}

ALWAYS_INLINE shm_offset offset_of(const void *block)
{
	return block ? rt_offset(this_core(), block) : 0;
}

/* Zeroed, and never freed. NULL if memory is full. */
ALWAYS_INLINE void *new_block(size_t bytes)
{
	return hpcprof_rt_alloc(this_core(), bytes);
}
