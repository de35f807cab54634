#include "model/regions.h"

#include "model/timeline.h"

static struct region *region_record(struct process *process, struct idmap *ids, uint32_t thread,
				    uint32_t path)
{
	uint32_t id = idmap_intern(ids, id_pair(thread, path), (uint32_t)process->regions.count);

	if (id == process->regions.count)
		*vec_add(&process->regions) = (struct region){thread, path};
	return &process->regions.at[id];
}

/* A cost is waiting if a wait is nearer to it than any task. */
static void add_to_regions_around(struct process *process, struct idmap *ids,
				  const struct cost *cost)
{
	bool is_in_task = false, is_wait = false, is_mpi = false;

	for (uint32_t path = cost->path; path != NONE; path = process->paths.at[path].parent) {
		enum frame_kind kind = process->frames.at[process->paths.at[path].frame].kind;

		is_wait |= kind == FRAME_WAIT && !is_in_task;
		is_in_task |= kind == FRAME_TASK;
		is_mpi |= kind == FRAME_MPI;
		if (kind != FRAME_REGION && kind != FRAME_PARALLEL)
			continue;

		struct region *region = region_record(process, ids, cost->thread, path);

		region->calls += path == cost->path ? cost->count : 0;
		add_ns(&region->total_ns, cost->self);
		add_ns(&region->wait_ns, is_wait ? cost->self : 0);
		add_ns(&region->mpi_ns, is_mpi ? cost->self : 0);
	}
}

void process_sum_regions(struct process *process)
{
	struct idmap ids = {0};
	bool has_regions = false;
	size_t kept = 0;

	vec_each(frame, &process->frames)
		has_regions |= frame->kind == FRAME_REGION || frame->kind == FRAME_PARALLEL;
	vec_each(region, &process->regions) {
		if (!region->team)
			continue;
		idmap_intern(&ids, id_pair(region->thread, region->path), (uint32_t)kept);
		process->regions.at[kept++] =
			(struct region){region->thread, region->path, .team = region->team};
	}
	process->regions.count = kept;
	vec_each(cost, &process->costs)
		if (has_regions && cost->metric != NONE &&
		    process->metrics.at[cost->metric].source == SOURCE_CALLS)
			add_to_regions_around(process, &ids, cost);
	idmap_release(&ids);
}
