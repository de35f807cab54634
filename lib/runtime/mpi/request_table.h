/*
 * request_table.h: the requests that have been made and not completed or freed.
 *
 * They are kept in chains by handle. An entry never leaves its chain, but is used again, so
 * there is no lock, and threads share a cache line only when they share a handle.
 *
 * MPI may give a handle out again before the thread that completed it has got back here. An entry
 * that finds its handle still in use therefore takes a new epoch, and a call heeds only the epochs
 * from before it began.
 */
#pragma once

#include "runtime/mpi/call.h"

enum { REQUEST_BITS = 15 };

struct request {
	struct shm_mpi_request shared;
	_Atomic uint64_t epoch;
	shm_offset next; /* in its chain */
	bool counted, cancelled;
	const struct mpi_thread *thread; /* that posted or started it */
	struct operation operation;
};

HIDDEN extern _Atomic shm_offset request_chains[1 << REQUEST_BITS];
HIDDEN extern _Atomic uint64_t request_epoch;

#define each_in_chain(request, handle) \
	for (struct request *request = block_at(request_chains[hash_word(handle, REQUEST_BITS)]); \
	     request != block_at(0); request = block_at(request->next))

ALWAYS_INLINE void request_set_state(struct request *request, enum mpi_request_state state)
{
	atomic_store_explicit(&request->shared.state, state, memory_order_release);
}

ALWAYS_INLINE bool request_holds(const struct request *request, word handle)
{
	return request->shared.handle == handle && request->shared.state >= MPI_REQUEST_OPEN;
}

ALWAYS_INLINE struct request *request_find(const struct call *call, word handle)
{
	struct request *newest = NULL;
	uint64_t newest_epoch = 0;

	each_in_chain(request, handle) {
		if (!request_holds(request, handle))
			continue;
		if (likely(!mpi.threaded))
			return request;

		uint64_t its_epoch = request->epoch;

		/* Look again: it may have been used for another in the meantime. */
		if (its_epoch <= call->epoch && its_epoch >= newest_epoch &&
		    request_holds(request, handle)) {
			newest = request;
			newest_epoch = its_epoch;
		}
	}
	return newest;
}

/* A new entry, claimed. NULL if memory is full. */
struct request *request_add(word handle);

ALWAYS_INLINE struct request *request_claim(word handle)
{
	struct request *claimed = NULL;
	bool in_use = false;

	each_in_chain(request, handle) {
		uint32_t unused = MPI_REQUEST_UNUSED;

		if (unlikely(request_holds(request, handle))) {
			/* With one thread, a callback inside MPI must have completed it. */
			if (!mpi.threaded)
				return request;
			in_use = true;
		} else if (!claimed && request->shared.state == unused &&
			   (!mpi.threaded ||
			    atomic_compare_exchange_strong(&request->shared.state, &unused,
							   MPI_REQUEST_CLAIMED))) {
			claimed = request;
		}
	}
	if (unlikely(!claimed))
		claimed = request_add(handle);
	if (likely(claimed))
		atomic_store_explicit(&claimed->epoch, in_use ? ++request_epoch : 0,
				      memory_order_release);
	return claimed;
}
