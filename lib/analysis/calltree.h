/* calltree.h: a run's costs as a tree of functions, for the views and exports of code. */
#pragma once

#include "model/run.h"

struct tree_node {
	uint32_t function; /* NONE for the root */
	uint32_t parent, first_child, next_sibling; /* siblings go by total, largest first */
	uint32_t depth; /* the root's children have 0 */
	uint64_t count; /* samples in it alone, or calls */
	int64_t self, total;
};

/* Node 0 is the root, and holds the grand total. A parent precedes its children. */
struct calltree {
	VEC(struct tree_node) nodes;
	enum source source;
	const char *unit;
	struct idmap ids;
	bool by_line;
	size_t functions; /* how many values `function` can take */
};

/* `wanted` is --source or NULL: then calls if the main program was instrumented, else samples. */
int calltree_choose_source(const struct run *run, const char *wanted, enum source *source,
			   struct error *err);

/* With the kinds: leaves out the frames below an MPI call. */
#define FOLD_MPI (1u << 31)

/*
 * Keeps the frames whose kinds are in the mask; the cost of any other goes to the nearest kept
 * frame above it, and is left out if there is none. SOURCE_SAMPLES includes SOURCE_BLOCKED.
 */
void calltree_build(struct calltree *tree, const struct run *run, enum source source,
		    unsigned kinds);
/* The same for CODE_KINDS, with a node for each line: `function` then holds a place. */
void calltree_build_lines(struct calltree *tree, const struct run *run, enum source source);
void calltree_release(struct calltree *tree);

/* For trees of another shape: start one, find or add children, set their costs, link them. */
void calltree_init(struct calltree *tree, const struct run *run, enum source source);
uint32_t calltree_child(struct calltree *tree, uint32_t parent, uint32_t function);
void calltree_link_siblings(struct calltree *tree, const struct catalog *catalog);

/* The node after `node` in preorder, or NONE. Start from 0. */
uint32_t calltree_next(const struct calltree *tree, uint32_t node);

struct function_cost {
	uint64_t count;
	int64_t self, total; /* recursion counts once in a total */
};

/* One entry per function of the catalog. The caller frees it. */
struct function_cost *calltree_by_function(const struct calltree *tree, const struct run *run);

/* For each node, the nearest node above it of the same function, or NONE. The caller frees it. */
uint32_t *calltree_recursions(const struct calltree *tree);
