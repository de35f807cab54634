/* begin.h: what a wrapper does before MPI gets the call. */
#pragma once

#include "runtime/mpi/announce.h"
#include "runtime/mpi/describe.h"
#include "runtime/mpi/requests.h"
#include "runtime/mpi/sites.h"

ALWAYS_INLINE void enter_collective(struct call *call, const struct function *function)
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

ALWAYS_INLINE void look_at_arguments(struct call *call, const struct function *function)
{
	if (TAKES(function, requests)) {
		requests_prepare(call, function);
	} else {
		call->operation.comm = comm_given(call, function);
		describe(call, function);
	}
	if (TAKES(function, status) && call->arg.status == mpi.dialect.ignore_status)
		call->arg.status = (word)call->status;
}

/* Field by field: one wide load would wait for the narrow stores that have just filled it in. */
ALWAYS_INLINE void show_envelope(volatile struct mpi_envelope *shown,
				 const struct mpi_envelope *envelope)
{
	shown->to = envelope->to;
	shown->send_tag = envelope->send_tag;
	shown->from = envelope->from;
	shown->receive_tag = envelope->receive_tag;
}

ALWAYS_INLINE void begin(struct call *call, const struct function *function,
			 struct mpi_thread *thread, word site)
{
	struct shm_mpi_thread *shared = &thread->shared;
	struct rt_thread *core = this_core();

	call->operation = (struct operation){
		.envelope = {MPI_PEER_NONE, MPI_TAG_NONE, MPI_PEER_NONE, MPI_TAG_NONE},
		.function = function,
		.count = -1,
		.receive_count = -1,
	};
	call->thread = thread;
	shared->handle_count = 0;
	/* Already, since our own queries may call wrappers. */
	call->self = thread->in_flight = call;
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
	/* Stores to what has just been looked up would hold back the clock, so they come after it.
	 */
	if (comm && unlikely(call->totals->comm != comm->listed))
		call->totals->comm = comm->listed;
	shared->call = rt_offset(core, node);
	if (unlikely(mpi.shared->announced[function->id]))
		announce_call(call);
	show_envelope(&shared->envelope, &call->operation.envelope);

	struct moment now = calls_now(core);

	calls_enter(core, node, now);
	if (comm && is_collective(function))
		enter_collective(call, function);
	shared->entered_ticks = now.ticks;
	shared->entered_measured = core->shared->current_since;
	shared->inside = true;
	shared->ended = false;
	call->counted = !now.paused;
	if (trace_is_on(core) && is_blocking(function))
		event_started(function, &call->operation, 0);
}

/*
 * Returns the definition to call: that of MPI_NAME or, if `profiling`, of PMPI_NAME. `site` is the
 * wrapper's return address, and `in_wrapper` is for sites_prepare(). call_end() must follow.
 */
ALWAYS_INLINE mpi_code call_begin(struct call *call, const struct function *function,
				  bool profiling, word site, word in_wrapper)
{
	struct caller *caller = caller_at(site);
	mpi_code next = caller->next[function->id][profiling];
	struct mpi_thread *thread = this_core()->parts[SHM_MPI];

	call->function = function;
	call->thread = NULL;
	if (unlikely(!next))
		next = caller_resolve(caller, function->id, profiling);
	if (unlikely(!caller->measured) || (unlikely(!thread) && !(thread = thread_attach())))
		return next;
	if (unlikely(thread->in_flight) && thread_is_nested(thread, call))
		site = 0;
	else if (caller->role != ROLE_PROGRAM)
		site = site_behind(thread, call, function, profiling, site, in_wrapper);
	if (unlikely(!site || function->action == ACTION_CONTROL))
		life_note(call);
	else
		begin(call, function, thread, site);
	return next;
}
