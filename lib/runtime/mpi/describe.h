/* describe.h: reads a call's arguments into its operation, before MPI gets them. */
#pragma once

#include "runtime/mpi/life.h"
#include "runtime/mpi/payload.h"

ALWAYS_INLINE struct comm *comm_given(struct call *call, const struct function *function)
{
	const struct arguments *arg = &call->arg;

	if (likely(TAKES(function, comm)))
		return comm_of(handle_of(arg->comm));
	if (TAKES(function, window) || TAKES(function, file))
		return comm_of(handle_of(TAKES(function, window) ? arg->window : arg->file));
	if (TAKES(function, message))
		return arg->message ? comm_unbind(handle_at(arg->message, 0)) : NULL;
	if (function->action == ACTION_FREE)
		return comm_of(freed_handle(call));
	return function->id == MPI_ID_Finalize ? comm_of(mpi.dialect.world) : NULL;
}

ALWAYS_INLINE int64_t message_count(const struct call *call, const struct function *function,
				    word count)
{
	return count_of(function, count) *
	       (unlikely(TAKES(function, partitions)) ? (int)call->arg.partitions : 1);
}

ALWAYS_INLINE void describe_send(struct call *call, const struct function *function)
{
	struct operation *operation = &call->operation;
	const struct arguments *arg = &call->arg;

	operation->envelope.to = comm_peer(operation->comm, (int)arg->to);
	operation->envelope.send_tag = (int)arg->tag;
	operation->buffer = arg->buffer;
	if (operation->envelope.to != MPI_PEER_NONE)
		operation->sent_bytes =
			payload_sent(call, message_count(call, function, arg->count), arg->type);
}

ALWAYS_INLINE void describe_receive(struct call *call, const struct function *function)
{
	struct operation *operation = &call->operation;
	const struct arguments *arg = &call->arg;

	if (likely(TAKES(function, from))) {
		operation->envelope.from = comm_peer(operation->comm, (int)arg->from);
		operation->envelope.receive_tag = tag_of(arg->rtag);
	}
	/* The status tells what arrived. The room is for show, or for when the status is unset. */
	if (function->action == ACTION_EXCHANGE && !TAKES(function, rcount))
		operation->received_bytes =
			payload_received(call, count_of(function, arg->count), arg->type);
	else if (unlikely(trace_is_on(this_core()) || mpi.shared->announcing ||
			  function->action == ACTION_EXCHANGE) &&
		 TAKES(function, rcount))
		operation->received_bytes = payload_received(
			call, message_count(call, function, arg->rcount), arg->rtype);
}

/* Fills in the operation, whose communicator is set already. */
ALWAYS_INLINE void describe(struct call *call, const struct function *function)
{
	struct operation *operation = &call->operation;

	switch (function->action) {
	case ACTION_SEND:
		describe_send(call, function);
		break;
	case ACTION_EXCHANGE:
		describe_send(call, function);
		describe_receive(call, function);
		break;
	case ACTION_RECEIVE:
	case ACTION_PROBE:
		describe_receive(call, function);
		break;
	case ACTION_BROADCAST ... ACTION_NEIGHBOR_ALL:
		if (likely(operation->comm))
			payload_of_collective(call, function);
		break;
	case ACTION_TRANSFER ... ACTION_READ:
		payload_of_transfer(call);
		/* fall through */
	default:
		if (TAKES(function, to))
			operation->envelope.to = comm_peer(operation->comm, (int)call->arg.to);
	}
}
