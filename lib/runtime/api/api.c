/* api.c: the functions behind hpcprof.h. A name is known by a 64-bit hash of its text. */
#include "runtime/api/api.h"

#include "runtime/api/tasks.h"

/* What struct hpcprof_task holds. */
struct task {
	uint64_t key;
	struct submission submission;
	shm_offset name;
	uint32_t process; /* see `this_process` */
} __attribute__((may_alias));

_Static_assert(sizeof(struct task) == sizeof(struct hpcprof_task), "a task fills its handle");

/* Tells a task whose name is in this process's memory from one that came by fork or message. */
static uint32_t this_process;

ALWAYS_INLINE uint64_t mix(uint64_t a, uint64_t b)
{
	unsigned __int128 product =
		(unsigned __int128)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd1b54a32d192ed03);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

ALWAYS_INLINE uint64_t load(const char *text, size_t bytes)
{
	uint64_t word = 0;

	memcpy(&word, text, bytes);
	return word;
}

/* The last load overlaps the one before it, so that none reads past the end. */
ALWAYS_INLINE uint64_t hash_name(const char *name, size_t length)
{
	uint64_t hash = length;

	if (length >= 8) {
		for (size_t i = 0; i + 8 < length; i += 8)
			hash = mix(hash, load(name + i, 8));
		return mix(hash, load(name + length - 8, 8));
	}
	if (length >= 4)
		return mix(hash, load(name, 4) << 32 | load(name + length - 4, 4));
	if (length)
		return mix(hash, load(name, 1) << 16 | load(name + length / 2, 1) << 8 |
					 load(name + length - 1, 1));
	return 0;
}

/* The thread's copy of a name, or 0 if memory is full. */
static shm_offset keep_name(struct rt_thread *thread, uint64_t key, const char *name, size_t length)
{
	struct shm_call *note = calls_note(thread, key, CALL_REGION);

	if (!note)
		return 0;
	if (likely(note->detail))
		return note->detail;
	if (length > NAME_LIMIT_BYTES)
		length = NAME_LIMIT_BYTES;

	char *copy = hpcprof_rt_alloc(thread, length + 1);

	if (!copy)
		return 0;
	if (length)
		memcpy(copy, name, length);
	return note->detail = rt_offset(thread, copy);
}

static uint64_t region_begin(const char *name, size_t length)
{
	uint64_t key = hash_name(name, length);
	struct rt_thread *thread = spans_begin_change();

	if (!thread)
		return key;

	struct shm_call *node = calls_known(thread, key, CALL_REGION);

	if (unlikely(!node))
		node = calls_step(thread, thread->current, key, CALL_REGION,
				  keep_name(thread, key, name, length));
	if (node)
		spans_open(thread, node, true, calls_now(thread));
	spans_release();
	return key;
}

static __attribute__((noinline)) void note_stray_region(struct rt_thread *thread, uint64_t key,
							const char *name, size_t length)
{
	struct shm_calls *part = calls_part(thread);

	calls_mismatch(thread, MISMATCH_REGION_END);
	if (part && name && !part->stray_region)
		part->stray_region = keep_name(thread, key, name, length);
}

/* The name may be NULL. */
ALWAYS_INLINE void end_region(uint64_t key, const char *name, size_t length)
{
	struct rt_thread *thread = spans_begin_change();

	if (!thread)
		return;

	struct span *span = spans_find(thread, key, CALL_REGION);

	if (likely(span))
		spans_close(thread, span, calls_now(thread));
	else
		note_stray_region(thread, key, name, length);
	spans_release();
}

static void region_end(const char *name, size_t length)
{
	end_region(hash_name(name, length), name, length);
}

static void region_close(uint64_t key)
{
	end_region(key, NULL, 0);
}

static void submit(struct hpcprof_task *handle, const char *kind, size_t length)
{
	struct task *task = (struct task *)handle;
	struct rt_thread *thread = spans_begin_change();

	*task = (struct task){hash_name(kind, length)};
	if (!thread)
		return;
	task->name = keep_name(thread, task->key, kind, length);
	task->process = this_process;
	task->submission = task_submit(thread);
	spans_release();
}

static bool is_foreign(const struct task *task)
{
	return unlikely(task->process != this_process);
}

/* Foreign tasks share the key of the empty name, as their own names are out of reach. */
static uint64_t key_of(const struct task *task)
{
	return is_foreign(task) ? 0 : task->key;
}

static void start(const struct hpcprof_task *handle)
{
	const struct task *task = (const struct task *)handle;
	struct rt_thread *thread = spans_begin_change();

	if (!thread)
		return;

	struct shm_call *node =
		next_node(thread, key_of(task), CALL_TASK, is_foreign(task) ? 0 : task->name);

	if (node)
		task_start(thread, node,
			   is_foreign(task) ? (struct submission){0} : task->submission,
			   calls_now(thread));
	spans_release();
}

static void stop(const struct hpcprof_task *handle)
{
	struct rt_thread *thread = spans_begin_change();

	if (!thread)
		return;

	struct span *span = spans_find(thread, key_of((const struct task *)handle), CALL_TASK);

	if (likely(span))
		task_stop(thread, span);
	else
		calls_mismatch(thread, MISMATCH_TASK_STOP);
	spans_release();
}

static void begin_waiting(void)
{
	wait_begin(WAITS_FOR_TASKS);
}

static void end_waiting(void)
{
	if (!wait_end(WAITS_FOR_TASKS))
		calls_mismatch(&hpcprof_rt_thread, MISMATCH_WAIT_END);
}

static void set_enabled(int enabled)
{
	hpcprof_rt_set_paused(!enabled);
}

static uint32_t new_process_id(void)
{
	return (uint32_t)clock_ticks() | 1;
}

void api_answer(const struct hpcprof_runtime **table)
{
	static const struct hpcprof_runtime functions = {
		region_begin, region_end,    region_close, submit,      start,
		stop,         begin_waiting, end_waiting,  set_enabled,
	};

	__sync_bool_compare_and_swap(&this_process, 0, new_process_id());
	*table = &functions;
}

static void forked(void)
{
	this_process = new_process_id();
}

__attribute__((constructor)) static void register_hooks(void)
{
	static struct rt_hooks hooks = {.forked = forked};

	hpcprof_rt_register(&hooks);
}
