/*
 * wait_graph.h: who waits for whom, and where that ends. All zeros is an empty graph.
 *
 * A knot is a set of nodes that all wait for each other and for nothing outside it. A node that
 * waits for nothing is a knot by itself. Every wait leads to a knot. All work is linear.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

enum direction { FORWARD, BACKWARD };

struct wait_node {
	uint32_t first_edge[2]; /* by direction */
	uint32_t reached_from[2];
};

struct wait_edge {
	uint32_t target[2], next[2];
};

struct wait_graph {
	VEC(struct wait_node) nodes;
	VEC(struct wait_edge) edges;
};

struct node_list {
	uint32_t *at;
	size_t count, capacity;
};

uint32_t wait_graph_node(struct wait_graph *graph);
void wait_graph_edge(struct wait_graph *graph, uint32_t waiter, uint32_t awaited);
void wait_graph_release(struct wait_graph *graph);

/* One of the nodes that this one waits for, or that wait for it; NONE if there is none. */
uint32_t wait_graph_neighbour(const struct wait_graph *graph, uint32_t node,
			      enum direction direction);

/* Call it once, on the whole graph. */
void wait_graph_each_knot(struct wait_graph *graph,
			  void (*visit)(void *context, const struct node_list *knot),
			  void *context);
/* A shortest cycle from a node of the knot being visited, that node first. Once for each knot. */
void wait_graph_cycle(struct wait_graph *graph, uint32_t start, struct node_list *cycle);
