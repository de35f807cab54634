#include "runtime/mpi/call.h"

#include "runtime/mpi/describe.h"
#include "runtime/mpi/events.h"
#include "runtime/mpi/functions.h"
#include "runtime/mpi/life.h"
#include "runtime/mpi/requests.h"
#include "runtime/mpi/sites.h"
#include "runtime/mpi/traffic.h"

/* These get copies of the common code, from which the compiler drops what they do not need. */
/* clang-format off */
#define FREQUENT_FUNCTIONS(CASE) \
	CASE(Send) CASE(Isend) CASE(Recv) CASE(Irecv) CASE(Wait) CASE(Waitall) CASE(Test) \
	CASE(Testany) CASE(Iprobe) CASE(Allreduce) CASE(Bcast) CASE(Barrier)
/* clang-format on */

static __thread struct caller *last_caller;

FAST_PATH void enter_collective(struct call *call, const struct function *function)
{
	const struct operation *operation = &call->operation;
	struct shm_mpi_comm *comm = &operation->comm->shared;
	uint64_t before = atomic_load_explicit(&comm->collectives, memory_order_relaxed);
	bool inter = comm_is_inter(operation->comm);
	bool same_size = function->action >= ACTION_BROADCAST && function->action <= ACTION_EXSCAN;
	uint64_t bytes = same_size && !inter ? operation->sent_bytes : 0;
	uint64_t root = inter ? 0 : (uint32_t)operation->envelope.to;
	uint64_t digest = comm->recent[before % MPI_RECENT_SLOTS].digest;

	/* MPI_Bcast matches MPI_Bcast_c, whose id follows it. */
	digest = digest_add(digest, (root << 32 | (function->id - function->wide)) +
					    (bytes << MPI_FUNCTION_BITS));
	comm->recent[(before + 1) % MPI_RECENT_SLOTS] = (struct shm_mpi_collective){
		digest, bytes, call->thread->shared.call, operation->envelope.to};
	atomic_store_explicit(&comm->collectives, before + 1, memory_order_release);
}

/* Whether the operation starts and ends within the call, rather than belonging to a request. */
FAST_PATH bool is_blocking(const struct function *function)
{
	return !(function->has & (ARGUMENT_BIT(request) | ARGUMENT_BIT(persistent) |
				  ARGUMENT_BIT(requests) | ARGUMENT_BIT(flag)));
}

FAST_PATH void look_at_arguments(struct call *call, const struct function *function)
{
	if (TAKES(function, requests)) {
		requests_prepare(call);
	} else {
		call->operation.comm = comm_given(call, function);
		describe(call, function);
	}
	if (TAKES(function, status) && call->arg.status == mpi.dialect.ignore_status)
		call->arg.status = (word)call->status;
}

FAST_PATH void begin(struct call *call, const struct function *function, word site)
{
	struct mpi_thread *thread = call->thread;
	struct shm_mpi_thread *shared = &thread->shared;
	struct rt_thread *core = this_core();

	call->operation = (struct operation){
		.envelope = {MPI_PEER_NONE, MPI_TAG_NONE, MPI_PEER_NONE, MPI_TAG_NONE},
		.function = function,
		.count = -1,
		.receive_count = -1,
	};
	shared->handle_count = 0;
	call->self = thread->in_flight =
		call; /* from here on, since our queries may call wrappers */
	if (likely(mpi.dialect.handle_bytes))
		look_at_arguments(call, function);
	if (unlikely(function->action >= ACTION_JOIN))
		life_before(call);

	struct comm *comm = call->operation.comm;
	struct shm_call *node =
		calls_child(core, site, mpi_node_tag(function->id, comm ? comm->number : 0),
			    sizeof(struct shm_mpi_call) - sizeof(*node));

	if (unlikely(!node)) {
		thread->in_flight = NULL;
		call->thread = NULL;
		return;
	}
	call->totals = (struct shm_mpi_call *)node;
	call->totals->comm = comm ? comm->listed : 0;
	shared->call = rt_offset(core, node);
	if (comm && is_collective(function))
		enter_collective(call, function);
	if (unlikely(mpi.shared->announced[function->id]))
		event_announce(call);

	uint64_t count_before = node->count;

	shared->entered_ticks = clock_ticks();
	calls_enter(core, node, shared->entered_ticks);
	shared->entered_measured = core->shared->current_since;
	/* Any earlier, this wide load would stall on the narrow stores that filled it in. */
	shared->envelope = call->operation.envelope;
	shared->inside = true;
	shared->ended = false;
	call->counted = node->count != count_before;
	if (trace_is_on(core) && is_blocking(function))
		event_started(&call->operation, 0);
}

FAST_PATH mpi_code find_next(struct caller **found, word site, uint32_t id, bool profiling)
{
	struct caller *caller = last_caller;

	if (unlikely(!caller || site - caller->start >= caller->size))
		caller = last_caller = caller_find(site);
	*found = caller;
	if (likely(caller && caller->next[id][profiling]))
		return caller->next[id][profiling];
	return caller_resolve(caller, id, profiling);
}

mpi_code call_begin(struct call *call, uint32_t id, bool profiling, word site)
{
	const struct function *function = &functions[id];
	struct caller *caller;
	mpi_code next = find_next(&caller, site, id, profiling);
	struct mpi_thread *thread = this_core()->parts[SHM_MPI];

	call->function = function;
	call->thread = NULL;
	if (unlikely(!caller || !caller->measured) ||
	    (unlikely(!thread) && !(thread = thread_attach())))
		return next;
	if (unlikely(thread->in_flight) && thread_is_nested(thread, call))
		site = 0;
	else if (caller->role != ROLE_PROGRAM)
		site = site_behind(thread, call, site, (word)__builtin_return_address(0));
	if (unlikely(!site || function->action == ACTION_CONTROL)) {
		life_note(call);
		return next;
	}
	call->thread = thread;
	switch (id) {
#define CASE(name) \
	case MPI_ID_##name: \
		begin(call, &functions[MPI_ID_##name], site); \
		break;
		FREQUENT_FUNCTIONS(CASE)
#undef CASE
	default:
		begin(call, function, site);
	}
	return next;
}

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
		requests_completed(call, result);
}

/* The communicator was made where we could not see, and the call's success shows it to be valid. */
static SLOW_PATH void describe_late(struct call *call, const struct function *function)
{
	call->operation.comm = comm_adopt(handle_of(call->arg.comm));
	describe(call, function);
}

FAST_PATH void end_blocking(struct call *call, const struct function *function)
{
	const struct operation *operation = &call->operation;
	bool informative = TAKES(function, status) && needs_status(function);
	struct status status = {0};

	if (informative)
		status = comm_status(call->operation.comm, call->arg.status, 0);
	count_sent(call, function, operation);
	count_received(call->thread, call->counted ? call->totals : NULL, function, operation,
		       informative ? &status : NULL);
	if (trace_is_on(this_core()) && informative)
		event_ended(operation, 0, &status);
}

static void end_probe(struct call *call, const struct function *function)
{
	struct status status = comm_status(call->operation.comm, call->arg.status, 0);

	if (TAKES(function, new_message) && status.source != MPI_PEER_NONE)
		comm_bind(handle_at(call->arg.new_message, 0), call->operation.comm);
	if (!trace_is_on(this_core()))
		return;
	if (TAKES(function, flag))
		event_started(&call->operation, 0);
	if (!TAKES(function, flag) || TAKES(function, new_message))
		event_ended(&call->operation, 0, &status);
}

FAST_PATH void note_success(struct call *call, const struct function *function)
{
	if (unlikely(!call->operation.comm) && TAKES(function, comm))
		describe_late(call, function);
	switch (function->action) {
	case ACTION_COMPLETE:
		requests_completed(call, 0);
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
		request_made(call);
	else
		end_blocking(call, function);
}

FAST_PATH bool found_nothing(const struct call *call, const struct function *function)
{
	return TAKES(function, flag) ? !int_at(call->arg.flag) : !int_at(call->arg.done);
}

FAST_PATH void count_poll(struct call *call)
{
	const struct shm_mpi_thread *shared = &call->thread->shared;

	call->totals->empty_polls += call->counted;
	call->totals->repeated_polls +=
		call->counted && shared->found_nothing &&
		shared->entered_ticks - shared->left_ticks < mpi.shared->repeated_poll_ticks;
}

FAST_PATH void note_result(struct call *call, const struct function *function, int result,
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

int call_end(struct call *call, int result)
{
	struct mpi_thread *thread = call->thread;

	if (unlikely(!thread || thread->in_flight != call))
		return result;

	uint64_t ticks = clock_ticks();
	struct rt_thread *core = this_core();
	struct shm_mpi_thread *shared = &thread->shared;
	struct shm_mpi_call *totals = call->totals;

	switch (call->function->id) {
#define CASE(name) \
	case MPI_ID_##name: \
		note_result(call, &functions[MPI_ID_##name], result, ticks); \
		break;
		FREQUENT_FUNCTIONS(CASE)
#undef CASE
	default:
		note_result(call, call->function, result, ticks);
	}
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
