#include "runtime/mpi/events.h"

#include <time.h>

#include "runtime/mpi/traffic.h"

FAST_PATH int32_t traced_peer(int32_t peer)
{
	return peer >= 0 ? peer : peer == MPI_PEER_ANY ? TRACE_ANY : TRACE_UNKNOWN;
}

FAST_PATH int32_t traced_tag(int32_t tag)
{
	return tag >= 0 ? tag : tag == MPI_TAG_ANY ? TRACE_ANY : TRACE_UNKNOWN;
}

FAST_PATH struct trace_message message_of(const struct operation *operation, bool inward,
					  uint64_t request, enum trace_action action)
{
	const struct mpi_envelope *envelope = &operation->envelope;
	int64_t count = inward ? operation->receive_count : operation->count;

	return (struct trace_message){
		.comm = operation->comm ? operation->comm->shared.id : 0,
		.request = request,
		.count = count > 0 ? count : 0,
		.bytes = inward ? 0 : operation->sent_bytes,
		.bytes_in = receives_message(operation->function) ? 0 : operation->received_bytes,
		.peer = traced_peer(inward && envelope->from != MPI_PEER_NONE ? envelope->from
									      : envelope->to),
		.tag = traced_tag(inward ? envelope->receive_tag : envelope->send_tag),
		.type = inward ? operation->receive_type : operation->type,
		.action = action,
	};
}

FAST_PATH void write_message(struct trace_message message)
{
	trace_message(this_core(), &message);
}

void event_noted(const struct operation *operation, uint64_t request, enum trace_action action)
{
	bool inward = operation->count < 0 && operation->envelope.send_tag == MPI_TAG_NONE;

	write_message(message_of(operation, inward, request, action));
}

/* Who must wait for whom; TRACE_ARGUMENTS unless it is a collective whose members can be matched.
 */
FAST_PATH enum trace_action collective_action(const struct operation *operation)
{
	const struct function *function = operation->function;

	if (!operation->comm || !operation->comm->shared.agreed || !is_collective(function))
		return TRACE_ARGUMENTS;
	if (TAKES(operation->function, root))
		return function->action == ACTION_BROADCAST || function->action == ACTION_SCATTER
			       ? TRACE_FROM_ROOT
			       : TRACE_TO_ROOT;
	if (function->action == ACTION_SCAN || function->action == ACTION_EXSCAN ||
	    function->action == ACTION_NEIGHBOR_GATHER || function->action == ACTION_NEIGHBOR_ALL)
		return TRACE_AMONG_SOME;
	return TRACE_ALL_TO_ALL;
}

/* A matched message is received, as far as the order of messages goes, by its probe. */
FAST_PATH bool takes_message(const struct operation *operation)
{
	return operation->envelope.from != MPI_PEER_NONE &&
	       (receives_message(operation->function) || TAKES(operation->function, new_message));
}

void event_started(const struct operation *operation, uint64_t request)
{
	const struct comm *comm = operation->comm;
	bool sends = sends_message(operation->function) && operation->envelope.to != MPI_PEER_NONE;
	bool takes = takes_message(operation);

	/* A request that does both is known to the timeline by its receive. */
	if (sends)
		write_message(message_of(operation, false, takes ? 0 : request, TRACE_SEND));
	if (takes)
		write_message(message_of(operation, true, request, TRACE_POST));
	if (sends || takes)
		return;

	enum trace_action action = collective_action(operation);

	if (action != TRACE_ARGUMENTS) {
		struct trace_message message = message_of(operation, false, request, action);

		message.tag = comm->group->size + (comm_is_inter(comm) ? comm->addressed->size : 0);
		write_message(message);
	} else if (comm) {
		event_noted(operation, 0, TRACE_ARGUMENTS);
	}
}

void event_ended(const struct operation *operation, uint64_t request, const struct status *status)
{
	if (status && operation->envelope.from != MPI_PEER_NONE) {
		struct trace_message message =
			message_of(operation, true, request,
				   takes_message(operation) ? TRACE_RECEIVED : TRACE_PROBED);

		message.peer = traced_peer(status->source);
		message.tag = traced_tag(status->tag);
		message.bytes = status->bytes;
		write_message(message);
	} else if (!request) {
		return;
	} else if (sends_message(operation->function) && operation->envelope.to != MPI_PEER_NONE) {
		write_message(message_of(operation, false, request, TRACE_SENT));
	} else if (collective_action(operation) != TRACE_ARGUMENTS) {
		write_message(message_of(operation, false, request, TRACE_COLLECTED));
	}
}

/* Waits for the collector, but gives it up for dead after a second without progress. */
static bool make_room(struct mpi_thread *thread, struct shm_mpi_announcements *ring)
{
	enum { NAP_NS = 200000, MOST_NAPS = 5000 };

	for (int naps = 0; ring->written - ring->read >= MPI_ANNOUNCEMENTS; naps++) {
		if (naps == MOST_NAPS)
			thread->announcements_stuck_at = ring->read + 1;
		if (thread->announcements_stuck_at == ring->read + 1)
			return false;
		nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
	}
	return true;
}

SLOW_PATH void event_announce(struct call *call)
{
	KEEP_ERRNO;
	struct mpi_thread *thread = call->thread;
	const struct operation *operation = &call->operation;
	shm_offset known = thread->shared.announcements;
	struct shm_mpi_announcements *ring = known ? block_at(known) : new_block(sizeof(*ring));

	if (!ring)
		return;
	thread->shared.announcements = offset_of(ring);
	if (!make_room(thread, ring)) {
		ring->dropped++;
		return;
	}
	ring->ring[ring->written % MPI_ANNOUNCEMENTS] = (struct shm_mpi_announcement){
		.call = offset_of(call->totals),
		.type = operation->type,
		.receive_type = operation->receive_type,
		.envelope = operation->envelope,
		.count = operation->count,
		.receive_count = operation->receive_count,
		.requests = HAS(call, requests) ? (int32_t)request_count(call) : -1,
	};
	ring->written++;
}
