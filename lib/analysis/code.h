/* code.h: what the views of functions share. */
#pragma once

#include "analysis/calltree.h"
#include "analysis/view.h"

/* Builds the chosen source's tree, and says in the table which that is and where it is weak. */
int code_tree(const struct run *run, const struct view_options *options, struct calltree *tree,
	      struct table *table, struct error *err);

/* The columns of `tree` and `callers`, and their rows. */
extern const struct column code_path_columns[];
void code_add_paths(const struct run *run, const struct calltree *tree, struct table *table);

/* Whether it is a library that users do not build themselves. */
bool code_is_system_module(const char *name);

/* Empty for samples, which do not count calls. */
struct cell code_calls(const struct calltree *tree, uint64_t count);
/* "throttled" or "inlined", or empty. */
struct cell code_mark(const struct function *function, const struct calltree *tree);
/* However narrow the terminal, "throttled" must show; "inlined" need not. */
void code_weigh_marks(const struct calltree *tree, struct table *table);
