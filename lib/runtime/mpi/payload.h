/*
 * payload.h: how many bytes a call moves. share/doc/mpi.md gives the rules.
 *
 * An argument that MPI ignores may be null or garbage, and is never looked at.
 */
#pragma once

#include "runtime/mpi/comms.h"

/* A null datatype has no bytes, and MPI is not asked about it. */
const struct datatype *datatype_learn(struct mpi_thread *thread, word handle);

/* Valid until the next is asked for. */
ALWAYS_INLINE const struct datatype *datatype_of(struct mpi_thread *thread, word argument)
{
	word handle = handle_of(argument);
	const struct datatype *type = &thread->types[hash_word(handle, DATATYPE_BITS)];

	if (likely(type->handle == handle && thread->type_generation == PEEK(mpi.type_generation)))
		return type;
	return datatype_learn(thread, handle);
}

/* These two note the count and type in the call's operation, and return the bytes. */
ALWAYS_INLINE uint64_t payload_sent(struct call *call, int64_t count, word argument)
{
	const struct datatype *type = datatype_of(call->thread, argument);

	call->operation.count = count;
	call->operation.type = type->name;
	return count * type->bytes;
}

ALWAYS_INLINE uint64_t payload_received(struct call *call, int64_t count, word argument)
{
	const struct datatype *type = datatype_of(call->thread, argument);

	call->operation.receive_count = count;
	call->operation.receive_type = type->name;
	return count * type->bytes;
}

/* These three fill in the call's operation. */
void payload_of_transfer(struct call *call);
/* For the collectives whose counts are per member. */
void payload_of_shares(struct call *call, bool is_root, bool is_leaf);

/* The communicator must be known. */
ALWAYS_INLINE void payload_of_collective(struct call *call, const struct function *function)
{
	struct operation *operation = &call->operation;
	const struct comm *comm = operation->comm;
	enum action action = function->action;
	/* Between two groups the root brings no share of its own, and its group stands by. */
	bool is_root = true, is_leaf = true;

	if (TAKES(function, root)) {
		int root = (int)call->arg.root;

		is_root = root == (comm_is_inter(comm) ? mpi.dialect.root : comm->shared.rank);
		is_leaf = root >= 0;
		operation->envelope.to = is_root ? mpi.shared->rank : comm_peer(comm, root);
		if (!is_root && !is_leaf)
			return;
	}
	if (action > ACTION_EXSCAN) {
		payload_of_shares(call, is_root, is_leaf);
		return;
	}

	uint64_t bytes = payload_sent(call, count_of(function, call->arg.count), call->arg.type);
	bool receives = action == ACTION_BROADCAST ? !is_root
			: action == ACTION_EXSCAN  ? comm->shared.rank > 0
						   : is_root;

	operation->sent_bytes = is_leaf || action == ACTION_BROADCAST ? bytes : 0;
	operation->received_bytes = receives ? bytes : 0;
}
