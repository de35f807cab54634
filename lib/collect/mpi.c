/* mpi.c: turns what the MPI library counts into the records of model/records/mpi.def. */
#include "collect/mpi.h"

#include <string.h>

enum { REPEATED_POLL_NS = 2000, ANNOUNCE_POLL_NS = 2000000 };

struct shm_mpi_thread *mpi_thread(struct target *target, const struct shm_thread *thread)
{
	return target_at(target, thread->parts[SHM_MPI], sizeof(struct shm_mpi_thread));
}

const struct shm_mpi_call *mpi_call_at(struct target *target, shm_offset call)
{
	const struct shm_mpi_call *totals = target_at(target, call, sizeof(*totals));

	return totals && CALL_KIND(totals->node.tag) == CALL_MPI ? totals : NULL;
}

static uint32_t frame_of(struct target *target, const struct shm_call *call)
{
	struct frame frame = {.kind = FRAME_MPI,
			      .name = mpi_function_name(mpi_node_function(call))};

	if (!frame.name)
		return NONE;
	target_locate(target, call->module, call->key - 1, &frame);
	return process_frame(target->process, &frame);
}

uint32_t mpi_site(struct target *target, shm_offset call)
{
	const struct shm_mpi_call *totals = mpi_call_at(target, call);

	return totals ? frame_of(target, &totals->node) : NONE;
}

const char *mpi_name(struct target *target, const char *name)
{
	char copy[MPI_NAME_BYTES] = "";

	if (name)
		memcpy(copy, name, sizeof(copy) - 1);
	return strtab_string(&mpi_state(target)->strings, copy);
}

static void add_open_requests(struct mpi_state *state, shm_offset call, uint64_t count)
{
	uint32_t id = idmap_intern(&state->open_ids, call, (uint32_t)state->open_counts.count);

	if (id == state->open_counts.count)
		vec_add(&state->open_counts);
	state->open_counts.at[id] += count;
}

static void count_open_requests(struct target *target)
{
	struct mpi_state *state = mpi_state(target);
	const struct shm_thread *shared;

	idmap_release(&state->open_ids);
	state->open_counts.count = 0;
	mpi_each(struct shm_mpi_request, request, target, state->shared->newest_request, older)
		if (request->state == MPI_REQUEST_OPEN)
			add_open_requests(state, request->call, 1);
	/* Those that share one handle cannot be told apart once threads have exchanged them. */
	for (uint32_t id = 0;
	     !state->shared->instants_moved && (shared = target_thread(target, id)); id++) {
		const struct shm_mpi_thread *thread = mpi_thread(target, shared);
		size_t count = thread ? thread->instant_count : 0;
		const struct shm_mpi_instant *instants =
			count ? target_at(target, thread->instants, count * sizeof(*instants))
			      : NULL;

		for (size_t i = 0; instants && i < count; i++)
			add_open_requests(state, instants[i].call,
					  1 + (i == count - 1 ? thread->unlisted_instants : 0));
	}
}

/* The call tree is walked before the parts' snapshots, and its records need these. */
static void prepare(struct target *target)
{
	if (mpi_state(target)->prepared)
		return;
	mpi_state(target)->prepared = true;
	mpi_add_comms(target);
	count_open_requests(target);
}

static void add_sizes(struct target *target, const struct shm_mpi_call *totals,
		      struct mpi_call *call)
{
	mpi_each(struct shm_mpi_size, size, target, totals->sizes, next) {
		struct mpi_size record = {call->thread, call->path,
					  size->width ? UINT64_C(1) << (size->width - 1) % 64 : 0,
					  size->count, size->bytes};

		if (record.count)
			*vec_add(&target->process->mpi_sizes) = record;
		call->sent_bytes += record.bytes;
		call->sent_messages += size->messages ? record.count : 0;
	}
}

static uint64_t ticks_in_flight(struct target *target, uint32_t id, shm_offset call)
{
	const struct shm_mpi_thread *thread = mpi_thread(target, target_thread(target, id));

	if (!thread || !thread->inside || thread->call != call)
		return 0;

	/* In this order, a call that ends meanwhile gains no time. */
	uint64_t now = target_measured_ticks(target);

	atomic_thread_fence(memory_order_seq_cst);
	return thread->inside && now > thread->entered_measured ? now - thread->entered_measured
								: 0;
}

static void add_call(struct target *target, const struct shm_call *node, const struct cost *cost)
{
	const struct shm_mpi_call *totals = (const struct shm_mpi_call *)node;
	struct mpi_state *state = mpi_state(target);

	if (!state || (!cost->count && !cost->self))
		return;
	prepare(target);

	uint64_t total_ticks = totals->total_ticks, max_ticks = totals->max_ticks;
	uint64_t in_flight = ticks_in_flight(target, cost->thread, mpi_offset(target, node));
	uint32_t open = idmap_get(&state->open_ids, mpi_offset(target, node));
	struct mpi_call call = {
		.thread = cost->thread,
		.path = cost->path,
		.comm = mpi_comm_id(target, totals->comm),
		.calls = cost->count,
		.total_ns = target_ns(target, total_ticks + in_flight),
		.max_ns = target_ns(target, MAX(max_ticks, in_flight)),
		.received_bytes = totals->received_bytes + totals->foreign_bytes,
		.received_messages = totals->received_messages + totals->foreign_messages,
		.empty_polls = totals->empty_polls,
		.repeated_polls = totals->repeated_polls,
		.self_messages = totals->self_messages,
		.adjacent_messages = totals->adjacent_messages,
		.open_requests = open == NONE ? 0 : state->open_counts.at[open],
		.errors = totals->errors,
		.error_class = totals->error_class,
	};

	add_sizes(target, totals, &call);
	*vec_add(&target->process->mpi_calls) = call;
}

REGISTER(call_reader, mpi) = {
	.kind = CALL_MPI,
	.extra_bytes = sizeof(struct shm_mpi_call) - sizeof(struct shm_call),
	.frame = frame_of,
	.records = add_call,
};

static int compare_peers(const void *left, const void *right)
{
	const struct mpi_peer *a = left, *b = right;

	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->peer, b->peer);
}

static void add_peers(struct target *target)
{
	const struct shm_thread *shared;

	for (uint32_t id = 0; (shared = target_thread(target, id)); id++) {
		const struct shm_mpi_thread *thread = mpi_thread(target, shared);

		mpi_each(struct shm_mpi_peer, peer, target, thread ? thread->newest_peer : 0, older)
			*vec_add(&target->process->mpi_peers) = (struct mpi_peer){
				.thread = id,
				.peer = peer->peer,
				.sent_messages = peer->sent_messages,
				.sent_bytes = peer->sent_bytes,
				.received_messages = peer->received_messages,
				.received_bytes = peer->received_bytes,
				.last_send = mpi_site(target, peer->last_send),
				.paused_sent = peer->paused_sent,
				.paused_received = peer->paused_received,
			};
	}
	vec_sort(&target->process->mpi_peers, compare_peers);
}

static int64_t time_or_never(const struct target *target, uint64_t ticks)
{
	return ticks ? MAX(target_time_ns(target, ticks), 0) : -1;
}

static void add_rank(struct target *target)
{
	struct mpi_state *state = mpi_state(target);
	const struct shm_mpi *shared = state->shared;

	*vec_add(&target->process->mpi_ranks) = (struct mpi_rank){
		.library = mpi_name(target, shared->library),
		.init_end_ns = time_or_never(target, shared->init_end),
		.finalize_start_ns = time_or_never(target, shared->finalize_start),
		.finalize_end_ns = time_or_never(target, shared->finalize_end),
		.idle_ns = mpi_idle_ns(target),
		.longest_idle_ns = state->watch.longest_idle_ns,
		.unsure_messages = shared->unsure_messages,
	};
}

static void add_warnings(struct target *target)
{
	const struct shm_mpi *shared = mpi_state(target)->shared;
	const char *missing = mpi_function_name(shared->missing - 1);

	if (missing)
		process_warn(
			target->process,
			"the program found %s in hpcprof's library, but has no MPI that defines "
			"it; the call returned an error",
			missing);
	if (shared->init_start && !shared->handle_bytes)
		process_warn(
			target->process,
			"this MPI (%s) is of an unknown kind: its calls and times are measured, "
			"but no bytes, peers or communicators",
			shared->library[0] ? mpi_name(target, shared->library) : "unnamed");
	if (shared->other_tool[0])
		process_warn(target->process,
			     "%s sees MPI calls before hpcprof does: the times leave out its work, "
			     "and some of its own calls may be counted as the program's",
			     mpi_name(target, shared->other_tool));
	if (shared->out_of_comms)
		process_warn(target->process,
			     "calls on communicators after the first %d are counted, but not by "
			     "communicator",
			     MPI_MOST_COMMS - 1);
}

static void update_head(struct target *target)
{
	const struct shm_mpi *shared = mpi_state(target)->shared;
	struct process_head *head = &target->process->head;
	int32_t rank = shared->rank, ranks = shared->ranks;

	head->uses_mpi = 1;
	if (rank >= 0 && rank < ranks) {
		head->rank = rank;
		head->ranks = ranks;
	}
	if (shared->aborted) {
		head->state = STATE_ABORTED;
		process_set_figure(target->process, "abort_code", shared->abort_code);
	}
}

static void attach(struct target *target)
{
	const struct process_head *head = &target->process->head;
	/* A launcher's id is new in each run, and communicators must keep their names for diff. */
	const char *world = head->world && has_prefix(head->world, "spawn-") ? head->world : "";
	shm_offset offset;
	struct shm_mpi *shared = target_alloc(target, sizeof(*shared), &offset);

	if (!shared)
		return;
	target->parts[SHM_MPI] = xcalloc(1, sizeof(struct mpi_state));
	mpi_state(target)->shared = shared;
	shared->world_id = hash_bytes(world, strlen(world));
	if (target->ns_per_tick > 0)
		shared->repeated_poll_ticks = (uint64_t)(REPEATED_POLL_NS / target->ns_per_tick);
	mpi_choose_announced(target);
	target->shm->parts[SHM_MPI] = offset;
}

static int64_t poll_mpi(struct target *target)
{
	struct mpi_state *state = mpi_state(target);

	if (!state)
		return 0;
	if (state->shared->init_start) {
		update_head(target);
		mpi_watch_for_stall(target);
	}
	if (!target->config->settings.announce)
		return 0;
	mpi_print_announcements(target);
	return ANNOUNCE_POLL_NS;
}

static void snapshot(struct target *target)
{
	struct mpi_state *state = mpi_state(target);

	if (!state)
		return;
	add_warnings(target);
	if (state->shared->init_start) {
		prepare(target);
		update_head(target);
		add_rank(target);
		add_peers(target);
		mpi_add_positions(target);
	}
	state->prepared = false;
}

static void detach(struct target *target)
{
	struct mpi_state *state = mpi_state(target);

	if (!state)
		return;
	idmap_release(&state->comm_ids);
	idmap_release(&state->open_ids);
	vec_release(&state->open_counts);
	vec_release(&state->stacks);
	strtab_release(&state->strings);
	free(state);
	target->parts[SHM_MPI] = NULL;
}

REGISTER(collect_part,
	 mpi) = {.attach = attach, .poll = poll_mpi, .snapshot = snapshot, .detach = detach};
