#include "runtime/mpi/traffic.h"

#include <stdlib.h>

static void place_peer(struct shm_mpi_peer **table, uint32_t mask, struct shm_mpi_peer *peer)
{
	uint32_t slot = peer_slot(peer->peer);

	while (table[slot & mask])
		slot++;
	table[slot & mask] = peer;
}

static bool grow_peers(struct mpi_thread *thread)
{
	uint32_t mask = 4 * thread->peer_mask + 3;
	struct shm_mpi_peer **table = calloc(mask + 1, sizeof(*table));

	if (!table)
		return false;
	for (uint32_t slot = 0; slot <= thread->peer_mask; slot++)
		if (thread->peers[slot])
			place_peer(table, mask, thread->peers[slot]);
	if (thread->peers != thread->first_peers)
		free(thread->peers);
	thread->peers = table;
	thread->peer_mask = mask;
	return true;
}

SLOW_PATH struct shm_mpi_peer *traffic_add_peer(struct mpi_thread *thread, int32_t peer)
{
	KEEP_ERRNO;

	if (2 * thread->peer_count > thread->peer_mask && !grow_peers(thread))
		return NULL;

	struct shm_mpi_peer *added = new_block(sizeof(*added));

	if (!added)
		return NULL;
	added->peer = peer;
	place_peer(thread->peers, thread->peer_mask, added);
	thread->peer_count++;
	list_publish(&thread->shared.newest_peer, &added->older, offset_of(added));
	return added;
}

SLOW_PATH struct shm_mpi_size *traffic_add_size(struct call *call, uint8_t width, bool messages)
{
	struct shm_mpi_size *size = new_block(sizeof(*size));

	if (!size)
		return NULL;
	size->width = width;
	size->messages = messages;
	list_publish(&call->totals->sizes, &size->next, offset_of(size));
	return size;
}
