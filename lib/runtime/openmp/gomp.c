/*
 * gomp.c: measures OpenMP on GCC's libgomp, which has no interface for tools.
 *
 * The body of each region and task is run through a function of ours, whose data leads to the
 * program's. libgomp itself uses the first words of that data, so ours starts with a copy of them.
 */
#include <string.h>

#include "runtime/openmp/library.h"
#include "runtime/openmp/team.h"

/* The copy whose region or task this thread is running. */
static __thread const struct openmp_library *running;

ALWAYS_INLINE const struct openmp_library *gomp_for_body(gomp_body *body)
{
	const struct openmp_library *gomp = openmp_library(FOR_GCC, (void *)body);

	if (unlikely(gomp->has_ompt))
		announced_body = (uintptr_t)body;
	return gomp;
}

ALWAYS_INLINE const struct openmp_library *gomp_for_caller(void)
{
	return running ? running : openmp_library(FOR_GCC, __builtin_return_address(0));
}

struct region {
	void *reductions; /* where GOMP_parallel_reductions() looks for them */
	gomp_body *body;
	void *data;
	const struct openmp_library *gomp;
	struct team *team;
};

static void run_region(void *data)
{
	const struct region *region = data;
	const struct openmp_library *outer = running;
	int index = region->gomp->omp_get_thread_num();

	running = region->gomp;
	team_join(region->team, index, index ? 0 : running->omp_get_num_threads(),
		  (uintptr_t)__builtin_dwarf_cfa());
	region->body(region->data);
	running = outer;
	if (region->team)
		wait_begin(WAITS_AT_BARRIER);
}

ALWAYS_INLINE struct region open_region(const struct openmp_library *gomp, gomp_body *body,
					void *data, unsigned threads)
{
	uint32_t size = threads ? threads : (uint32_t)gomp->omp_get_max_threads();

	return (struct region){NULL, body, data, gomp,
			       team_open((uintptr_t)body, KEY_FUNCTION, size)};
}

#define PARALLEL(name, parameters, arguments) \
	void name(gomp_body *body, void *data, unsigned threads, UNWRAP parameters) \
	{ \
		const struct openmp_library *gomp = gomp_for_body(body); \
\
		if (gomp->has_ompt) \
			return gomp->name(body, data, threads, UNWRAP arguments); \
\
		struct region region = open_region(gomp, body, data, threads); \
\
		gomp->name(run_region, &region, threads, UNWRAP arguments); \
		team_close(region.team); \
	}

#define WAIT_VOID(name, reason, parameters, arguments) \
	void name parameters \
	{ \
		const struct openmp_library *gomp = gomp_for_caller(); \
\
		if (gomp->has_ompt) \
			return gomp->name arguments; \
		wait_begin(reason); \
		gomp->name arguments; \
		wait_end(reason); \
	}
#define WAIT(name, reason) WAIT_VOID(name, reason, (void), ())
#define OTHER(...)
#include "runtime/openmp/gomp.def"

#define BARRIER_WITH_RESULT(type, name) \
	type name(void) \
	{ \
		const struct openmp_library *gomp = gomp_for_caller(); \
\
		if (gomp->has_ompt) \
			return gomp->name(); \
		wait_begin(WAITS_AT_BARRIER); \
\
		type result = gomp->name(); \
\
		wait_end(WAITS_AT_BARRIER); \
		return result; \
	}

/* clang-format off */
BARRIER_WITH_RESULT(bool, GOMP_barrier_cancel)
BARRIER_WITH_RESULT(bool, GOMP_loop_end_cancel)
BARRIER_WITH_RESULT(bool, GOMP_sections_end_cancel)
BARRIER_WITH_RESULT(void *, GOMP_single_copy_start)
WAIT_VOID(GOMP_critical_name_start, WAITS_FOR_LOCK, (void **lock), (lock))
WAIT_VOID(GOMP_taskwait_depend, WAITS_FOR_TASKS, (void **depend), (depend))
/* clang-format on */

unsigned GOMP_parallel_reductions(gomp_body *body, void *data, unsigned threads, unsigned flags)
{
	const struct openmp_library *gomp = gomp_for_body(body);

	if (gomp->has_ompt)
		return gomp->GOMP_parallel_reductions(body, data, threads, flags);

	struct region region = open_region(gomp, body, data, threads);

	region.reductions = *(void **)data;
	threads = gomp->GOMP_parallel_reductions(run_region, &region, threads, flags);
	team_close(region.team);
	return threads;
}

/* Stands in front of a task's own data. */
struct task {
	/* A detached task's event; or a loop's bounds, and then its reductions. */
	uintptr_t words[3];
	gomp_body *body;
	const struct openmp_library *gomp;
	struct submission submission;
	uint32_t data_offset;
	uint32_t words_set; /* how many of them libgomp sets for the body to read */
};

/* A task whose data the program copies by a function of its own, until that has been done. */
struct task_source {
	struct task task;
	gomp_copy *copy;
	void *data;
};

enum { TASK_FLAG_NOGROUP = 1 << 11, TASK_FLAG_DETACH = 1 << 13 };

static void copy_task(void *to, void *from)
{
	struct task_source *source = from;

	*(struct task *)to = source->task;
	source->copy((char *)to + source->task.data_offset, source->data);
}

static void run_task(void *block)
{
	const struct task *task = block;
	const uint32_t tag = CALL_TAG(CALL_TASK, KEY_FUNCTION);
	uintptr_t *data = (uintptr_t *)((char *)block + task->data_offset);
	const struct openmp_library *outer = running;
	struct rt_thread *thread = spans_begin_change();

	if (thread) {
		struct shm_call *node = next_node(thread, (uintptr_t)task->body, tag, 0);

		if (node)
			task_start(thread, node, task->submission, calls_now(thread));
		spans_release();
	}
	for (uint32_t i = 0; i < task->words_set; i++)
		data[i] = task->words[i];
	running = task->gomp;
	task->body(data);
	running = outer;
	if ((thread = spans_begin_change())) {
		struct span *span = spans_find(thread, (uintptr_t)task->body, tag);

		if (span)
			task_stop(thread, span);
		spans_release();
	}
}

/* What libgomp is given in place of the program's data. */
struct handed_task {
	void *data;
	gomp_copy *copy;
	long size, alignment;
};

ALWAYS_INLINE size_t room_for_task(gomp_copy *copy, long size, long alignment)
{
	return sizeof(struct task_source) + (copy ? 0 : size) + 2 * alignment;
}

/* No copying function is added where there was none: a loop would then stack up all its tasks. */
ALWAYS_INLINE struct handed_task hand_over(char *room, struct task task, void *data,
					   gomp_copy *copy, long size, long alignment)
{
	struct rt_thread *thread = spans_begin_change();

	if (thread) {
		task.submission = task_submit(thread);
		spans_release();
	}
	if (alignment < (long)_Alignof(struct task))
		alignment = _Alignof(struct task);
	task.data_offset = (sizeof(task) + alignment - 1) & -alignment;
	if (task.words_set && size >= (long)sizeof(task.words))
		memcpy(task.words, data, sizeof(task.words));
	room += -(uintptr_t)room & (alignment - 1);
	if (copy) {
		*(struct task_source *)room = (struct task_source){task, copy, data};
	} else {
		*(struct task *)room = task;
		if (data)
			memcpy(room + task.data_offset, data, size);
	}
	return (struct handed_task){room, copy ? copy_task : NULL, task.data_offset + size,
				    alignment};
}

void GOMP_task(gomp_body *body, void *data, gomp_copy *copy, long size, long alignment,
	       bool may_defer, unsigned flags, void **depend, int priority, void *detach)
{
	struct task task = {.body = body,
			    .gomp = gomp_for_body(body),
			    .words_set = flags & TASK_FLAG_DETACH && data};

	if (task.gomp->has_ompt)
		return task.gomp->GOMP_task(body, data, copy, size, alignment, may_defer, flags,
					    depend, priority, detach);

	struct handed_task handed =
		hand_over(__builtin_alloca(room_for_task(copy, size, alignment)), task, data, copy,
			  size, alignment);

	task.gomp->GOMP_task(run_task, handed.data, handed.copy, handed.size, handed.alignment,
			     may_defer, flags, depend, priority, detach);
}

/* Unless told otherwise, the loop waits for its tasks before it returns. */
#define TASK_LOOP(name) \
	void name(gomp_body *body, void *data, gomp_copy *copy, long size, long alignment, \
		  unsigned flags, unsigned long tasks, int priority, long start, long end, \
		  long step) \
	{ \
		struct task task = {.body = body, .gomp = gomp_for_body(body), .words_set = 2}; \
\
		if (task.gomp->has_ompt) \
			return task.gomp->name(body, data, copy, size, alignment, flags, tasks, \
					       priority, start, end, step); \
\
		struct handed_task handed = \
			hand_over(__builtin_alloca(room_for_task(copy, size, alignment)), task, \
				  data, copy, size, alignment); \
\
		if (!(flags & TASK_FLAG_NOGROUP)) \
			wait_begin(WAITS_FOR_TASKS); \
		task.gomp->name(run_task, handed.data, handed.copy, handed.size, handed.alignment, \
				flags, tasks, priority, start, end, step); \
		if (!(flags & TASK_FLAG_NOGROUP)) \
			wait_end(WAITS_FOR_TASKS); \
	}

TASK_LOOP(GOMP_taskloop)
TASK_LOOP(GOMP_taskloop_ull)
