#include "analysis/code.h"

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct calltree tree;

	if (code_tree(run, options, &tree, table, err) < 0)
		return -1;
	code_add_paths(run, &tree, table);
	calltree_release(&tree);
	return 0;
}

REGISTER(view, tree) = {
	.name = "tree",
	.summary = "call paths from the top: each function, then what it calls",
	.columns = code_path_columns,
	.totals_suffice = true,
	.build = build,
};
