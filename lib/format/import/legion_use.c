#include "format/import/legion_use.h"

#include "base/heap.h"
#include "model/timeline/time_order.h"

/* The start or the end of something. */
struct edge {
	int64_t time_ns;
	uint64_t what;
};

static int64_t ns_within(struct time_range window, int64_t start_ns, int64_t end_ns)
{
	return MAX(MIN(end_ns, window.to_ns) - MAX(start_ns, window.from_ns), 0);
}

static void add_own_time(struct processor *processor, enum legion_work work, int64_t ns)
{
	if (work == WORK_WAIT)
		processor->wait_ns += ns;
	else if (work == WORK_MAPPER_CALL)
		processor->mapper_ns += ns;
	else if (work <= WORK_APPLICATION_CALL)
		processor->application_ns += ns;
	else if (work <= WORK_PROFILER)
		processor->runtime_ns += ns;
}

static void add_running_times(struct processor *processors, const struct intervals *intervals,
			      const enum legion_work *works, struct time_range window)
{
	vec_each(interval, intervals) {
		struct processor *processor = &processors[interval->thread];
		enum legion_work work = works[interval->frame];

		processor->waits += work == WORK_WAIT && time_range_has(window, interval->start_ns);
		add_own_time(processor, work,
			     ns_within(window, interval->start_ns, interval->end_ns));
		if (interval->outer == NONE)
			continue;

		const struct interval *outer = &intervals->at[interval->outer];

		add_own_time(&processors[outer->thread], works[outer->frame],
			     -ns_within(window, interval->start_ns,
					MIN(interval->end_ns, outer->end_ns)));
	}
}

/* A processor is busy while more of its tasks have begun than wait. */
struct occupancy {
	struct processor *processor;
	int64_t running, since_ns;
	struct heap ends; /* of what has begun; the order is 1 for a wait */
};

static void change_at(struct occupancy *occupancy, int64_t time_ns, int change,
		      struct time_range window)
{
	if (occupancy->running > 0)
		occupancy->processor->busy_ns += ns_within(window, occupancy->since_ns, time_ns);
	occupancy->running += change;
	occupancy->since_ns = time_ns;
}

static void end_until(struct occupancy *occupancy, int64_t time_ns, struct time_range window)
{
	for (struct heap *ends = &occupancy->ends; ends->count && ends->at->key <= time_ns;
	     heap_pop(ends))
		change_at(occupancy, ends->at->key, ends->at->order ? 1 : -1, window);
}

void legion_add_utilisation(struct process *process, const struct intervals *intervals,
			    const enum legion_work *works, struct time_range window)
{
	size_t count = process->processors.count;
	struct occupancy *occupancies = xcalloc(count, sizeof(*occupancies));

	for (size_t i = 0; i < count; i++)
		occupancies[i].processor = &process->processors.at[i];
	vec_each(interval, intervals) {
		struct occupancy *occupancy = &occupancies[interval->thread];
		enum legion_work work = works[interval->frame];

		/* A call lies within a task that is counted already. */
		if (work == WORK_APPLICATION_CALL || work == WORK_RUNTIME_CALL ||
		    work == WORK_MAPPER_CALL || work == WORK_MESSAGE)
			continue;
		end_until(occupancy, interval->start_ns, window);
		change_at(occupancy, interval->start_ns, work == WORK_WAIT ? -1 : 1, window);
		heap_push(&occupancy->ends,
			  (struct heap_entry){interval->end_ns, work == WORK_WAIT});
	}
	for (size_t i = 0; i < count; i++) {
		end_until(&occupancies[i], INT64_MAX, window);
		vec_release(&occupancies[i].ends);
	}
	add_running_times(process->processors.at, intervals, works, window);
	free(occupancies);
}

struct level {
	uint64_t bytes;
	double byte_ns;
};

void legion_add_memories(struct process *process, const struct legion_names *names,
			 const struct legion_allocation *allocations, size_t count,
			 struct time_range window)
{
	struct edge *edges = xrealloc(NULL, 2 * count, sizeof(*edges));
	struct level *levels = xcalloc(count, sizeof(*levels));
	struct idmap ids = {0};
	struct strbuf name = {0};

	/* At equal times, frees go first. */
	for (size_t i = 0; i < count; i++) {
		edges[i] = (struct edge){allocations[i].end_ns, 2 * i};
		edges[count + i] = (struct edge){allocations[i].start_ns, 2 * i + 1};
		process->head.wall_ns = MAX(process->head.wall_ns, allocations[i].end_ns);
	}
	edges = time_sorted(edges, 2 * count, sizeof(*edges));
	for (const struct edge *edge = edges; edge < edges + 2 * count; edge++) {
		const struct legion_allocation *allocation = &allocations[edge->what / 2];
		uint32_t id = idmap_intern(&ids, allocation->memory, process->memories.count);
		int64_t life_ns = ns_within(window, allocation->start_ns, allocation->end_ns);
		struct memory *memory;

		if (id == process->memories.count) {
			name.length = 0;
			legion_name_memory(names, allocation->memory, MAX(process->head.rank, 0),
					   &name);
			*vec_add(&process->memories) = (struct memory){
				.name = arena_string(&process->arena, strbuf_text(&name)),
				.capacity_bytes = legion_memory_capacity(names, allocation->memory),
			};
		}
		memory = &process->memories.at[id];
		if (life_ns)
			levels[id].bytes += edge->what % 2 ? allocation->bytes : -allocation->bytes;
		if (levels[id].bytes > memory->peak_bytes) {
			memory->peak_bytes = levels[id].bytes;
			memory->peak_at_ns = MAX(edge->time_ns, window.from_ns);
		}
		if (edge->what % 2) {
			memory->allocations += time_range_has(window, allocation->start_ns);
			levels[id].byte_ns += (double)allocation->bytes * (double)life_ns;
		}
	}

	int64_t window_ns = MAX(ns_within(window, 0, process->head.wall_ns), 1);

	for (size_t id = 0; id < process->memories.count; id++)
		process->memories.at[id].mean_bytes =
			(uint64_t)(levels[id].byte_ns / (double)window_ns);
	free(levels);
	idmap_release(&ids);
	strbuf_release(&name);
	free(edges);
}
