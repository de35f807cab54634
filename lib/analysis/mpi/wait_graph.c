#include "analysis/mpi/wait_graph.h"

uint32_t wait_graph_node(struct wait_graph *graph)
{
	*vec_add(&graph->nodes) = (struct wait_node){{NONE, NONE}, {NONE, NONE}};
	return graph->nodes.count - 1;
}

void wait_graph_edge(struct wait_graph *graph, uint32_t waiter, uint32_t awaited)
{
	uint32_t *out = &graph->nodes.at[waiter].first_edge[FORWARD];
	uint32_t *in = &graph->nodes.at[awaited].first_edge[BACKWARD];

	*vec_add(&graph->edges) = (struct wait_edge){{awaited, waiter}, {*out, *in}};
	*out = *in = graph->edges.count - 1;
}

void wait_graph_release(struct wait_graph *graph)
{
	vec_release(&graph->nodes);
	vec_release(&graph->edges);
}

uint32_t wait_graph_neighbour(const struct wait_graph *graph, uint32_t node,
			      enum direction direction)
{
	uint32_t edge = graph->nodes.at[node].first_edge[direction];

	return edge == NONE ? NONE : graph->edges.at[edge].target[direction];
}

/* Breadth first, past no node that was reached before. Returns the first that led back, or NONE. */
static uint32_t search(struct wait_graph *graph, uint32_t start, enum direction direction,
		       struct node_list *reached)
{
	struct wait_node *nodes = graph->nodes.at;
	uint32_t closing = NONE;

	reached->count = 0;
	*vec_add(reached) = nodes[start].reached_from[direction] = start;
	for (size_t i = 0; i < reached->count; i++) {
		uint32_t from = reached->at[i];

		for (uint32_t edge = nodes[from].first_edge[direction]; edge != NONE;
		     edge = graph->edges.at[edge].next[direction]) {
			uint32_t to = graph->edges.at[edge].target[direction];

			if (to == start && closing == NONE)
				closing = from;
			if (nodes[to].reached_from[direction] == NONE) {
				nodes[to].reached_from[direction] = from;
				*vec_add(reached) = to;
			}
		}
	}
	return closing;
}

/*
 * Search backward from each node not yet reached. The last start lies in a knot, since all that it
 * waits for was reached only then. So does each earlier start that does not wait for a later one.
 */
void wait_graph_each_knot(struct wait_graph *graph,
			  void (*visit)(void *context, const struct node_list *knot), void *context)
{
	struct node_list starts = {0}, knots = {0}, reached = {0};

	for (uint32_t node = 0; node < graph->nodes.count; node++)
		if (graph->nodes.at[node].reached_from[BACKWARD] == NONE)
			search(graph, *vec_add(&starts) = node, BACKWARD, &reached);
	vec_each(node, &graph->nodes)
		node->reached_from[BACKWARD] = NONE;
	while (starts.count--)
		if (graph->nodes.at[starts.at[starts.count]].reached_from[BACKWARD] == NONE)
			search(graph, *vec_add(&knots) = starts.at[starts.count], BACKWARD,
			       &reached);
	while (knots.count--) {
		search(graph, knots.at[knots.count], FORWARD, &reached);
		vec_each(node, &reached)
			graph->nodes.at[*node].reached_from[FORWARD] = NONE;
		visit(context, &reached);
	}
	vec_release(&starts);
	vec_release(&knots);
	vec_release(&reached);
}

void wait_graph_cycle(struct wait_graph *graph, uint32_t start, struct node_list *cycle)
{
	uint32_t node = search(graph, start, FORWARD, cycle);

	cycle->count = 0;
	for (; node != NONE && node != start; node = graph->nodes.at[node].reached_from[FORWARD])
		*vec_add(cycle) = node;
	*vec_add(cycle) = start;
	for (size_t i = 0, j = cycle->count - 1; i < j; i++, j--) {
		node = cycle->at[i];
		cycle->at[i] = cycle->at[j];
		cycle->at[j] = node;
	}
}
