#include "analysis/code.h"

/* Every node starts a chain of its callers, so without a limit the rows grow with depth squared. */
enum { MOST_CALLERS = 128 };

/* Under recursion, time counts for the innermost call that it falls in. The caller frees it. */
static int64_t *innermost_totals(const struct calltree *tree)
{
	int64_t *totals = xcalloc(tree->nodes.count, sizeof(*totals));
	uint32_t *outer = calltree_recursions(tree);

	for (size_t id = 1; id < tree->nodes.count; id++) {
		totals[id] += tree->nodes.at[id].total;
		if (outer[id] != NONE)
			totals[outer[id]] -= tree->nodes.at[id].total;
	}
	free(outer);
	return totals;
}

static bool is_wanted(const struct view_options *options, const char *name)
{
	return (!options->filter || pattern_matches(options->filter, name)) &&
	       !(options->exclude && pattern_matches(options->exclude, name));
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct calltree tree, inverted;

	if (code_tree(run, options, &tree, table, err) < 0)
		return -1;
	int64_t *totals = innermost_totals(&tree);

	calltree_init(&inverted, run, tree.source);
	inverted.nodes.at[0].total = tree.nodes.at[0].total;
	for (uint32_t id = 1; id < tree.nodes.count; id++) {
		const struct tree_node *callee = &tree.nodes.at[id];

		if ((!totals[id] && !callee->count) ||
		    !is_wanted(options, run->catalog->functions.at[callee->function].name))
			continue;
		if (callee->depth > MOST_CALLERS)
			table_note(table,
				   "chains stop after %d callers; --view tree shows them whole",
				   MOST_CALLERS);
		for (uint32_t at = id, image = 0, depth = 0; at && depth <= MOST_CALLERS;
		     at = tree.nodes.at[at].parent, depth++) {
			image = calltree_child(&inverted, image, tree.nodes.at[at].function);
			inverted.nodes.at[image].count += callee->count;
			inverted.nodes.at[image].self += callee->self;
			inverted.nodes.at[image].total += totals[id];
		}
	}
	calltree_link_siblings(&inverted, run->catalog);
	code_add_paths(run, &inverted, table);
	/* Without a filter the question is who calls the hot spots, not who calls main. */
	if (!options->filter) {
		int self = table_column(table, "depth") + 1;

		table->columns.at[self].flags |= COLUMN_MAIN;
		table->columns.at[self + 1].flags &= ~COLUMN_MAIN;
		table_sort(table, self, false);
	}
	free(totals);
	calltree_release(&inverted);
	calltree_release(&tree);
	return 0;
}

REGISTER(view, callers) = {
	.name = "callers",
	.summary =
		"call paths from the bottom: each function, then who calls it; a caller's row has "
		"the part of the function's time that came through it",
	.columns = code_path_columns,
	.totals_suffice = true,
	.filters_itself = true,
	.build = build,
};
