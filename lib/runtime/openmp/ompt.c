/*
 * ompt.c: measures OpenMP on the runtimes that have the standard's interface for tools, such as
 * LLVM's libomp. The types and numbers are those of OpenMP 5.1, so that no header is needed.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "runtime/openmp/library.h"
#include "runtime/openmp/team.h"

typedef union {
	uint64_t value;
	void *pointer;
} ompt_data;

typedef void ompt_function(void);
typedef ompt_function *ompt_lookup(const char *name);

struct ompt_tool {
	int (*initialize)(ompt_lookup *lookup, int device, ompt_data *tool_data);
	void (*finalize)(ompt_data *tool_data);
	ompt_data tool_data;
};

EXPORT struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime);

enum {
	ON_PARALLEL_BEGIN = 3,
	ON_PARALLEL_END = 4,
	ON_TASK_CREATE = 5,
	ON_TASK_SCHEDULE = 6,
	ON_IMPLICIT_TASK = 7,
	ON_SYNC_REGION_WAIT = 16,
	ON_MUTEX_ACQUIRE = 26,
	ON_MUTEX_ACQUIRED = 27,
};
enum { SCOPE_BEGIN = 1 };
enum { TASK_IMPLICIT = 2, TASK_EXPLICIT = 4, PARALLEL_LEAGUE = 0x40000000 };
enum { TASK_COMPLETE = 1, TASK_YIELD, TASK_CANCEL, TASK_DETACH, TASK_SWITCH = 7 };
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP };
enum { MUTEX_CRITICAL = 5, MUTEX_ORDERED = 7 };

#define UNUSED __attribute__((unused))

static int (*get_task_info)(int level, int *flags, ompt_data **task, void *frame,
			    ompt_data **parallel, int *thread);

static uintptr_t take_announced_body(void)
{
	uintptr_t body = announced_body;

	announced_body = 0;
	return body;
}

static void parallel_begin(UNUSED ompt_data *task, UNUSED const void *frame, ompt_data *parallel,
			   unsigned threads, int flags, const void *return_address)
{
	uintptr_t body = take_announced_body();

	if (flags & PARALLEL_LEAGUE)
		parallel->pointer = NULL;
	else if (body)
		parallel->pointer = team_open(body, KEY_FUNCTION, threads);
	else
		parallel->pointer =
			team_open((uintptr_t)return_address, KEY_RETURN_ADDRESS, threads);
}

static void parallel_end(ompt_data *parallel, UNUSED ompt_data *task, UNUSED int flags,
			 UNUSED const void *return_address)
{
	team_close(parallel->pointer);
}

/* That of the thread's last region. Most regions reuse it. */
static __thread const ompt_data *last_parallel;

static void implicit_task(int endpoint, ompt_data *parallel, UNUSED ompt_data *task,
			  unsigned threads, unsigned index, int flags)
{
	if (endpoint != SCOPE_BEGIN || !(flags & TASK_IMPLICIT))
		return;
	last_parallel = parallel;
	team_join(parallel->pointer, index, threads, (uintptr_t)__builtin_dwarf_cfa());
}

static void sync_region_wait(int kind, int endpoint, UNUSED ompt_data *parallel,
			     UNUSED ompt_data *task, UNUSED const void *return_address)
{
	enum wait_reason reason = kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP
					  ? WAITS_FOR_TASKS
					  : WAITS_AT_BARRIER;

	if (endpoint == SCOPE_BEGIN)
		return wait_begin(reason);
	/* A worker that wakes needs two lines from its opener's cache, which can travel together.
	 */
	__builtin_prefetch(last_parallel);
	if (!team_leave_if_ended())
		wait_end(reason);
}

static void mutex_acquire(int kind, UNUSED unsigned hint, UNUSED unsigned implementation,
			  UNUSED uint64_t id, UNUSED const void *return_address)
{
	if (kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED)
		wait_begin(WAITS_FOR_LOCK);
}

static void mutex_acquired(int kind, UNUSED uint64_t id, UNUSED const void *return_address)
{
	if (kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED)
		wait_end(WAITS_FOR_LOCK);
}

/*
 * A tool has 64 bits in each task. They hold the number of its origin, a bit that is set once it
 * has started, and the low bits of its submission's ticks. An origin is a construct's address, and
 * above that the submitting thread's part of a trace token.
 */
enum { ORIGINS = 1 << 16, ORIGIN_SHIFT = 48, TICK_BITS = 47, ADDRESS_BITS = 48 };
#define HAS_STARTED (UINT64_C(1) << TICK_BITS)
#define LOW_BITS(value, bits) ((value) & ((UINT64_C(1) << (bits)) - 1))
#define SERIAL_BITS (UINT64_C(0x7fff) << ADDRESS_BITS)
#define IS_BODY (UINT64_C(1) << 63)

static _Atomic uint64_t origins[ORIGINS];

/* Numbers start near 1, to touch few pages. 0 if all are taken. */
static uint64_t number_origin(uint64_t origin)
{
	for (uint32_t i = 1 + hash_word(origin, 10); i < ORIGINS; i++) {
		uint64_t found = atomic_load_explicit(&origins[i], memory_order_relaxed);

		if (found == origin ||
		    (!found && (atomic_compare_exchange_strong(&origins[i], &found, origin) ||
				found == origin)))
			return i;
	}
	return 0;
}

static uint64_t origin_of(const ompt_data *task)
{
	return atomic_load_explicit(&origins[task->value >> ORIGIN_SHIFT], memory_order_relaxed);
}

static __thread struct {
	uint64_t origin;
	const ompt_data *creator; /* NULL once it has ended */
} last_announced;

/*
 * Only a task loop's first task is announced. The runtime creates the others right after it, or
 * from tasks of its own that count as the loop's.
 */
static uint64_t origin_of_new_task(const ompt_data *creator, const void *return_address)
{
	uintptr_t body = take_announced_body();
	ompt_data *running = NULL;

	if (likely(body)) {
		last_announced.creator = creator;
		return last_announced.origin = body | IS_BODY;
	}
	get_task_info(0, NULL, &running, NULL, NULL, NULL);
	if (running && running == last_announced.creator)
		return last_announced.origin;
	return running && origin_of(running) ? origin_of(running) & ~SERIAL_BITS
					     : (uintptr_t)return_address;
}

static void task_create(ompt_data *creator, UNUSED const void *frame, ompt_data *task, int flags,
			UNUSED int has_dependences, const void *return_address)
{
	struct rt_thread *thread = flags & TASK_EXPLICIT ? spans_begin_change() : NULL;

	if (!thread)
		return;

	struct submission submission = task_submit(thread);
	uint64_t origin = origin_of_new_task(creator, return_address) |
			  (submission.trace_token << ADDRESS_BITS & SERIAL_BITS);

	task->value = number_origin(origin) << ORIGIN_SHIFT | LOW_BITS(submission.ticks, TICK_BITS);
	spans_release();
}

static struct submission submission_of(const struct rt_thread *thread, const ompt_data *task,
				       uint64_t now_ticks)
{
	/* Another core's clock may be a little ahead. */
	uint64_t later = now_ticks + (1 << 20);
	uint64_t ticks = later - LOW_BITS(later - task->value, TICK_BITS);
	uint64_t serial = (origin_of(task) & SERIAL_BITS) >> ADDRESS_BITS;

	return (struct submission){
		ticks, trace_is_on(thread) ? ticks << TRACE_TOKEN_THREAD_BITS | serial : 0};
}

/* An untied task runs in parts, perhaps on several threads. Only the first is counted. */
static void run(struct rt_thread *thread, ompt_data *task, const ompt_data *suspended)
{
	struct shm_call *node = next_node(
		thread, LOW_BITS(origin_of(task), ADDRESS_BITS),
		CALL_TAG(CALL_TASK, origin_of(task) & IS_BODY ? KEY_FUNCTION : KEY_RETURN_ADDRESS),
		0);
	struct moment now = calls_now(thread);

	if (!node)
		return;
	if (!(task->value & HAS_STARTED))
		task_start(thread, node, submission_of(thread, task, now.ticks), now);
	else
		spans_open(thread, node, false, now);
	spans.top->owner = suspended;
	task->value |= HAS_STARTED;
}

/* Only the spans of these tasks have an owner: the task that was suspended to run them. */
static struct span *innermost_task(void)
{
	for (struct span *span = spans.top; span != spans.bottom; span--)
		if (!span->function && span->owner)
			return span;
	return NULL;
}

static void task_schedule(ompt_data *prior, int status, ompt_data *next)
{
	bool ends = status == TASK_COMPLETE || status == TASK_CANCEL || status == TASK_DETACH;
	struct rt_thread *thread =
		ends || status == TASK_SWITCH || status == TASK_YIELD ? spans_begin_change() : NULL;

	if (!thread)
		return;

	struct span *span = origin_of(prior) ? innermost_task() : NULL;

	if (ends && prior == last_announced.creator)
		last_announced.creator = NULL;
	if (span && (ends || span->owner == next))
		task_stop(thread, span);
	else if (!ends && next && origin_of(next))
		run(thread, next, prior);
	spans_release();
}

static int initialize(ompt_lookup *lookup, UNUSED int device, UNUSED ompt_data *tool_data)
{
	int (*set)(int, ompt_function *) =
		(int (*)(int, ompt_function *))lookup("ompt_set_callback");

	get_task_info = (__typeof__(get_task_info))lookup("ompt_get_task_info");
	set(ON_PARALLEL_BEGIN, (ompt_function *)parallel_begin);
	set(ON_PARALLEL_END, (ompt_function *)parallel_end);
	set(ON_IMPLICIT_TASK, (ompt_function *)implicit_task);
	set(ON_SYNC_REGION_WAIT, (ompt_function *)sync_region_wait);
	set(ON_MUTEX_ACQUIRE, (ompt_function *)mutex_acquire);
	set(ON_MUTEX_ACQUIRED, (ompt_function *)mutex_acquired);
	set(ON_TASK_CREATE, (ompt_function *)task_create);
	set(ON_TASK_SCHEDULE, (ompt_function *)task_schedule);
	return 1;
}

static void finalize(UNUSED ompt_data *tool_data)
{
}

/* A runtime serves one tool, so a tool that the user chose goes first. */
struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
	static struct ompt_tool ours = {initialize, finalize};
	__typeof__(ompt_start_tool) *next = dlsym(RTLD_NEXT, "ompt_start_tool");
	struct ompt_tool *other = next ? next(version, runtime) : NULL;
	const char *libraries = getenv("OMP_TOOL_LIBRARIES");
	const struct rt_thread *thread = rt_thread();

	if (!other && !(libraries && *libraries))
		return &ours;
	if (thread)
		calls_mismatch(thread, MISMATCH_OTHER_OPENMP_TOOL);
	return other;
}
