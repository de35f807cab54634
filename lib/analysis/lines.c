#include "analysis/code.h"

static const struct column columns[] = {
	{"name", COLUMN_KEY, "the function"},
	{"file", COLUMN_KEY | COLUMN_FILE, "the source file; empty without debug information"},
	{"line", COLUMN_KEY, "the line"},
	{"self_s", COLUMN_SUM | COLUMN_WEIGHT | COLUMN_MAIN, "time in the line itself"},
	{"self_pct", 0, "self_s as a share of all the time"},
	{"total_s", COLUMN_SUM | COLUMN_WEIGHT, "with the functions that it calls"},
	{"samples", COLUMN_SUM | COLUMN_EXTRA, "the samples behind self_s"},
	{0},
};

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct view_options sampled = *options;
	struct calltree tree;

	/* Measured calls know functions only. */
	if (!options->source && run->totals[SOURCE_SAMPLES].metric)
		sampled.source = "samples";
	if (code_tree(run, &sampled, &tree, table, err) < 0)
		return -1;
	enum source source = tree.source;

	calltree_release(&tree);
	calltree_build_lines(&tree, run, source);
	struct function_cost *costs = calltree_by_function(&tree, run);

	for (size_t id = 0; id < run->catalog->places.count; id++) {
		const struct place *place = &run->catalog->places.at[id];

		if (costs[id].total)
			table_add(
				table,
				cell_symbol(run->catalog->functions.at[place->function].name),
				cell_text(place->file),
				place->line ? cell_id(place->line) : cell_empty(),
				cell_ns(costs[id].self),
				cell_share((double)costs[id].self, (double)tree.nodes.at[0].total),
				cell_ns(costs[id].total),
				source == SOURCE_CALLS ? cell_empty()
						       : cell_count(costs[id].count));
	}
	table_sort(table, table_column(table, "self_s"), false);
	table_use_unit(table, tree.unit);
	free(costs);
	calltree_release(&tree);
	return 0;
}

REGISTER(view, lines) = {
	.name = "lines",
	.summary = "time per source line; with --filter, beside the function's source",
	.columns = columns,
	.totals_suffice = true,
	.build = build,
};
