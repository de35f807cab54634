/* compact.h: shrinks a linked process, as a run may hold many thousands of them. */
#pragma once

#include "model/process.h"

struct cost_list {
	struct cost *at;
	size_t count, capacity;
};

/* Copies the costs to packed_costs, where they take about a quarter of the room. */
void process_pack_costs(struct process *process);
/* Sets the list to those of one thread, or to all if `thread` is NONE. */
void process_unpack_costs(const struct process *process, uint32_t thread, struct cost_list *costs);

/* Frees the records that no view of totals reads. */
void process_keep_outline(struct process *process);

/* Frees spare room, and moves the strings to a table that outlives the process. */
void process_compact(struct process *process, struct strtab *strings);
