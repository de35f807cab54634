/* mpi_stalls.c: notices a rank that has stopped making progress, and says where its threads are. */
#include "base/clock.h"
#include "collect/mpi.h"

/* A thread that has not polled for this long is no longer polling. */
#define POLLING_NS (2 * NS_PER_SECOND)

enum { MOST_REQUESTS = 64 };

static uint64_t latest_progress(struct target *target)
{
	uint64_t latest = mpi_state(target)->shared->init_start;
	const struct shm_thread *shared;

	for (uint32_t id = 0; (shared = target_thread(target, id)); id++) {
		const struct shm_mpi_thread *thread = mpi_thread(target, shared);

		if (thread)
			latest = MAX(latest, thread->progress_ticks);
	}
	return latest;
}

/* Until the time of the snapshot. */
static int64_t ns_since(const struct target *target, uint64_t ticks)
{
	return MAX(target->process->head.wall_ns - target_time_ns(target, ticks), 0);
}

int64_t mpi_idle_ns(struct target *target)
{
	return ns_since(target, latest_progress(target));
}

/* A sleeping thread's stack can only be read while it lives, so the last one seen is kept. */
static void take_stacks(struct target *target)
{
	struct mpi_state *state = mpi_state(target);
	const struct shm_thread *shared;

	for (uint32_t id = 0; (shared = target_thread(target, id)); id++) {
		uint32_t stack = mpi_thread(target, shared) ? target_stack_now(target, id) : NONE;

		if (id == state->stacks.count)
			*vec_add(&state->stacks) = NONE;
		if (stack != NONE)
			state->stacks.at[id] = stack;
	}
}

static int64_t ns_between(const struct target *target, uint64_t ticks, uint64_t now_ticks)
{
	return now_ticks > ticks ? target_ns(target, now_ticks - ticks) : 0;
}

static uint32_t count_waiters(struct target *target, uint64_t now_ticks)
{
	const struct shm_thread *shared;
	uint32_t waiters = 0;

	for (uint32_t id = 0; (shared = target_thread(target, id)); id++) {
		const struct shm_mpi_thread *thread = mpi_thread(target, shared);

		waiters += thread && (thread->inside || (thread->found_nothing &&
							 ns_between(target, thread->left_ticks,
								    now_ticks) < POLLING_NS));
	}
	return waiters;
}

void mpi_watch_for_stall(struct target *target)
{
	struct mpi_state *state = mpi_state(target);
	uint64_t progress = latest_progress(target), now = clock_ticks();
	struct standstill rank = {ns_between(target, progress, now), count_waiters(target, now)};
	bool is_due = false;

	if (progress != state->progress_ticks) {
		/* A slow MPI_Init says nothing of the job's steps. */
		if (state->progress_ticks <= state->shared->init_start)
			state->watch.seen.idle_ns = 0;
		is_due = stall_watch_progress(&state->watch);
		state->stacks.count = 0;
		state->progress_ticks = progress;
	}
	if (stall_watch_look(&state->watch, rank) && !state->shared->finalize_end)
		is_due = true;
	if (is_due && !target->ended)
		target_write_soon(target);
}

static void add_request(struct target *target, uint32_t thread, const struct shm_mpi_request *open)
{
	struct mpi_envelope envelope = open->envelope;

	*vec_add(&target->process->mpi_requests) = (struct mpi_request){
		.thread = thread,
		.site = mpi_site(target, open->call),
		.comm = mpi_comm_id(target, open->comm),
		/* Only a message has a tag; a collective's `to` is its root. */
		.to = envelope.send_tag != MPI_TAG_NONE ? envelope.to : MPI_PEER_NONE,
		.from = envelope.from,
		.tag = envelope.from != MPI_PEER_NONE ? envelope.receive_tag : envelope.send_tag,
	};
}

static void add_requests(struct target *target, uint32_t id, const struct shm_mpi_thread *thread)
{
	const struct shm_mpi *shared = mpi_state(target)->shared;
	size_t count = thread->handle_count, added = 0;
	bool narrow = shared->handle_bytes == sizeof(uint32_t);
	const void *handles = target_at(target, thread->handles,
					count * (narrow ? sizeof(uint32_t) : sizeof(uint64_t)));
	struct idmap open = {0};

	if (!count || !handles)
		return;
	mpi_each(struct shm_mpi_request, request, target, shared->newest_request, older)
		if (request->state == MPI_REQUEST_OPEN)
			idmap_intern(&open, request->handle, mpi_offset(target, request));
	for (size_t i = 0; i < count && added < MOST_REQUESTS; i++) {
		shm_offset found = idmap_get(&open, narrow ? ((const uint32_t *)handles)[i]
							   : ((const uint64_t *)handles)[i]);

		if (found != NONE) {
			add_request(target, id, target_at(target, found, 0));
			added++;
		}
	}
	idmap_release(&open);
}

static enum mpi_activity activity_of(const struct target *target,
				     const struct shm_mpi_thread *thread,
				     const struct shm_mpi_call *call)
{
	const char *name = mpi_function_name(mpi_node_function(&call->node));
	bool polls = name && mpi_class_of(name) == MPI_CLASS_TEST;

	if (thread->inside)
		return polls && thread->found_nothing ? MPI_ACTIVITY_POLLING : MPI_ACTIVITY_INSIDE;
	return thread->found_nothing && ns_since(target, thread->left_ticks) < POLLING_NS
		       ? MPI_ACTIVITY_POLLING
		       : MPI_ACTIVITY_OUTSIDE;
}

static void add_position(struct target *target, uint32_t id, const struct shm_mpi_thread *live)
{
	const struct mpi_state *state = mpi_state(target);
	const struct shm_mpi_thread thread = *live;
	const struct shm_mpi_call *call = mpi_call_at(target, thread.call);

	if (!call)
		return;

	enum mpi_activity activity = activity_of(target, &thread, call);
	const struct mpi_envelope *envelope = &thread.envelope;

	*vec_add(&target->process->mpi_positions) = (struct mpi_position){
		.thread = id,
		.activity = activity,
		.for_ns = ns_since(target, activity == MPI_ACTIVITY_INSIDE ? thread.entered_ticks
									   : thread.progress_ticks),
		.call = mpi_site(target, thread.call),
		.comm = mpi_comm_id(target, call->comm),
		.to = envelope->to,
		.send_tag = envelope->send_tag,
		.from = envelope->from,
		.receive_tag = envelope->receive_tag,
		.stack = id < state->stacks.count ? state->stacks.at[id] : NONE,
	};
	if (activity != MPI_ACTIVITY_OUTSIDE)
		add_requests(target, id, &thread);
}

void mpi_add_positions(struct target *target)
{
	struct mpi_state *state = mpi_state(target);
	const struct shm_thread *shared;

	if (state->shared->finalize_end)
		return;
	state->watch.written =
		(struct standstill){mpi_idle_ns(target), count_waiters(target, clock_ticks())};
	if (state->watch.written.idle_ns >= NS_PER_SECOND &&
	    !(target->ended && state->stacks.count))
		take_stacks(target);
	for (uint32_t id = 0; (shared = target_thread(target, id)); id++) {
		const struct shm_mpi_thread *thread = mpi_thread(target, shared);

		if (thread && !thread->ended)
			add_position(target, id, thread);
	}
}
