#include "format/import/costs.h"

static uint32_t id_of(struct cost_index *costs, const struct process *process, uint32_t thread,
		      uint32_t metric, uint32_t path)
{
	if (path >= costs->first_of_path.count)
		vec_resize(&costs->first_of_path, 2 * (size_t)path + 1);
	uint32_t *first = &costs->first_of_path.at[path];

	if (!*first)
		return (*first = process->costs.count + 1) - 1;
	const struct cost *cost = &process->costs.at[*first - 1];

	if (cost->thread == thread && cost->metric == metric)
		return *first - 1;
	uint32_t series =
		idmap_intern(&costs->series_ids, id_pair(thread, metric), costs->series_ids.count);

	return idmap_intern(&costs->cost_ids, id_pair(series, path), process->costs.count);
}

struct cost *cost_index_get(struct cost_index *costs, struct process *process, uint32_t thread,
			    uint32_t metric, uint32_t path)
{
	uint32_t id = id_of(costs, process, thread, metric, path);

	if (id == process->costs.count)
		*vec_add(&process->costs) =
			(struct cost){.thread = thread, .metric = metric, .path = path};
	return &process->costs.at[id];
}

void cost_index_release(struct cost_index *costs)
{
	vec_release(&costs->first_of_path);
	idmap_release(&costs->series_ids);
	idmap_release(&costs->cost_ids);
}
