/* attach.c: gives a thread its private and shared memory. Signal-safe. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/core/state.h"
#include "runtime/trace/trace.h"

enum { CHUNK_BYTES = 2048 };

struct rt_process rt_process;
__thread struct thread_local_state rt_local;
__thread struct rt_thread hpcprof_rt_thread;

static struct thread_store *_Atomic stores;

SIGNAL_SAFE struct thread_store *store_take(void)
{
	for (struct thread_store *store = stores; store; store = store->next)
		if (!store->taken && !atomic_exchange(&store->taken, true))
			return store;

	/* Most of it is room for very deep stacks, and is never touched. */
	long address = SYS(mmap, 0, sizeof(struct thread_store), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct thread_store *store = (struct thread_store *)address;

	if (address < 0)
		return NULL;
	SYS(madvise, address, sizeof(*store), MADV_NOHUGEPAGE);
	store->taken = true;
	store->next = stores;
	while (!atomic_compare_exchange_weak(&stores, &store->next, store))
		;
	return store;
}

void stores_forget_others(void)
{
	for (struct thread_store *store = stores; store; store = store->next) {
		store->taken = store == rt_local.store;
		store->shared = NULL;
		store->chunk = 0;
		store->sampler.rules_are_stale = true;
	}
}

/* The compare-and-swap guards only against the thread's own signal handler. */
SIGNAL_SAFE void *hpcprof_rt_alloc(struct rt_thread *thread, size_t bytes)
{
	_Atomic uint64_t *chunk = &rt_local.store->chunk;
	uint64_t old = atomic_load_explicit(chunk, memory_order_relaxed), start, end;
	uint64_t size = (bytes + 7) & ~(uint64_t)7;
	/* A type's alignment divides its size. */
	uint64_t alignment = (size | 64) & -(size | 64);

	if (size > CHUNK_BYTES / 4) {
		start = shm_take(thread->shm, rt_process.shm_bytes, size);
		return start ? rt_at(thread, start) : NULL;
	}
	do {
		start = ((uint32_t)old + alignment - 1) & -alignment;
		end = old >> 32;
		if (start + size > end || !end) {
			start = shm_take(thread->shm, rt_process.shm_bytes, CHUNK_BYTES);
			end = start + CHUNK_BYTES;
		}
		if (!start)
			return NULL;
	} while (!atomic_compare_exchange_strong(chunk, &old, end << 32 | (start + size)));
	return rt_at(thread, start);
}

static SIGNAL_SAFE bool add_shared_block(struct rt_thread *thread, struct thread_store *store)
{
	struct shm_header *shm = thread->shm;
	struct shm_thread *shared = hpcprof_rt_alloc(thread, sizeof(*shared));
	struct shm_call *root = hpcprof_rt_alloc(thread, sizeof(*root));

	if (!shared || !root)
		return false;
	thread->shared = shared;
	shared->root_call = rt_offset(thread, root);
	shared->first_ticks = clock_ticks();
	shared->tid = SYS(gettid);
	trace_attach(thread);
	shared->older = shm->newest_thread;
	while (!atomic_compare_exchange_weak(&shm->newest_thread, &shared->older,
					     rt_offset(thread, shared)))
		;
	if (atomic_fetch_add(&shm->thread_count, 1) >= OWN_THREAD_LIMIT)
		store->shared = shared;
	return true;
}

static SIGNAL_SAFE bool enter_shared_block(struct rt_thread *thread, struct thread_store *store)
{
	thread->shm = rt_process.shm;
	if (store->shared) {
		thread->shared = store->shared;
		thread->shared->tid = SYS(gettid);
		memcpy(thread->parts, store->parts, sizeof(thread->parts));
	} else if (!add_shared_block(thread, store)) {
		thread->shm = NULL;
		return false;
	}

	struct shm_thread *shared = thread->shared;

	shared->start_ticks = clock_ticks();
	shared->current_call = shared->root_call;
	shared->current_since = measured_ticks(thread->shm->measured_clock, shared->start_ticks);
	shared->idle_ticks = 0;
	shared->turns++;
	thread->current = rt_at(thread, shared->root_call);
	return true;
}

static SIGNAL_SAFE bool attach_forked_process(void)
{
	enum process_status forked = PROCESS_FORKED;

	if (atomic_compare_exchange_strong(&rt_process.status, &forked, PROCESS_ATTACHING))
		rt_process.status =
			link_attach(false) == LINK_ATTACHED ? PROCESS_MEASURED : PROCESS_UNMEASURED;
	while (rt_process.status == PROCESS_ATTACHING)
		sys_sleep_ns(100000);
	return rt_process.status == PROCESS_MEASURED;
}

SIGNAL_SAFE struct rt_thread *attach_thread(void)
{
	struct rt_thread *thread = &hpcprof_rt_thread;

	/* A child of vfork must not speak for its parent. */
	if (rt_process.status == PROCESS_UNMEASURED || rt_local.has_ended ||
	    rt_process.pid != SYS(getpid))
		return NULL;

	uint64_t mask = sys_mask_signals(SIG_BLOCK, UINT64_MAX);

	if (!thread->shm && attach_forked_process()) {
		if (!rt_local.store)
			rt_local.store = store_take();
		if (rt_local.store && enter_shared_block(thread, rt_local.store))
			sampler_attach(thread, &rt_local.store->sampler);
		else
			rt_local.has_ended = true;
	}
	sys_mask_signals(SIG_SETMASK, mask);
	return thread->shm ? thread : NULL;
}
