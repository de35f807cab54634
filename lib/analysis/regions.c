/* The view of named regions and OpenMP's parallel regions. */
#include "analysis/calltree.h"
#include "analysis/tasks.h"
#include "analysis/view.h"

static const struct column columns[] = {
	{"name", COLUMN_KEY, "the region's name, or the line of an OpenMP region"},
	{"calls", COLUMN_SUM | COLUMN_ESSENTIAL, "times entered; an OpenMP team counts once"},
	{"self_s", COLUMN_SUM, "time outside the regions nested in it, over all threads"},
	{"total_s", COLUMN_SUM | COLUMN_MAIN, "with those regions; recursion counts once"},
	{"wall_s", 0, "total_s of the thread that was in it longest, as a mean over processes"},
	{"threads", 0, "the most threads of one process that were in it"},
	{"work_s", COLUMN_SUM, "total_s without wait_s"},
	{"wait_s", COLUMN_SUM | COLUMN_ESSENTIAL,
	 "time at barriers and locks, and waiting for tasks"},
	{"imbalance_pct", COLUMN_ESSENTIAL,
	 "the most that a thread worked, less the mean, as a share of wall_s"},
	{"parent", COLUMN_EXTRA, "the region in which it spent most of its time"},
	{0},
};

/* For each function, the node in which it took longest. The caller frees it. */
static uint32_t *heaviest_nodes(const struct calltree *tree)
{
	uint32_t *heaviest = xcalloc(tree->functions, sizeof(*heaviest));

	for (uint32_t id = 1; id < tree->nodes.count; id++) {
		uint32_t *best = &heaviest[tree->nodes.at[id].function];

		if (!*best || tree->nodes.at[id].total > tree->nodes.at[*best].total)
			*best = id;
	}
	return heaviest;
}

static struct cell parent_name(const struct run *run, const struct calltree *tree, uint32_t node)
{
	uint32_t parent = tree->nodes.at[node].parent;

	return parent ? cell_text(run->catalog->functions.at[tree->nodes.at[parent].function].name)
		      : cell_empty();
}

static void add_row(struct table *table, const char *name, const struct function_cost *cost,
		    const struct region_cost *team, struct cell parent)
{
	struct cell none = cell_empty();
	bool is_shared = team->threads > 1, may_wait = is_shared || team->wait_ns;

	table_add(table, cell_symbol(name), cell_count(cost->count), cell_ns(cost->self),
		  cell_ns(cost->total),
		  team->processes ? cell_ns(team->wall_ns / (int64_t)team->processes) : none,
		  team->processes ? cell_count(team->threads) : none,
		  may_wait ? cell_ns((uint64_t)team->total_ns - (uint64_t)team->wait_ns) : none,
		  may_wait ? cell_ns(team->wait_ns) : none,
		  is_shared ? cell_share((double)team->imbalance_ns, (double)team->wall_ns) : none,
		  parent);
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct calltree tree;
	bool any_shared = false;

	(void)options, (void)err;
	calltree_build(&tree, run, SOURCE_CALLS, KIND_BIT(FRAME_REGION) | KIND_BIT(FRAME_PARALLEL));

	struct function_cost *costs = calltree_by_function(&tree, run);
	struct region_cost *teams = regions_by_name(run);
	uint32_t *heaviest = heaviest_nodes(&tree);

	for (size_t id = 0; id < run->catalog->functions.count; id++) {
		if (!heaviest[id])
			continue;
		any_shared |= teams[id].threads > 1;
		add_row(table, run->catalog->functions.at[id].name, &costs[id], &teams[id],
			parent_name(run, &tree, heaviest[id]));
	}
	/* With one thread they would say nothing, and leave no room for the nesting. */
	if (!any_shared) {
		table->columns.at[table_column(table, "threads")].flags |= COLUMN_EXTRA;
		table->columns.at[table_column(table, "parent")].flags &= ~COLUMN_EXTRA;
		if (run->processes.count == run->repeats)
			table->columns.at[table_column(table, "wall_s")].flags |= COLUMN_EXTRA;
	}
	table->if_empty = "No regions: the program ran no OpenMP region, and named none with "
			  "hpcprof.h.";
	table_sort(table, table_column(table, "total_s"), false);
	free(heaviest);
	free(teams);
	free(costs);
	calltree_release(&tree);
	return 0;
}

REGISTER(view, regions) = {
	.name = "regions",
	.summary = "named and OpenMP regions, with their threads' work, waiting and imbalance",
	.columns = columns,
	.is_kept = true,
	.build = build,
};
