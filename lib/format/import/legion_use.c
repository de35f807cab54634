#include "format/import/legion_use.h"

#include "model/timeline/time_order.h"

/* The start or the end of something. */
struct edge {
	int64_t time_ns;
	uint64_t what;
};

static void add_running_times(struct process *process, const enum legion_work *works)
{
	vec_each(cost, &process->costs) {
		struct processor *processor = &process->processors.at[cost->thread];
		enum legion_work work = works[process->paths.at[cost->path].frame];

		if (work == WORK_WAIT) {
			processor->waits += cost->count;
			processor->wait_ns += cost->self;
		} else if (work == WORK_MAPPER_CALL) {
			processor->mapper_ns += cost->self;
		} else if (work <= WORK_APPLICATION_CALL) {
			processor->application_ns += cost->self;
		} else if (work <= WORK_PROFILER) {
			processor->runtime_ns += cost->self;
		}
	}
}

void legion_add_utilisation(struct process *process, const struct intervals *intervals,
			    const enum legion_work *works)
{
	struct edge *edges = xrealloc(NULL, 2 * intervals->count, sizeof(*edges));
	struct state {
		int64_t running, since_ns;
	} *states = xcalloc(process->processors.count, sizeof(*states));
	size_t count = 0;

	vec_each(interval, intervals) {
		enum legion_work work = works[interval->frame];
		uint64_t starts = work != WORK_WAIT;

		/* A call lies within a task that is counted already. */
		if (work == WORK_APPLICATION_CALL || work == WORK_RUNTIME_CALL ||
		    work == WORK_MAPPER_CALL || work == WORK_MESSAGE)
			continue;
		edges[count++] =
			(struct edge){interval->start_ns, id_pair(interval->thread, starts)};
		edges[count++] =
			(struct edge){interval->end_ns, id_pair(interval->thread, !starts)};
	}
	edges = time_sorted(edges, count, sizeof(*edges));
	for (const struct edge *edge = edges; edge < edges + count; edge++) {
		struct state *state = &states[edge->what >> 32];

		if (state->running > 0)
			process->processors.at[edge->what >> 32].busy_ns +=
				edge->time_ns - state->since_ns;
		state->running += edge->what & 1 ? 1 : -1;
		state->since_ns = edge->time_ns;
	}
	add_running_times(process, works);
	free(states);
	free(edges);
}

struct level {
	uint64_t bytes;
	double byte_ns;
};

void legion_add_memories(struct process *process, const struct legion_names *names,
			 const struct legion_allocation *allocations, size_t count)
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
		int64_t life_ns = allocation->end_ns - allocation->start_ns;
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
			memory->peak_at_ns = edge->time_ns;
		}
		if (edge->what % 2) {
			memory->allocations++;
			levels[id].byte_ns += (double)allocation->bytes * (double)life_ns;
		}
	}
	for (size_t id = 0; id < process->memories.count; id++)
		process->memories.at[id].mean_bytes =
			(uint64_t)(levels[id].byte_ns / (double)MAX(process->head.wall_ns, 1));
	free(levels);
	idmap_release(&ids);
	strbuf_release(&name);
	free(edges);
}
