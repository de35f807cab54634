/*
 * requests.h: follows each request from the call that makes it to the one that completes it, on
 * whatever threads those are.
 */
#pragma once

#include "runtime/mpi/events.h"
#include "runtime/mpi/instants.h"
#include "runtime/mpi/request_table.h"

/* After MPI_Start, MPI_Cancel and MPI_Request_free, unless they failed. */
void requests_started(struct call *call);
void request_cancelled(struct call *call);
void request_freed(struct call *call);
/* After a wait or a test that failed. */
void requests_failed(struct call *call, int result);

/* A persistent request has been made. */
void request_plan(struct request *request);
/* It ended, and how is not known. */
void request_abandon(struct request *request);
/* Gives the thread so many statuses, to stand in for ignored ones. */
bool grow_statuses(struct mpi_thread *thread, size_t count);

/* `function` is the one that made the request. */
ALWAYS_INLINE void request_open(struct call *call, const struct function *function,
				struct request *request)
{
	request->shared.call = call->thread->shared.call;
	request->thread = call->thread;
	request->counted = call->counted;
	request->cancelled = false;
	count_sent(call, function, &request->operation);
	if (trace_is_on(this_core()))
		event_started(function, &request->operation, offset_of(request));
	request_set_state(request, MPI_REQUEST_OPEN);
}

/* After a call that made a request, unless it failed. */
ALWAYS_INLINE void request_made(struct call *call, const struct function *function)
{
	const struct operation *operation = &call->operation;
	word handle =
		handle_at(TAKES(function, request) ? call->arg.request : call->arg.persistent, 0);
	struct request *request = NULL;

	if (is_instant(handle))
		push_instant(call);
	else if (likely(handle != mpi.dialect.null_request))
		request = request_claim(handle);
	if (request) {
		request->shared.handle = handle;
		request->shared.comm = call->totals->comm;
		request->shared.envelope = operation->envelope;
		request->operation = *operation;
		if (TAKES(function, request))
			request_open(call, function, request);
		else
			request_plan(request);
	} else if (TAKES(function, request)) {
		count_sent(call, function, operation);
		count_received(call->thread, poster_of(call), function, operation, NULL);
		if (trace_is_on(this_core()))
			event_started(function, operation, 0);
	}
}

ALWAYS_INLINE bool make_room(struct call *call, const struct function *function, size_t count)
{
	struct mpi_thread *thread = call->thread;

	if (unlikely(count > thread->handle_room) &&
	    !grow_shared(&thread->shared.handles, &thread->handle_room, sizeof(word), count, 0))
		return false;
	if (!TAKES(function, statuses) || call->arg.statuses != mpi.dialect.ignore_status)
		return true;
	if (unlikely(count > thread->status_room) && !grow_statuses(thread, count))
		return false;
	call->arg.statuses = (word)thread->statuses;
	return true;
}

/* Before a call that is given requests: notes them, and the communicator of the first. */
ALWAYS_INLINE void requests_prepare(struct call *call, const struct function *function)
{
	struct mpi_thread *thread = call->thread;
	size_t count = request_count(call, function), first = 0;

	call->epoch = request_epoch;
	call->first_request = NULL;
	if (unlikely(!count || !call->arg.requests || !make_room(call, function, count)))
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
	} else if ((call->first_request = request_find(call, handle))) {
		call->operation.comm = call->first_request->operation.comm;
	}
}

ALWAYS_INLINE word given_handle(const struct call *call, size_t index)
{
	return handle_at((word)block_at(call->thread->shared.handles), index);
}

/* NULL for a null, instant or unknown request. */
ALWAYS_INLINE struct request *given(const struct call *call, size_t index)
{
	if (unlikely(index >= call->thread->shared.handle_count))
		return NULL;
	if (index == call->first_index)
		return call->first_request;

	word handle = given_handle(call, index);

	return handle == mpi.dialect.null_request ? NULL : request_find(call, handle);
}

ALWAYS_INLINE void finish(struct call *call, struct request *request, word statuses, size_t slot)
{
	struct mpi_thread *thread = call->thread;
	const struct operation *operation = &request->operation;
	uint64_t id = offset_of(request);
	bool informative = needs_status(operation->function);
	struct poster poster = {request->counted ? block_at(request->shared.call) : NULL,
				request->thread != thread};
	struct status status = {0};

	if (informative || unlikely(request->cancelled))
		status = comm_status(operation->comm, statuses, slot);
	if (unlikely(operation->function->action == ACTION_EXCHANGE) && mpi.spoils_exchanges) {
		if (operation->envelope.from == MPI_PEER_ANY) {
			request_abandon(request);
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
	count_received(thread, poster, operation->function, operation,
		       informative ? &status : NULL);
	if (trace_is_on(this_core()))
		event_ended(operation->function, operation, id, informative ? &status : NULL);
}

/* The request at `index` has its status at `slot`. */
ALWAYS_INLINE void complete(struct call *call, const struct function *function, size_t index,
			    size_t slot, bool failed)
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
		request_abandon(request);
	else
		finish(call, request,
		       TAKES(function, status) ? call->arg.status : call->arg.statuses, slot);
	/* Only a persistent request outlives its completion, and not always a failed one. */
	request_set_state(request, handle_at(call->arg.requests, index) == mpi.dialect.null_request
					   ? MPI_REQUEST_UNUSED
					   : MPI_REQUEST_INACTIVE);
}

/* After a wait or a test that succeeded. */
ALWAYS_INLINE void requests_completed(struct call *call, const struct function *function)
{
	const struct arguments *arg = &call->arg;
	size_t count = call->thread->shared.handle_count;

	if (unlikely(!count))
		return;

	const int *indices = TAKES(function, index)     ? (const int *)arg->index
			     : TAKES(function, indices) ? (const int *)arg->indices
							: NULL;
	int done = TAKES(function, index)  ? 1
		   : TAKES(function, done) ? int_at(arg->done)
					   : (int)count;

	for (int slot = 0; slot < done; slot++)
		complete(call, function, indices ? indices[slot] : slot, slot, false);
}
