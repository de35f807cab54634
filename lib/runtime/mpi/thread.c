/* thread.c: a thread's state, its arrays, and the call that it has in flight. */
#include "runtime/mpi/call.h"

enum { NESTED_MOST_STACK_BYTES = 16 << 20 };

SLOW_PATH struct mpi_thread *thread_attach(void)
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

bool thread_is_nested(struct mpi_thread *thread, const struct call *call)
{
	const struct call *outer = thread->in_flight;

	if (outer > call && (word)outer - (word)call < NESTED_MOST_STACK_BYTES &&
	    outer->self == outer)
		return true;
	abandon_call(thread);
	return false;
}

SLOW_PATH bool grow_shared(shm_offset *array, uint32_t *room, size_t item_bytes, size_t count,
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
