#include "runtime/mpi/announce.h"

#include <time.h>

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

SLOW_PATH void announce_call(struct call *call)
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
		.requests = HAS(call, requests) ? (int32_t)request_count(call, call->function) : -1,
	};
	ring->written++;
}
