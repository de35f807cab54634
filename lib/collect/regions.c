/* regions.c: the frames and records of regions, tasks and waits, whether named or OpenMP's. */
#include "collect/target.h"

struct regions {
	struct idmap frame_of_name; /* by the name's offset and the frame's kind */
	/* In this snapshot: the records by thread and path. */
	struct idmap task_ids, region_ids;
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

/* Sums stop short of overflow, whatever the program wrote into its memory. */
static void add_ns(int64_t *sum, int64_t ns)
{
	*sum = MIN(*sum + ns, INT64_C(1) << 60);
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

static struct region *region_record(struct target *target, uint32_t thread, uint32_t path)
{
	struct regions *regions = target->parts[SHM_TASKS];
	struct process *process = target->process;
	uint32_t id = idmap_intern(&regions->region_ids, id_pair(thread, path),
				   (uint32_t)process->regions.count);

	if (id == process->regions.count)
		*vec_add(&process->regions) = (struct region){thread, path};
	return &process->regions.at[id];
}

static void add_team_size(struct target *target, const struct shm_call *call,
			  const struct cost *cost)
{
	struct region *region = region_record(target, cost->thread, cost->path);
	uint64_t size = ((const struct shm_parallel_call *)(call + 1))->largest_team;

	region->team = MAX(region->team, size);
}

REGISTER(call_reader, region) = {CALL_REGION, 0, region_frame};
REGISTER(call_reader, parallel) = {CALL_PARALLEL, sizeof(struct shm_parallel_call), parallel_frame,
				   add_team_size};
REGISTER(call_reader, task) = {CALL_TASK, sizeof(struct shm_task_call), task_frame,
			       add_task_record};
REGISTER(call_reader, wait) = {CALL_WAIT, 0, wait_frame};

static enum frame_kind kind_of(const struct process *process, uint32_t path)
{
	return process->frames.at[process->paths.at[path].frame].kind;
}

/* Gives a cost to each region around it, and to the innermost task unless a wait lies between. */
static void spread_cost(struct target *target, const struct cost *cost, int64_t *inside_tasks_ns)
{
	struct regions *regions = target->parts[SHM_TASKS];
	struct process *process = target->process;
	bool has_owner = false, is_wait = false, is_mpi = false;

	for (uint32_t path = cost->path; path != NONE; path = process->paths.at[path].parent) {
		enum frame_kind kind = kind_of(process, path);
		uint32_t task = kind == FRAME_TASK
					? idmap_get(&regions->task_ids, id_pair(cost->thread, path))
					: NONE;

		if (task != NONE)
			add_ns(&inside_tasks_ns[task], cost->self);
		if (task != NONE && !has_owner)
			add_ns(&process->tasks.at[task].self_ns, cost->self);
		is_wait |= kind == FRAME_WAIT && !has_owner;
		is_mpi |= kind == FRAME_MPI;
		has_owner |= kind == FRAME_TASK || kind == FRAME_WAIT;
		if (kind != FRAME_REGION && kind != FRAME_PARALLEL)
			continue;

		struct region *region = region_record(target, cost->thread, path);

		region->calls += path == cost->path ? cost->count : 0;
		add_ns(&region->total_ns, cost->self);
		add_ns(&region->wait_ns, is_wait ? cost->self : 0);
		add_ns(&region->mpi_ns, is_mpi ? cost->self : 0);
	}
}

static bool has_regions_or_tasks(const struct process *process)
{
	vec_each(frame, &process->frames)
		if (frame->kind == FRAME_REGION || frame->kind == FRAME_PARALLEL)
			return true;
	return process->tasks.count;
}

static void snapshot(struct target *target)
{
	struct regions *regions = target->parts[SHM_TASKS];
	struct process *process = target->process;

	if (!has_regions_or_tasks(process))
		return;

	int64_t *inside_tasks_ns = xcalloc(process->tasks.count, sizeof(*inside_tasks_ns));

	vec_each(cost, &process->costs)
		if (process->metrics.at[cost->metric].source == SOURCE_CALLS)
			spread_cost(target, cost, inside_tasks_ns);
	/* A task that is still running has added nothing to its total yet. */
	for (size_t i = 0; i < process->tasks.count; i++)
		process->tasks.at[i].total_ns =
			MAX(process->tasks.at[i].total_ns, inside_tasks_ns[i]);
	free(inside_tasks_ns);
	idmap_release(&regions->task_ids);
	idmap_release(&regions->region_ids);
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
