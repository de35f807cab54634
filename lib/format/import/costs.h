/* costs.h: finds the cost record that an importer should add to. */
#pragma once

#include "model/process.h"

/* All zeros is a fresh one. */
struct cost_index {
	VEC(uint32_t) first_of_path; /* its cost's index + 1; most paths have no other */
	struct idmap series_ids, cost_ids;
};

/* The process's cost of that thread, metric and path (not NONE), added if new. Valid until the next
 * call. */
struct cost *cost_index_get(struct cost_index *costs, struct process *process, uint32_t thread,
			    uint32_t metric, uint32_t path);
void cost_index_release(struct cost_index *costs);
