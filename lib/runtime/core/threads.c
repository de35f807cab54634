/* threads.c: has each new thread measured from its start to its end. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <threads.h>

#include "runtime/core/state.h"

enum {
	/* A sample needs the kernel's signal frame, up to 11 kB with AMX, and 3 kB of ours. */
	STACK_HEADROOM_BYTES = 16 << 10,
	SMALL_STACK_BYTES = 1 << 20,
};

static void close_shared_block(struct rt_thread *thread, struct thread_store *store)
{
	struct shm_thread *shared = thread->shared;

	memcpy(store->parts, thread->parts, sizeof(store->parts));
	SYS(prctl, PR_GET_NAME, shared->name);
	SYS(sched_getaffinity, 0, sizeof(shared->cpus), shared->cpus);

	uint64_t ticks = clock_ticks(), now = measured_ticks(thread->shm->measured_clock, ticks);
	int64_t cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (shared->idle_ticks)
		now = shared->idle_since;
	if (now > shared->current_since)
		thread->current->self_ticks += now - shared->current_since;
	shared->current_call = shared->root_call;
	/* In this order a collector that reads meanwhile counts nothing twice. */
	shared->turns++;
	shared->ended_ticks += ticks - shared->start_ticks;
	shared->ended_cpu_ns += cpu_ns;
}

static void end_thread(void *value)
{
	struct thread_store *store = value;
	struct rt_thread *thread = &hpcprof_rt_thread;

	/* The program's own destructors are still to be measured: go last. */
	if (++store->ending_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
		pthread_setspecific(rt_process.ending_key, store);
		return;
	}
	for (struct rt_hooks *hooks = rt_process.hooks; hooks && thread->shm; hooks = hooks->next)
		if (hooks->thread_ends)
			hooks->thread_ends(thread);

	uint64_t mask = sys_mask_signals(SIG_BLOCK, UINT64_MAX);

	sampler_stop(&store->sampler);
	if (thread->shm)
		close_shared_block(thread, store);
	*thread = (struct rt_thread){0};
	rt_local = (struct thread_local_state){.has_ended = true};
	store->taken = false;
	sys_mask_signals(SIG_SETMASK, mask);
}

void threads_init(void)
{
	pthread_key_create(&rt_process.ending_key, end_thread);
}

/* `stack_bytes` is 0 if it is not known. */
static struct rt_thread *begin_thread(size_t stack_bytes)
{
	struct rt_thread *thread = attach_thread();
	struct thread_store *store = rt_local.store;

	if (!store || store->sampler.is_running)
		return thread;
	store->ending_rounds = 0;
	pthread_setspecific(rt_process.ending_key, store);
	if (thread)
		sampler_start(&store->sampler, stack_bytes);
	return thread;
}

struct rt_thread *hpcprof_rt_attach(void)
{
	return !rt_local.has_ended && process_start() ? begin_thread(0) : NULL;
}

/* Returns what the thread is to run. */
static struct thread_task enter_new_thread(struct thread_store *store)
{
	struct thread_task task = store->task;

	/* Another tool's start routine may have run one of our hooks already. */
	if (rt_local.store) {
		store->taken = false;
	} else {
		rt_local.store = store;
		begin_thread(task.stack_bytes);
	}
	return task;
}

static void *start_posix_thread(void *store)
{
	struct thread_task task = enter_new_thread(store);

	return task.routine.posix(task.argument);
}

static int start_c11_thread(void *store)
{
	struct thread_task task = enter_new_thread(store);

	return task.routine.c11(task.argument);
}

/* The creator goes first, so that the main thread is always the first to be listed. */
static struct thread_store *prepare_thread(void *argument)
{
	struct thread_store *store = rt_thread() ? store_take() : NULL;

	if (store)
		store->task.argument = argument;
	return store;
}

static size_t default_stack_bytes(void)
{
	pthread_attr_t defaults;
	size_t bytes = 0;

	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(&defaults, &bytes);
	pthread_attr_destroy(&defaults);
	return bytes;
}

static bool has_own_stack(const pthread_attr_t *attributes)
{
	void *low;
	size_t bytes;

	pthread_attr_getstack(attributes, &low, &bytes);
	return (uintptr_t)low + bytes;
}

EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
			  void *argument)
{
	struct thread_store *store = prepare_thread(argument);
	pthread_attr_t roomier;

	if (!store)
		return NEXT(pthread_create)(id, attributes, routine, argument);
	store->task.routine.posix = routine;
	if (attributes)
		pthread_attr_getstacksize(attributes, &store->task.stack_bytes);
	else
		store->task.stack_bytes = default_stack_bytes();
	if (attributes && store->task.stack_bytes < SMALL_STACK_BYTES &&
	    !has_own_stack(attributes)) {
		/* The copy shares what the original points to, and so is not destroyed. */
		memcpy(&roomier, attributes, sizeof(roomier));
		store->task.stack_bytes += STACK_HEADROOM_BYTES;
		pthread_attr_setstacksize(&roomier, store->task.stack_bytes);
		attributes = &roomier;
	}

	int failure = NEXT(pthread_create)(id, attributes, start_posix_thread, store);

	if (failure)
		store->taken = false;
	return failure;
}

EXPORT int thrd_create(thrd_t *id, thrd_start_t routine, void *argument)
{
	struct thread_store *store = prepare_thread(argument);

	if (!store)
		return NEXT(thrd_create)(id, routine, argument);
	store->task.routine.c11 = routine;
	store->task.stack_bytes = default_stack_bytes();

	int result = NEXT(thrd_create)(id, start_c11_thread, store);

	if (result != thrd_success)
		store->taken = false;
	return result;
}
