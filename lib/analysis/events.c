#include "analysis/events.h"

bool *nodes_in_region(const struct run *run)
{
	const struct catalog *catalog = run->catalog;
	bool *inside =
		run->selection.region ? xcalloc(catalog->nodes.count, sizeof(*inside)) : NULL;

	for (uint32_t node = 0; inside && node < catalog->nodes.count; node++) {
		uint32_t parent = catalog->nodes.at[node].parent;

		inside[node] =
			(parent != NONE && inside[parent]) ||
			function_is_region(node_function(catalog, node), run->selection.region);
	}
	return inside;
}

uint32_t working_function(const struct catalog *catalog, uint32_t node)
{
	const struct node *nodes = catalog->nodes.at;

	while (nodes[node].parent != NONE && nodes[nodes[node].parent].in_mpi)
		node = nodes[node].parent;
	return nodes[node].owner != NONE ? nodes[node].owner : node_place(catalog, node)->function;
}

static void add_note(void *table, const char *sentence)
{
	table_note(table, "%s", sentence);
}

void note_timeline_weaknesses(const struct run *run, struct table *table)
{
	timeline_weaknesses(run, add_note, table);
}
