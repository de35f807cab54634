#include "format/import/costs.h"

struct cost *cost_index_get(struct cost_index *costs, struct process *process, uint32_t thread,
			    uint32_t metric, uint32_t path)
{
	uint32_t series =
		idmap_intern(&costs->series_ids, id_pair(thread, metric), costs->series_ids.count);
	uint32_t id = idmap_intern(&costs->cost_ids, id_pair(series, path), process->costs.count);

	if (id == process->costs.count)
		*vec_add(&process->costs) =
			(struct cost){.thread = thread, .metric = metric, .path = path};
	return &process->costs.at[id];
}

void cost_index_release(struct cost_index *costs)
{
	idmap_release(&costs->series_ids);
	idmap_release(&costs->cost_ids);
}
