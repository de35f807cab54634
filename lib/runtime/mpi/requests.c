/*
 * Requests are kept in chains by handle. An entry never leaves its chain, but is used again, so
 * there is no lock, and threads share a cache line only when they share a handle.
 *
 * MPI may give a handle out again before the thread that completed it has got back here. An entry
 * that finds its handle still in use therefore takes a new epoch, and a call heeds only the epochs
 * from before it began.
 */
#include "runtime/mpi/requests.h"

#include <stdlib.h>

#include "runtime/mpi/events.h"
#include "runtime/mpi/traffic.h"

enum { REQUEST_BITS = 15, MOST_INSTANTS = 1 << 16, INSTANTS_SEARCHED = 8 };

struct request {
	struct shm_mpi_request shared;
	_Atomic uint64_t epoch;
	shm_offset next; /* in its chain */
	bool counted, cancelled;
	struct operation operation;
};

static _Atomic shm_offset chains[1 << REQUEST_BITS];
static _Alignas(64) _Atomic uint64_t epoch;

#define each_in_chain(request, handle) \
	for (struct request *request = block_at(chains[hash_word(handle, REQUEST_BITS)]); \
	     request != block_at(0); request = block_at(request->next))

FAST_PATH void set_state(struct request *request, enum mpi_request_state state)
{
	atomic_store_explicit(&request->shared.state, state, memory_order_release);
}

FAST_PATH bool holds(const struct request *request, word handle)
{
	return request->shared.handle == handle && request->shared.state >= MPI_REQUEST_OPEN;
}

FAST_PATH struct request *find(const struct call *call, word handle)
{
	struct request *newest = NULL;
	uint64_t newest_epoch = 0;

	each_in_chain(request, handle) {
		if (!holds(request, handle))
			continue;
		if (likely(!mpi.threaded))
			return request;

		uint64_t its_epoch = request->epoch;

		/* Look again: it may have been used for another in the meantime. */
		if (its_epoch <= call->epoch && its_epoch >= newest_epoch &&
		    holds(request, handle)) {
			newest = request;
			newest_epoch = its_epoch;
		}
	}
	return newest;
}

static SLOW_PATH struct request *add_entry(word handle)
{
	struct request *request = new_block(sizeof(*request));
	shm_offset offset = offset_of(request);

	if (!request)
		return NULL;
	set_state(request, MPI_REQUEST_CLAIMED);
	list_publish(&chains[hash_word(handle, REQUEST_BITS)], &request->next, offset);
	list_publish(&mpi.shared->newest_request, &request->shared.older, offset);
	return request;
}

FAST_PATH struct request *claim(word handle)
{
	struct request *claimed = NULL;
	bool in_use = false;

	each_in_chain(request, handle) {
		uint32_t unused = MPI_REQUEST_UNUSED;

		if (unlikely(holds(request, handle))) {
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
		claimed = add_entry(handle);
	if (likely(claimed))
		atomic_store_explicit(&claimed->epoch, in_use ? ++epoch : 0, memory_order_release);
	return claimed;
}

FAST_PATH bool is_instant(word handle)
{
	return (handle & mpi.dialect.instant_mask) == mpi.dialect.instant_request;
}

/* Gives an array in shared memory room for `count` items, keeping the first `kept`. */
static SLOW_PATH bool grow(shm_offset *array, uint32_t *room, size_t item_bytes, size_t count,
			   size_t kept)
{
	size_t wanted = 2 * count + 8;
	void *larger = wanted <= UINT32_MAX ? new_block(wanted * item_bytes) : NULL;

	if (!larger)
		return false;
	memcpy(larger, block_at(*array), kept * item_bytes);
	*array = offset_of(larger);
	*room = wanted;
	return true;
}

/* The program must still wait for it, so it is kept to tell of those that it forgets. */
FAST_PATH void push_instant(struct call *call)
{
	struct mpi_thread *thread = call->thread;
	struct shm_mpi_thread *shared = &thread->shared;
	uint32_t count = shared->instant_count;

	if (unlikely(count == thread->instant_room) &&
	    (count >= MOST_INSTANTS || !grow(&shared->instants, &thread->instant_room,
					     sizeof(struct shm_mpi_instant), count, count))) {
		shared->unlisted_instants++;
		return;
	}
	((struct shm_mpi_instant *)block_at(shared->instants))[count] =
		(struct shm_mpi_instant){call->arg.request, shared->call, call->totals->comm};
	shared->instant_count = count + 1;
}

/* The latest one that was stored in this variable, or else the latest. NULL if there is none. */
FAST_PATH struct shm_mpi_instant *find_instant(const struct call *call, size_t index)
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

FAST_PATH void pop_instant(struct call *call, size_t index)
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

FAST_PATH void open_request(struct call *call, struct request *request)
{
	request->shared.call = call->thread->shared.call;
	request->counted = call->counted;
	request->cancelled = false;
	count_sent(call, request->operation.function, &request->operation);
	if (trace_is_on(this_core()))
		event_started(&request->operation, offset_of(request));
	set_state(request, MPI_REQUEST_OPEN);
}

static SLOW_PATH void plan_request(struct request *request)
{
	struct operation shown = request->operation;

	shown.sent_bytes = shown.received_bytes = 0; /* nothing moves until it is started */
	if (trace_is_on(this_core()))
		event_noted(&shown, 0, TRACE_ARGUMENTS);
	set_state(request, MPI_REQUEST_INACTIVE);
}

void request_made(struct call *call)
{
	const struct operation *operation = &call->operation;
	word handle = handle_at(HAS(call, request) ? call->arg.request : call->arg.persistent, 0);
	struct request *request = NULL;

	if (is_instant(handle))
		push_instant(call);
	else if (likely(handle != mpi.dialect.null_request))
		request = claim(handle);
	if (request) {
		request->shared.handle = handle;
		request->shared.comm = call->totals->comm;
		request->shared.envelope = operation->envelope;
		request->operation = *operation;
		if (HAS(call, request))
			open_request(call, request);
		else
			plan_request(request);
	} else if (HAS(call, request)) {
		count_sent(call, call->function, operation);
		count_received(call->thread, call->counted ? call->totals : NULL, call->function,
			       operation, NULL);
		if (trace_is_on(this_core()))
			event_started(operation, 0);
	}
}

static SLOW_PATH bool grow_statuses(struct mpi_thread *thread, size_t count)
{
	KEEP_ERRNO;
	void *larger = calloc(2 * count, mpi.dialect.status_bytes);

	if (!larger)
		return false;
	free(thread->statuses);
	thread->statuses = larger;
	thread->status_room = 2 * count;
	return true;
}

FAST_PATH bool make_room(struct call *call, size_t count)
{
	struct mpi_thread *thread = call->thread;

	if (unlikely(count > thread->handle_room) &&
	    !grow(&thread->shared.handles, &thread->handle_room, sizeof(word), count, 0))
		return false;
	if (!HAS(call, statuses) || call->arg.statuses != mpi.dialect.ignore_status)
		return true;
	if (unlikely(count > thread->status_room) && !grow_statuses(thread, count))
		return false;
	call->arg.statuses = (word)thread->statuses;
	return true;
}

void requests_prepare(struct call *call)
{
	struct mpi_thread *thread = call->thread;
	size_t count = request_count(call), first = 0;

	call->epoch = epoch;
	call->first_request = NULL;
	if (unlikely(!count || !call->arg.requests || !make_room(call, count)))
		return;

	void *copy = block_at(thread->shared.handles);

	if (count > 1)
		memcpy(copy, (void *)call->arg.requests, count * mpi.dialect.handle_bytes);
	else
		*(word *)copy = handle_at(call->arg.requests, 0);
	while (first < count && handle_at(call->arg.requests, first) == mpi.dialect.null_request)
		first++;
	if (first == count)
		return;
	thread->shared.handle_count = count;
	call->first_index = first;

	word handle = handle_at(call->arg.requests, first);

	if (is_instant(handle)) {
		const struct shm_mpi_instant *instant = find_instant(call, first);

		if (instant && instant->comm)
			call->operation.comm = block_at(instant->comm);
	} else if ((call->first_request = find(call, handle))) {
		call->operation.comm = call->first_request->operation.comm;
	}
}

FAST_PATH word given_handle(const struct call *call, size_t index)
{
	return handle_at((word)block_at(call->thread->shared.handles), index);
}

/* NULL for a null, instant or unknown request. */
FAST_PATH struct request *given(const struct call *call, size_t index)
{
	if (unlikely(index >= call->thread->shared.handle_count))
		return NULL;
	if (index == call->first_index)
		return call->first_request;

	word handle = given_handle(call, index);

	return handle == mpi.dialect.null_request ? NULL : find(call, handle);
}

void requests_started(struct call *call)
{
	for (size_t i = 0; i < call->thread->shared.handle_count; i++) {
		struct request *request = given(call, i);

		if (request)
			open_request(call, request);
	}
}

void request_cancelled(struct call *call)
{
	if (call->first_request)
		call->first_request->cancelled = true;
}

/* It ended, and how is not known. */
static void abandon(struct request *request)
{
	mpi.shared->unsure_messages +=
		receives_message(request->operation.function) || request->cancelled;
	if (trace_is_on(this_core()))
		event_noted(&request->operation, offset_of(request), TRACE_FREED);
}

void request_freed(struct call *call)
{
	struct request *request = call->first_request;

	if (call->thread->shared.handle_count && is_instant(given_handle(call, 0)))
		pop_instant(call, 0);
	if (!request)
		return;
	if (request->shared.state == MPI_REQUEST_OPEN)
		abandon(request);
	set_state(request, MPI_REQUEST_UNUSED);
}

FAST_PATH void finish(struct call *call, struct request *request, word statuses, size_t slot)
{
	struct mpi_thread *thread = call->thread;
	const struct operation *operation = &request->operation;
	uint64_t id = offset_of(request);
	bool informative = needs_status(operation->function);
	struct status status = {0};

	if (informative || unlikely(request->cancelled))
		status = comm_status(operation->comm, statuses, slot);
	if (unlikely(operation->function->action == ACTION_EXCHANGE) && mpi.spoils_exchanges) {
		if (operation->envelope.from == MPI_PEER_ANY) {
			abandon(request);
			return;
		}
		status = (struct status){.source = operation->envelope.from,
					 .tag = operation->envelope.receive_tag,
					 .bytes = operation->received_bytes};
	}
	if (unlikely(request->cancelled) && status.cancelled) {
		mpi.shared->unsure_messages += sends_message(operation->function);
		if (trace_is_on(this_core()))
			event_noted(operation, id, TRACE_CANCELLED);
		return;
	}
	count_received(thread, request->counted ? block_at(request->shared.call) : NULL,
		       operation->function, operation, informative ? &status : NULL);
	if (trace_is_on(this_core()))
		event_ended(operation, id, informative ? &status : NULL);
}

/* The request at `index` has its status at `slot`. */
FAST_PATH void complete(struct call *call, size_t index, size_t slot, bool failed)
{
	if (unlikely(index >= call->thread->shared.handle_count))
		return;
	if (is_instant(given_handle(call, index))) {
		pop_instant(call, index);
		return;
	}

	struct request *request = given(call, index);

	if (!request || request->shared.state != MPI_REQUEST_OPEN)
		return;
	if (unlikely(failed))
		abandon(request);
	else
		finish(call, request, HAS(call, status) ? call->arg.status : call->arg.statuses,
		       slot);
	/* Only a persistent request outlives its completion, and not always a failed one. */
	set_state(request, handle_at(call->arg.requests, index) == mpi.dialect.null_request
				   ? MPI_REQUEST_UNUSED
				   : MPI_REQUEST_INACTIVE);
}

/* After an error the outputs may be unset, so go by which handles MPI has taken back. */
static SLOW_PATH void complete_after_error(struct call *call, int result)
{
	bool statuses_tell = result == mpi.dialect.error_in_status && HAS(call, statuses);
	size_t count = call->thread->shared.handle_count;

	if (statuses_tell && HAS(call, indices))
		count = int_at(call->arg.done) > 0 ? int_at(call->arg.done) : 0;
	for (size_t slot = 0; slot < count; slot++) {
		size_t index = statuses_tell && HAS(call, indices)
				       ? (size_t)((const int *)call->arg.indices)[slot]
				       : slot;
		bool succeeded = statuses_tell && !status_at(call->arg.statuses, slot).error;

		if (succeeded || handle_at(call->arg.requests, index) != given_handle(call, index))
			complete(call, index, slot, !succeeded);
	}
}

void requests_completed(struct call *call, int result)
{
	const struct arguments *arg = &call->arg;
	size_t count = call->thread->shared.handle_count;

	if (unlikely(!count))
		return;
	if (unlikely(result)) {
		complete_after_error(call, result);
		return;
	}

	const int *indices = HAS(call, index)     ? (const int *)arg->index
			     : HAS(call, indices) ? (const int *)arg->indices
						  : NULL;
	int done = HAS(call, index) ? 1 : HAS(call, done) ? int_at(arg->done) : (int)count;

	for (int slot = 0; slot < done; slot++)
		complete(call, indices ? indices[slot] : slot, slot, false);
}
