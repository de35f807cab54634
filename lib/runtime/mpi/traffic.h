/* traffic.h: adds what was sent and received to a call's totals and to the thread's peers. */
#pragma once

#include "runtime/mpi/comms.h"

/* NULL if memory is full. */
struct shm_mpi_peer *traffic_add_peer(struct mpi_thread *thread, int32_t peer);
struct shm_mpi_size *traffic_add_size(struct call *call, uint8_t width, bool messages);

ALWAYS_INLINE uint32_t peer_slot(int32_t peer)
{
	return hash_word((uint32_t)peer, 32);
}

ALWAYS_INLINE struct shm_mpi_peer *peer_of(struct mpi_thread *thread, int32_t peer)
{
	for (uint32_t slot = peer_slot(peer);; slot++) {
		struct shm_mpi_peer *known = thread->peers[slot & thread->peer_mask];

		if (unlikely(!known))
			return traffic_add_peer(thread, peer);
		if (likely(known->peer == peer))
			return known;
	}
}

ALWAYS_INLINE void count_size(struct call *call, uint64_t bytes, bool message)
{
	uint8_t width = bytes ? 64 - __builtin_clzll(bytes) : 0;
	shm_offset at = PEEK(call->totals->sizes);
	struct shm_mpi_size *size;

	for (;; at = size->next) {
		size = likely(at) ? block_at(at) : traffic_add_size(call, width, message);
		if (unlikely(!size))
			return;
		if (likely(size->width == width && size->messages == message))
			break;
	}
	size->count++;
	size->bytes += bytes;
}

ALWAYS_INLINE void count_message_sent(struct call *call, const struct operation *operation)
{
	if (operation->envelope.to == MPI_PEER_NONE)
		return;

	struct shm_mpi_peer *peer = peer_of(call->thread, operation->envelope.to);
	shm_offset site = call->thread->shared.call;

	if (unlikely(!peer))
		return;
	if (likely(call->counted)) {
		count_size(call, operation->sent_bytes, true);
		call->totals->self_messages += peer->peer == mpi.shared->rank;
		call->totals->adjacent_messages += peer->last_end == operation->buffer &&
						   peer->last_send == site && operation->sent_bytes;
		peer->sent_messages++;
		peer->sent_bytes += operation->sent_bytes;
	} else {
		peer->paused_sent++;
	}
	peer->last_end = operation->buffer + operation->sent_bytes;
	peer->last_send = site;
}

/* The call that asked for what is received. */
struct poster {
	struct shm_mpi_call *totals; /* NULL if it was in a pause */
	bool is_foreign; /* it was on another thread */
};

ALWAYS_INLINE struct poster poster_of(const struct call *call)
{
	return (struct poster){call->counted ? call->totals : NULL, false};
}

ALWAYS_INLINE void add_received(struct poster poster, uint64_t messages, uint64_t bytes)
{
	if (unlikely(poster.is_foreign)) {
		poster.totals->foreign_messages += messages;
		poster.totals->foreign_bytes += bytes;
	} else {
		poster.totals->received_messages += messages;
		poster.totals->received_bytes += bytes;
	}
}

ALWAYS_INLINE void count_message_received(struct mpi_thread *thread, struct poster poster,
					  int32_t from, uint64_t bytes)
{
	struct shm_mpi_peer *peer = from != MPI_PEER_NONE ? peer_of(thread, from) : NULL;

	if (unlikely(!peer))
		return;
	if (unlikely(!poster.totals)) {
		peer->paused_received++;
		return;
	}
	peer->received_messages++;
	peer->received_bytes += bytes;
	add_received(poster, 1, bytes);
}

ALWAYS_INLINE bool sends_message(const struct function *function)
{
	return function->action == ACTION_SEND || function->action == ACTION_EXCHANGE;
}

ALWAYS_INLINE bool receives_message(const struct function *function)
{
	return function->action == ACTION_RECEIVE || function->action == ACTION_EXCHANGE;
}

/* Once MPI has accepted the operation. */
ALWAYS_INLINE void count_sent(struct call *call, const struct function *function,
			      const struct operation *operation)
{
	if (sends_message(function))
		count_message_sent(call, operation);
	else if (operation->sent_bytes && call->counted)
		count_size(call, operation->sent_bytes, false);
}

/* A status counts only for the functions that have one of their own, or through a request. */
ALWAYS_INLINE void count_received(struct mpi_thread *thread, struct poster poster,
				  const struct function *function,
				  const struct operation *operation, const struct status *status)
{
	uint64_t bytes = operation->received_bytes;

	if (receives_message(function)) {
		if (status)
			count_message_received(thread, poster, status->source, status->bytes);
	} else if (bytes && poster.totals) {
		if (function->action == ACTION_READ && status && status->bytes < bytes)
			bytes = status->bytes;
		add_received(poster, 0, bytes);
	}
}

ALWAYS_INLINE bool needs_status(const struct function *function)
{
	return receives_message(function) || function->action == ACTION_READ;
}
