/*
 * events.h: tells the timeline what a call does. Call these only if trace_is_on().
 *
 * `request` is the same at an operation's start and end, and 0 if both happen within one call.
 */
#pragma once

#include "runtime/mpi/traffic.h"
#include "runtime/trace/trace.h"

ALWAYS_INLINE int32_t traced_peer(int32_t peer)
{
	return peer >= 0 ? peer : peer == MPI_PEER_ANY ? TRACE_ANY : TRACE_UNKNOWN;
}

ALWAYS_INLINE int32_t traced_tag(int32_t tag)
{
	return tag >= 0 ? tag : tag == MPI_TAG_ANY ? TRACE_ANY : TRACE_UNKNOWN;
}

ALWAYS_INLINE struct trace_message message_of(const struct function *function,
					      const struct operation *operation, bool inward,
					      uint64_t request, enum trace_action action)
{
	const struct mpi_envelope *envelope = &operation->envelope;
	int64_t count = inward ? operation->receive_count : operation->count;

	return (struct trace_message){
		.comm = operation->comm ? operation->comm->shared.id : 0,
		.request = request,
		.count = count > 0 ? count : 0,
		.bytes = inward ? 0 : operation->sent_bytes,
		.bytes_in = receives_message(function) ? 0 : operation->received_bytes,
		.peer = traced_peer(inward && envelope->from != MPI_PEER_NONE ? envelope->from
									      : envelope->to),
		.tag = traced_tag(inward ? envelope->receive_tag : envelope->send_tag),
		.type = inward ? operation->receive_type : operation->type,
		.action = action,
	};
}

ALWAYS_INLINE void write_message(struct trace_message message)
{
	trace_message(this_core(), &message);
}

/* Anything about an operation but its start and its end. */
void event_noted(const struct operation *operation, uint64_t request, enum trace_action action);

/* Who must wait for whom; TRACE_ARGUMENTS but for a collective whose members can be matched. */
ALWAYS_INLINE enum trace_action collective_action(const struct function *function,
						  const struct operation *operation)
{
	if (!operation->comm || !operation->comm->shared.agreed || !is_collective(function))
		return TRACE_ARGUMENTS;
	if (TAKES(function, root))
		return function->action == ACTION_BROADCAST || function->action == ACTION_SCATTER
			       ? TRACE_FROM_ROOT
			       : TRACE_TO_ROOT;
	if (function->action == ACTION_SCAN || function->action == ACTION_EXSCAN ||
	    function->action == ACTION_NEIGHBOR_GATHER || function->action == ACTION_NEIGHBOR_ALL)
		return TRACE_AMONG_SOME;
	return TRACE_ALL_TO_ALL;
}

/* A matched message is received, as far as the order of messages goes, by its probe. */
ALWAYS_INLINE bool takes_message(const struct function *function, const struct operation *operation)
{
	return operation->envelope.from != MPI_PEER_NONE &&
	       (receives_message(function) || TAKES(function, new_message));
}

ALWAYS_INLINE void event_started(const struct function *function, const struct operation *operation,
				 uint64_t request)
{
	const struct comm *comm = operation->comm;
	bool sends = sends_message(function) && operation->envelope.to != MPI_PEER_NONE;
	bool takes = takes_message(function, operation);

	/* A request that does both is known to the timeline by its receive. */
	if (sends)
		write_message(
			message_of(function, operation, false, takes ? 0 : request, TRACE_SEND));
	if (takes)
		write_message(message_of(function, operation, true, request, TRACE_POST));
	if (sends || takes)
		return;

	enum trace_action action = collective_action(function, operation);

	if (action != TRACE_ARGUMENTS) {
		struct trace_message message =
			message_of(function, operation, false, request, action);

		message.tag = comm->group->size + (comm_is_inter(comm) ? comm->addressed->size : 0);
		write_message(message);
	} else if (comm) {
		event_noted(operation, 0, TRACE_ARGUMENTS);
	}
}

/* The status may be NULL. */
ALWAYS_INLINE void event_ended(const struct function *function, const struct operation *operation,
			       uint64_t request, const struct status *status)
{
	if (status && operation->envelope.from != MPI_PEER_NONE) {
		struct trace_message message = message_of(
			function, operation, true, request,
			takes_message(function, operation) ? TRACE_RECEIVED : TRACE_PROBED);

		message.peer = traced_peer(status->source);
		message.tag = traced_tag(status->tag);
		message.bytes = status->bytes;
		write_message(message);
	} else if (!request) {
		return;
	} else if (sends_message(function) && operation->envelope.to != MPI_PEER_NONE) {
		write_message(message_of(function, operation, false, request, TRACE_SENT));
	} else if (collective_action(function, operation) != TRACE_ARGUMENTS) {
		write_message(message_of(function, operation, false, request, TRACE_COLLECTED));
	}
}
