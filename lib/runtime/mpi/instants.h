/*
 * instants.h: requests that were complete from the start, such as small sends. An MPI gives them
 * all one handle, so each thread tells its own apart by the variables in which they were stored.
 */
#pragma once

#include "runtime/mpi/call.h"

enum { MOST_INSTANTS = 1 << 16, INSTANTS_SEARCHED = 8 };

ALWAYS_INLINE bool is_instant(word handle)
{
	return (handle & mpi.dialect.instant_mask) == mpi.dialect.instant_request;
}

/* The program must still wait for it, so it is kept to tell of those that it forgets. */
ALWAYS_INLINE void push_instant(struct call *call)
{
	struct mpi_thread *thread = call->thread;
	struct shm_mpi_thread *shared = &thread->shared;
	uint32_t count = shared->instant_count;

	if (unlikely(count == thread->instant_room) &&
	    (count >= MOST_INSTANTS ||
	     !grow_shared(&shared->instants, &thread->instant_room, sizeof(struct shm_mpi_instant),
			  count, count))) {
		shared->unlisted_instants++;
		return;
	}
	((struct shm_mpi_instant *)block_at(shared->instants))[count] =
		(struct shm_mpi_instant){call->arg.request, shared->call, call->totals->comm};
	shared->instant_count = count + 1;
}

/* The latest one that was stored in this variable, or else the latest. NULL if there is none. */
ALWAYS_INLINE struct shm_mpi_instant *find_instant(const struct call *call, size_t index)
{
	const struct shm_mpi_thread *shared = &call->thread->shared;
	struct shm_mpi_instant *instants = block_at(shared->instants);
	word variable = call->arg.requests + index * mpi.dialect.handle_bytes;
	uint32_t count = shared->instant_count;

	for (uint32_t back = 1; back <= count && back <= INSTANTS_SEARCHED; back++)
		if (instants[count - back].variable == variable)
			return &instants[count - back];
	return count ? &instants[count - 1] : NULL;
}

ALWAYS_INLINE void pop_instant(struct call *call, size_t index)
{
	struct shm_mpi_thread *shared = &call->thread->shared;
	struct shm_mpi_instant *instants = block_at(shared->instants);
	struct shm_mpi_instant *found = find_instant(call, index);

	if (unlikely(shared->unlisted_instants))
		shared->unlisted_instants--;
	else if (likely(found))
		*found = instants[--shared->instant_count];
	else if (!mpi.shared->instants_moved)
		mpi.shared->instants_moved = true;
}
