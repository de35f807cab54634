#include "runtime/mpi/call.h"

#include "runtime/mpi/events.h"
#include "runtime/mpi/payload.h"
#include "runtime/mpi/requests.h"
#include "runtime/mpi/sites.h"
#include "runtime/mpi/traffic.h"

enum { NESTED_MOST_STACK_BYTES = 16 << 20 };

static __thread struct caller *last_caller;

static SLOW_PATH struct mpi_thread *attach_thread(void)
{
	struct rt_thread *core = rt_thread();

	if (!core || !mpi.shared)
		return NULL;
	if (core->parts[SHM_MPI])
		return core->parts[SHM_MPI];

	struct mpi_thread *thread = hpcprof_rt_alloc(core, sizeof(*thread));

	if (!thread)
		return NULL;
	thread->peers = thread->first_peers;
	thread->peer_mask = FIRST_PEERS - 1;
	thread->shared.progress_ticks = clock_ticks();
	core->parts[SHM_MPI] = thread;
	core->shared->parts[SHM_MPI] = rt_offset(core, thread);
	return thread;
}

/* Undoes what a call that will never return has left: an error handler threw, or jumped, out. */
static SLOW_PATH void abandon_call(struct mpi_thread *thread)
{
	struct rt_thread *core = this_core();

	thread->in_flight = NULL;
	thread->shared.inside = false;
	if (rt_offset(core, core->current) == thread->shared.call)
		calls_leave(core, thread->shared.entered_ticks);
}

/* Whether MPI, a callback or another tool is making this call on behalf of the one in flight. */
static bool is_nested(struct mpi_thread *thread, const struct call *call)
{
	const struct call *outer = thread->in_flight;

	if (outer > call && (word)outer - (word)call < NESTED_MOST_STACK_BYTES &&
	    outer->self == outer)
		return true;
	abandon_call(thread);
	return false;
}

FAST_PATH word freed_handle(const struct call *call)
{
	word variable = HAS(call, old_comm)	? call->arg.old_comm
			: HAS(call, old_window) ? call->arg.old_window
						: call->arg.old_file;

	return variable ? handle_at(variable, 0) : 0;
}

/* What must be noted of a call whoever makes it. */
static void note_any(struct call *call)
{
	enum action action = call->function->action;

	if (action == ACTION_CONTROL) {
		/* Higher levels are for flushing and the like, which a collector has no need of. */
		if ((int)call->arg.code == 0 || (int)call->arg.code == 1)
			hpcprof_rt_set_paused(!(int)call->arg.code);
	} else if (action == ACTION_FREE_TYPE) {
		mpi.type_generation++;
	} else if (action == ACTION_ABORT) {
		mpi.shared->abort_code = (int)call->arg.code;
		mpi.shared->aborted = true;
	} else if (action == ACTION_FREE && mpi.dialect.handle_bytes) {
		struct comm *comm = comm_unbind(freed_handle(call));

		if (comm)
			comm->in_use = false;
	}
}

/* Notes how far the process has come, and what is about to be freed. */
static SLOW_PATH void note_before(struct call *call)
{
	note_any(call);
	if (call->function->action == ACTION_INIT && !mpi.shared->init_start)
		mpi.shared->init_start = clock_ticks();
	if (call->function->action == ACTION_FINALIZE && mpi.starts <= 1)
		mpi.shared->finalize_start = clock_ticks();
}

static SLOW_PATH void note_started(struct call *call)
{
	KEEP_ERRNO;
	int level;

	mpi.starts++;
	mpi.shared->finalize_start = mpi.shared->finalize_end = 0;
	if (mpi.dialect.handle_bytes) {
		bool session = HAS(call, session);

		comms_start(session ? &(word){handle_at(call->arg.session, 0)} : NULL);
		if (!session)
			library_started();
		mpi.threaded = session || mpi.starts > 1 || mpi.Query_thread(&level) ||
			       level == mpi.dialect.thread_multiple;
	}
	if (!mpi.shared->init_end)
		mpi.shared->init_end = clock_ticks();
}

FAST_PATH struct comm *comm_given(struct call *call)
{
	const struct arguments *arg = &call->arg;

	if (likely(HAS(call, comm)))
		return comm_of(handle_of(arg->comm));
	if (HAS(call, window) || HAS(call, file))
		return comm_of(handle_of(HAS(call, window) ? arg->window : arg->file));
	if (HAS(call, message))
		return arg->message ? comm_unbind(handle_at(arg->message, 0)) : NULL;
	if (call->function->action == ACTION_FREE)
		return comm_of(freed_handle(call));
	return call->function->id == MPI_ID_Finalize ? comm_of(mpi.dialect.world) : NULL;
}

FAST_PATH int64_t message_count(const struct call *call, word count)
{
	return count_of(call, count) * (unlikely(HAS(call, partitions)) ? (int)call->arg.partitions : 1);
}

FAST_PATH void describe_send(struct call *call)
{
	struct operation *operation = &call->operation;
	const struct arguments *arg = &call->arg;

	operation->envelope.to = comm_peer(operation->comm, (int)arg->to);
	operation->envelope.send_tag = (int)arg->tag;
	operation->buffer = arg->buffer;
	if (operation->envelope.to != MPI_PEER_NONE)
		operation->sent_bytes = payload_sent(call, message_count(call, arg->count), arg->type);
}

FAST_PATH void describe_receive(struct call *call)
{
	struct operation *operation = &call->operation;
	const struct arguments *arg = &call->arg;

	if (likely(HAS(call, from))) {
		operation->envelope.from = comm_peer(operation->comm, (int)arg->from);
		operation->envelope.receive_tag = tag_of(arg->rtag);
	}
	/* The status tells what arrived, so the room is for show, or for when the status is unset. */
	if (call->function->action == ACTION_EXCHANGE && !HAS(call, rcount))
		operation->received_bytes = payload_received(call, count_of(call, arg->count), arg->type);
	else if (unlikely(trace_is_on(this_core()) || mpi.shared->announcing || call->function->action == ACTION_EXCHANGE) && HAS(call, rcount))
		operation->received_bytes =
			payload_received(call, message_count(call, arg->rcount), arg->rtype);
}

/* Fills in the operation, whose communicator is set already. */
FAST_PATH void describe(struct call *call)
{
	struct operation *operation = &call->operation;

	switch (call->function->action) {
	case ACTION_SEND:
		describe_send(call);
		break;
	case ACTION_EXCHANGE:
		describe_send(call);
		describe_receive(call);
		break;
	case ACTION_RECEIVE:
	case ACTION_PROBE:
		describe_receive(call);
		break;
	case ACTION_BROADCAST ... ACTION_NEIGHBOR_ALL:
		if (likely(operation->comm))
			payload_of_collective(call);
		break;
	case ACTION_TRANSFER ... ACTION_READ:
		payload_of_transfer(call);
		/* fall through */
	default:
		if (HAS(call, to))
			operation->envelope.to = comm_peer(operation->comm, (int)call->arg.to);
	}
}

FAST_PATH void enter_collective(struct call *call)
{
	const struct function *function = call->function;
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

FAST_PATH void look_at_arguments(struct call *call)
{
	if (HAS(call, requests)) {
		requests_prepare(call);
	} else {
		call->operation.comm = comm_given(call);
		describe(call);
	}
	if (HAS(call, status) && call->arg.status == mpi.dialect.ignore_status)
		call->arg.status = (word)call->status;
}

FAST_PATH void begin(struct call *call, word site)
{
	const struct function *function = call->function;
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
	call->self = thread->in_flight = call; /* from here on, since our queries may call wrappers */
	if (likely(mpi.dialect.handle_bytes))
		look_at_arguments(call);
	if (unlikely(function->action >= ACTION_FREE))
		note_before(call);

	struct comm *comm = call->operation.comm;
	struct shm_call *node = calls_child(core, site, mpi_node_tag(function->id, comm ? comm->number : 0),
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
		enter_collective(call);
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

mpi_code call_begin(struct call *call, const struct function *function, bool profiling, word site)
{
	struct caller *caller;
	mpi_code next = find_next(&caller, site, function->id, profiling);
	struct mpi_thread *thread = this_core()->parts[SHM_MPI];

	call->function = function;
	call->thread = NULL;
	if (unlikely(!caller || !caller->measured) || (unlikely(!thread) && !(thread = attach_thread())))
		return next;
	if (unlikely(thread->in_flight) && is_nested(thread, call))
		site = 0;
	else if (caller->role != ROLE_PROGRAM)
		site = site_behind(thread, call, site, (word)__builtin_return_address(0));
	if (unlikely(!site || function->action == ACTION_CONTROL)) {
		note_any(call);
		return next;
	}
	call->thread = thread;
	begin(call, site);
	return next;
}

static SLOW_PATH void note_error(struct call *call, int result)
{
	KEEP_ERRNO;
	const struct function *function = call->function;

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
static SLOW_PATH void describe_late(struct call *call)
{
	call->operation.comm = comm_adopt(handle_of(call->arg.comm));
	describe(call);
}

FAST_PATH void end_blocking(struct call *call)
{
	const struct operation *operation = &call->operation;
	bool informative = HAS(call, status) && needs_status(call->function);
	struct status status = {0};

	if (informative)
		status = comm_status(call->operation.comm, call->arg.status, 0);
	count_sent(call, operation);
	count_received(call->thread, call->counted ? call->totals : NULL, operation,
		       informative ? &status : NULL);
	if (trace_is_on(this_core()) && informative)
		event_ended(operation, 0, &status);
}

static void end_probe(struct call *call)
{
	struct status status = comm_status(call->operation.comm, call->arg.status, 0);

	if (HAS(call, new_message) && status.source != MPI_PEER_NONE)
		comm_bind(handle_at(call->arg.new_message, 0), call->operation.comm);
	if (!trace_is_on(this_core()))
		return;
	if (HAS(call, flag))
		event_started(&call->operation, 0);
	if (!HAS(call, flag) || HAS(call, new_message))
		event_ended(&call->operation, 0, &status);
}

FAST_PATH void note_success(struct call *call)
{
	if (unlikely(!call->operation.comm) && HAS(call, comm))
		describe_late(call);
	switch (call->function->action) {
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
		end_probe(call);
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
	if (HAS(call, request) || HAS(call, persistent))
		request_made(call);
	else
		end_blocking(call);
}

static SLOW_PATH void note_after(struct call *call)
{
	if (call->function->action == ACTION_INIT)
		note_started(call);
	else if (call->function->action == ACTION_FINALIZE && --mpi.starts <= 0)
		mpi.shared->finalize_end = clock_ticks();
}

FAST_PATH bool found_nothing(const struct call *call)
{
	return HAS(call, flag) ? !int_at(call->arg.flag) : !int_at(call->arg.done);
}

FAST_PATH void count_poll(struct call *call)
{
	const struct shm_mpi_thread *shared = &call->thread->shared;

	call->totals->empty_polls += call->counted;
	call->totals->repeated_polls +=
		call->counted && shared->found_nothing &&
		shared->entered_ticks - shared->left_ticks < mpi.shared->repeated_poll_ticks;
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
	bool polls = call->function->class == MPI_CLASS_TEST;
	bool empty = polls && !result && found_nothing(call);

	if (empty)
		count_poll(call);
	else if (unlikely(result))
		note_error(call, result);
	else if (unlikely(call->function->action >= ACTION_INIT))
		note_after(call);
	else if (likely(mpi.dialect.handle_bytes))
		note_success(call);
	/* A test of null requests succeeds for ever, and so is neither progress nor its lack. */
	if (!polls || !HAS(call, requests) || shared->handle_count || !mpi.dialect.handle_bytes) {
		shared->found_nothing = empty;
		if (!empty)
			shared->progress_ticks = ticks;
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

static void thread_ends(struct rt_thread *core)
{
	struct mpi_thread *thread = core->parts[SHM_MPI];

	if (!thread)
		return;
	thread->in_flight = NULL;
	thread->shared.inside = thread->shared.found_nothing = false;
	thread->shared.ended = true;
}

__attribute__((constructor)) static void register_hooks(void)
{
	static struct rt_hooks hooks = {.thread_ends = thread_ends};

	hpcprof_rt_register(&hooks);
}
