/* legion_use.h: how busy a Legion node's processors were, and how full its memories. */
#pragma once

#include "format/import/intervals.h"
#include "format/import/legion_names.h"
#include "format/importer.h"

struct legion_allocation {
	uint64_t memory, bytes;
	int64_t start_ns, end_ns;
};

/* Fills the processor records, one for each of the first threads. Frame i does works[i]. */
void legion_add_utilisation(struct process *process, const struct intervals *intervals,
			    const enum legion_work *works, struct time_range window);
void legion_add_memories(struct process *process, const struct legion_names *names,
			 const struct legion_allocation *allocations, size_t count,
			 struct time_range window);
