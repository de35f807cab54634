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
FAST_PATH const struct datatype *datatype_of(struct mpi_thread *thread, word argument)
{
	word handle = handle_of(argument);
	const struct datatype *type = &thread->types[hash_word(handle, DATATYPE_BITS)];

	if (likely(type->handle == handle && thread->type_generation == mpi.type_generation))
		return type;
	return datatype_learn(thread, handle);
}

/* These two note the count and type in the call's operation, and return the bytes. */
FAST_PATH uint64_t payload_sent(struct call *call, int64_t count, word argument)
{
	const struct datatype *type = datatype_of(call->thread, argument);

	call->operation.count = count;
	call->operation.type = type->name;
	return count * type->bytes;
}

FAST_PATH uint64_t payload_received(struct call *call, int64_t count, word argument)
{
	const struct datatype *type = datatype_of(call->thread, argument);

	call->operation.receive_count = count;
	call->operation.receive_type = type->name;
	return count * type->bytes;
}

/* These fill in the call's operation. The first needs its communicator to be known. */
void payload_of_collective(struct call *call);
void payload_of_transfer(struct call *call);
