#include "runtime/mpi/requests.h"

#include <stdlib.h>

SLOW_PATH void request_plan(struct request *request)
{
	struct operation shown = request->operation;

	shown.sent_bytes = shown.received_bytes = 0; /* nothing moves until it is started */
	if (trace_is_on(this_core()))
		event_noted(&shown, 0, TRACE_ARGUMENTS);
	request_set_state(request, MPI_REQUEST_INACTIVE);
}

SLOW_PATH bool grow_statuses(struct mpi_thread *thread, size_t count)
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

void requests_started(struct call *call)
{
	for (size_t i = 0; i < call->thread->shared.handle_count; i++) {
		struct request *request = given(call, i);

		if (request)
			request_open(call, request->operation.function, request);
	}
}

void request_cancelled(struct call *call)
{
	if (call->first_request)
		call->first_request->cancelled = true;
}

void request_abandon(struct request *request)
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
		request_abandon(request);
	request_set_state(request, MPI_REQUEST_UNUSED);
}

/* After an error the outputs may be unset, so go by which handles MPI has taken back. */
SLOW_PATH void requests_failed(struct call *call, int result)
{
	bool statuses_tell = result == mpi.dialect.error_in_status && HAS(call, statuses);
	size_t count = call->thread->shared.handle_count;

	if (count && statuses_tell && HAS(call, indices))
		count = int_at(call->arg.done) > 0 ? int_at(call->arg.done) : 0;
	for (size_t slot = 0; slot < count; slot++) {
		size_t index = statuses_tell && HAS(call, indices)
				       ? (size_t)((const int *)call->arg.indices)[slot]
				       : slot;
		bool succeeded = statuses_tell && !status_at(call->arg.statuses, slot).error;

		if (succeeded || handle_at(call->arg.requests, index) != given_handle(call, index))
			complete(call, call->function, index, slot, !succeeded);
	}
}
