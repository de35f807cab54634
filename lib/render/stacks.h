/* stacks.h: the tree of named frames behind folded stacks and flame graphs, of one run or two. */
#pragma once

#include "analysis/diff/setup.h"
#include "render/export.h"

enum stack_side { SIDE_SHOWN, SIDE_BASELINE, SIDES };

struct stack_node {
	uint32_t parent, frame;
	uint32_t depth; /* the root has 0 */
	int64_t self[SIDES], total[SIDES]; /* the mean of the repeats */
};

/* It borrows names from the runs. All zeros is an empty one. */
struct stacks {
	VEC(struct stack_node) nodes; /* in preorder, the costliest sibling first; 0 is the root */
	VEC(struct function) frames;
	const char *unit;
	enum source source;
	bool compares;
	double ideal; /* as in struct pair */
	size_t pruned; /* call paths that stacks_prune() dropped */

	struct strtab frame_ids;
	const struct strtab *rebuilt; /* if it compares */
	struct idmap node_ids;
};

/* Paths that cost nothing are left out. Release the stacks in any case. */
int stacks_build(struct stacks *stacks, const struct run *run, const struct export_options *options,
		 struct error *err);
/* Shows B against the baseline A, with frames matched as diff matches functions. */
int stacks_compare(struct stacks *stacks, const struct pair *pair,
		   const struct export_options *options, struct error *err);
void stacks_release(struct stacks *stacks);

/* Keeps the costliest paths, at most that many. What is kept keeps its figures. */
void stacks_prune(struct stacks *stacks, size_t most);

static inline bool stacks_are_empty(const struct stacks *stacks)
{
	return stacks->nodes.count < 2;
}

/* As stacks_build(), for an export that is nothing without stacks. */
int stacks_require(struct stacks *stacks, const struct run *run,
		   const struct export_options *options, struct error *err);

/* A sentence on what the widths stand for. */
void stacks_caption(const struct stacks *stacks, const struct run *run, struct strbuf *out);
