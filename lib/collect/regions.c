/* regions.c: the frames and records of regions, tasks and waits, whether named or OpenMP's. */
#include "model/regions.h"
#include "collect/target.h"
#include "model/timeline.h"

struct regions {
	struct idmap frame_of_name; /* by the name's offset and the frame's kind */
	struct idmap task_ids; /* this snapshot's records, by thread and path */
};

static uint32_t named_frame(struct target *target, enum frame_kind kind, shm_offset name)
{
	struct regions *regions = target->parts[SHM_TASKS];
	uint32_t frame = idmap_get(&regions->frame_of_name, id_pair(kind, name));

	if (frame != NONE)
		return frame;

	const char *text = target_string(target, name);

	return idmap_intern(&regions->frame_of_name, id_pair(kind, name),
			    process_named_frame(target->process, kind, *text ? text : "[unnamed]"));
}

static uint32_t frame_of(struct target *target, enum frame_kind kind, const struct shm_call *call)
{
	enum call_key key = CALL_VARIANT(call->tag);
	struct frame frame = {kind, .flags = key == KEY_FUNCTION ? FRAME_ENTRY : 0};

	if (key == KEY_NAME_HASH)
		return named_frame(target, kind, call->detail);
	target_locate(target, call->module, call->key - (key == KEY_RETURN_ADDRESS), &frame);
	return frame.module == NONE ? named_frame(target, kind, 0)
				    : process_frame(target->process, &frame);
}

static uint32_t region_frame(struct target *target, const struct shm_call *call)
{
	return frame_of(target, FRAME_REGION, call);
}

static uint32_t parallel_frame(struct target *target, const struct shm_call *call)
{
	return frame_of(target, FRAME_PARALLEL, call);
}

static uint32_t task_frame(struct target *target, const struct shm_call *call)
{
	return frame_of(target, FRAME_TASK, call);
}

static uint32_t wait_frame(struct target *target, const struct shm_call *call)
{
	static const char *const names[WAIT_REASONS] = {[WAITS_FOR_TASKS] = "[task wait]",
							[WAITS_AT_BARRIER] = "[barrier]",
							[WAITS_FOR_LOCK] = "[lock]"};
	uint64_t reason = call->key;

	return reason < WAIT_REASONS
		       ? process_named_frame(target->process, FRAME_WAIT, names[reason])
		       : NONE;
}

static void add_task_record(struct target *target, const struct shm_call *call,
			    const struct cost *cost)
{
	struct regions *regions = target->parts[SHM_TASKS];
	struct shm_task_call totals = *(const struct shm_task_call *)(call + 1);
	struct process *process = target->process;
	uint32_t id = idmap_intern(&regions->task_ids, id_pair(cost->thread, cost->path),
				   (uint32_t)process->tasks.count);

	if (id == process->tasks.count)
		*vec_add(&process->tasks) = (struct task){cost->thread, cost->path};

	struct task *task = &process->tasks.at[id];
	int64_t min_ns = target_ns(target, ~totals.inverse_min_ticks);

	if (totals.inverse_min_ticks && (!task->max_ns || min_ns < task->min_ns))
		task->min_ns = min_ns;
	task->max_ns = MAX(task->max_ns, target_ns(target, totals.max_ticks));
	task->calls += cost->count;
	task->submitted += totals.submitted;
	add_ns(&task->total_ns, target_ns(target, totals.total_ticks));
	add_ns(&task->latency_ns, target_ns(target, totals.latency_ticks));
}

static void add_team_size(struct target *target, const struct shm_call *call,
			  const struct cost *cost)
{
	uint64_t size = ((const struct shm_parallel_call *)(call + 1))->largest_team;

	if (size)
		*vec_add(&target->process->regions) =
			(struct region){cost->thread, cost->path, .team = size};
}

REGISTER(call_reader, region) = {CALL_REGION, 0, region_frame};
REGISTER(call_reader, parallel) = {CALL_PARALLEL, sizeof(struct shm_parallel_call), parallel_frame,
				   add_team_size};
REGISTER(call_reader, task) = {CALL_TASK, sizeof(struct shm_task_call), task_frame,
			       add_task_record};
REGISTER(call_reader, wait) = {CALL_WAIT, 0, wait_frame};

/* A cost is inside each task around it, and the innermost one's own unless a wait lies between. */
static void add_to_tasks_around(struct target *target, const struct cost *cost, int64_t *inside_ns)
{
	struct regions *regions = target->parts[SHM_TASKS];
	struct process *process = target->process;
	bool has_owner = false;

	for (uint32_t path = cost->path; path != NONE; path = process->paths.at[path].parent) {
		enum frame_kind kind = process->frames.at[process->paths.at[path].frame].kind;
		uint32_t task = kind == FRAME_TASK
					? idmap_get(&regions->task_ids, id_pair(cost->thread, path))
					: NONE;

		if (task != NONE)
			add_ns(&inside_ns[task], cost->self);
		if (task != NONE && !has_owner)
			add_ns(&process->tasks.at[task].self_ns, cost->self);
		has_owner |= kind == FRAME_TASK || kind == FRAME_WAIT;
	}
}

static void snapshot(struct target *target)
{
	struct regions *regions = target->parts[SHM_TASKS];
	struct process *process = target->process;
	int64_t *inside_ns = xcalloc(process->tasks.count, sizeof(*inside_ns));

	process_sum_regions(process);
	vec_each(cost, &process->costs)
		if (process->tasks.count &&
		    process->metrics.at[cost->metric].source == SOURCE_CALLS)
			add_to_tasks_around(target, cost, inside_ns);
	/* A task that is still running has added nothing to its total yet. */
	for (size_t i = 0; i < process->tasks.count; i++)
		process->tasks.at[i].total_ns = MAX(process->tasks.at[i].total_ns, inside_ns[i]);
	free(inside_ns);
	idmap_release(&regions->task_ids);
}

static void attach(struct target *target)
{
	target->parts[SHM_TASKS] = xcalloc(1, sizeof(struct regions));
}

static void detach(struct target *target)
{
	struct regions *regions = target->parts[SHM_TASKS];

	idmap_release(&regions->frame_of_name);
	free(regions);
}

REGISTER(collect_part, regions) = {.attach = attach, .snapshot = snapshot, .detach = detach};
