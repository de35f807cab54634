/* end.h: what a wrapper does once MPI has returned. */
#pragma once

#include "runtime/mpi/describe.h"
#include "runtime/mpi/requests.h"

static SLOW_PATH void note_error(struct call *call, const struct function *function, int result)
{
	KEEP_ERRNO;

	if (call->counted) {
		call->totals->errors++;
		call->totals->error_class = result;
		if (mpi.Error_class && mpi.shared->init_end && !mpi.shared->finalize_start)
			mpi.Error_class(result, &call->totals->error_class);
	}
	if (!mpi.dialect.handle_bytes)
		return;
	/* A truncated message has been taken, and half of an exchange may have been done. */
	if (receives_message(function) && is_blocking(function))
		mpi.shared->unsure_messages++;
	if (function->action == ACTION_COMPLETE)
		requests_failed(call, result);
}

/* The communicator was made where we could not see, and the call's success shows it to be valid. */
static SLOW_PATH void describe_late(struct call *call, const struct function *function)
{
	call->operation.comm = comm_adopt(handle_of(call->arg.comm));
	describe(call, function);
}

ALWAYS_INLINE void end_blocking(struct call *call, const struct function *function)
{
	const struct operation *operation = &call->operation;
	bool informative = TAKES(function, status) && needs_status(function);
	struct status status = {0};

	if (informative)
		status = comm_status(call->operation.comm, call->arg.status, 0);
	count_sent(call, function, operation);
	count_received(call->thread, poster_of(call), function, operation,
		       informative ? &status : NULL);
	if (trace_is_on(this_core()) && informative)
		event_ended(function, operation, 0, &status);
}

static void end_probe(struct call *call, const struct function *function)
{
	struct status status = comm_status(call->operation.comm, call->arg.status, 0);

	if (TAKES(function, new_message) && status.source != MPI_PEER_NONE)
		comm_bind(handle_at(call->arg.new_message, 0), call->operation.comm);
	if (!trace_is_on(this_core()))
		return;
	if (TAKES(function, flag))
		event_started(function, &call->operation, 0);
	if (!TAKES(function, flag) || TAKES(function, new_message))
		event_ended(function, &call->operation, 0, &status);
}

ALWAYS_INLINE void note_success(struct call *call, const struct function *function)
{
	if (unlikely(!call->operation.comm) && TAKES(function, comm))
		describe_late(call, function);
	switch (function->action) {
	case ACTION_COMPLETE:
		requests_completed(call, function);
		return;
	case ACTION_START:
		requests_started(call);
		return;
	case ACTION_CANCEL:
		request_cancelled(call);
		return;
	case ACTION_FREE_REQUEST:
		request_freed(call);
		return;
	case ACTION_PROBE:
		end_probe(call, function);
		return;
	case ACTION_NAME:
		comm_set_name(call->operation.comm, (const char *)call->arg.text);
		return;
	case ACTION_DUPLICATE ... ACTION_JOIN:
		comm_made(call);
		break;
	default:
		break;
	}
	if (TAKES(function, request) || TAKES(function, persistent))
		request_made(call, function);
	else
		end_blocking(call, function);
}

ALWAYS_INLINE bool found_nothing(const struct call *call, const struct function *function)
{
	return TAKES(function, flag) ? !int_at(call->arg.flag) : !int_at(call->arg.done);
}

ALWAYS_INLINE void count_poll(struct call *call)
{
	const struct shm_mpi_thread *shared = &call->thread->shared;

	call->totals->empty_polls += call->counted;
	call->totals->repeated_polls +=
		call->counted && shared->found_nothing &&
		shared->entered_ticks - shared->left_ticks < mpi.shared->repeated_poll_ticks;
}

ALWAYS_INLINE void note_result(struct call *call, const struct function *function, int result,
			       uint64_t ticks)
{
	struct shm_mpi_thread *shared = &call->thread->shared;
	bool polls = function->class == MPI_CLASS_TEST;
	bool empty = polls && !result && found_nothing(call, function);

	if (empty)
		count_poll(call);
	else if (unlikely(result))
		note_error(call, function, result);
	else if (unlikely(function->action >= ACTION_INIT))
		life_after(call);
	else if (likely(mpi.dialect.handle_bytes))
		note_success(call, function);
	/* A test of null requests succeeds for ever, and so is neither progress nor its lack. */
	if (!polls || !TAKES(function, requests) || shared->handle_count ||
	    !mpi.dialect.handle_bytes) {
		shared->found_nothing = empty;
		if (!empty)
			shared->progress_ticks = ticks;
	}
}

/* Returns `result`. */
ALWAYS_INLINE int call_end(struct call *call, const struct function *function, int result)
{
	struct mpi_thread *thread = call->thread;

	if (unlikely(!thread || thread->in_flight != call))
		return result;

	uint64_t ticks = clock_ticks();
	struct rt_thread *core = this_core();
	struct shm_mpi_thread *shared = &thread->shared;
	struct shm_mpi_call *totals = call->totals;

	note_result(call, function, result, ticks);
	shared->left_ticks = ticks;
	shared->inside = false;
	call->self = thread->in_flight = NULL;
	/* A callback may have left regions open, or the process may have forked inside the call. */
	if (unlikely(core->parts[SHM_MPI] != thread))
		return result;
	core->current = &totals->node;
	calls_leave(core, ticks);

	uint64_t measured = core->shared->current_since - shared->entered_measured;

	totals->total_ticks += measured;
	if (measured > totals->max_ticks)
		totals->max_ticks = measured;
	return result;
}
