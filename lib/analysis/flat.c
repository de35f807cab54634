#include "analysis/code.h"

enum { SUM_OF_WEIGHTS = COLUMN_SUM | COLUMN_WEIGHT };

static const struct column columns[] = {
	{"name", COLUMN_KEY, "the function"},
	{"self_s", SUM_OF_WEIGHTS | COLUMN_MAIN, "time in the function itself"},
	{"self_pct", 0, "self_s as a share of all the time"},
	{"total_s", SUM_OF_WEIGHTS, "with the functions that it calls; recursion counts once"},
	{"total_pct", COLUMN_MINOR, "total_s as a share of all the time"},
	{"calls", COLUMN_SUM | COLUMN_ESSENTIAL, "calls, if they were measured"},
	{"module", COLUMN_MINOR, "the binary"},
	{"min_s", SUM_OF_WEIGHTS, "self_s on the rank that has least"},
	{"mean_s", SUM_OF_WEIGHTS | COLUMN_MINOR, "self_s per rank"},
	{"max_s", SUM_OF_WEIGHTS, "self_s on the rank that has most"},
	{"slowest_rank", 0, "that rank"},
	{"samples", COLUMN_SUM | COLUMN_EXTRA, "the samples behind self_s"},
	{"blocked_s", COLUMN_SUM, "with --clock wall, the part of self_s spent not running"},
	{"mark", 0, "throttled (counted, but no longer timed) or inlined"},
	{0},
};

enum { MIN_COLUMN = 7, MEAN_COLUMN, MAX_COLUMN, SLOWEST_COLUMN };

/* NULL unless the tree includes blocked time. */
static struct function_cost *blocked_costs(const struct run *run, const struct calltree *tree,
					   bool fold_mpi)
{
	struct calltree blocked;

	if (tree->source != SOURCE_SAMPLES || !run->totals[SOURCE_BLOCKED].metric)
		return NULL;
	calltree_build(&blocked, run, SOURCE_BLOCKED, CODE_KINDS | (fold_mpi ? FOLD_MPI : 0));
	struct function_cost *costs = calltree_by_function(&blocked, run);

	calltree_release(&blocked);
	return costs;
}

static void fill_spread(const struct run *run, enum source source, size_t function,
			struct cell *row)
{
	const struct totals *totals = &run->totals[source];
	struct spread spread = function < totals->functions.count ? totals->functions.at[function]
								  : (struct spread){0};

	row[MIN_COLUMN] = cell_ns(spread.ranks < run->rank_count ? 0 : spread.min);
	row[MAX_COLUMN] = cell_ns(spread.max);
	row[SLOWEST_COLUMN] = spread.ranks ? cell_id(spread.slowest_rank) : cell_empty();
}

/* A rank that waits spins in MPI's innards, whose names mean nothing to its author. */
static void offer_folding(const struct run *run, struct table *table)
{
	const struct totals *samples = &run->totals[SOURCE_SAMPLES];
	double all = 0, in_mpi = 0;

	for (size_t id = 0; id < samples->nodes.count; id++) {
		all += (double)samples->nodes.at[id].self;
		if (run->catalog->nodes.at[id].in_mpi)
			in_mpi += (double)samples->nodes.at[id].self;
	}
	if (in_mpi > all / 5)
		table_heading(table, "%.0f%% is inside MPI; --fold-mpi shows that by MPI call",
			      100 * in_mpi / all);
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct calltree tree;

	if (code_tree(run, options, &tree, table, err) < 0)
		return -1;
	struct function_cost *costs = calltree_by_function(&tree, run);
	struct function_cost *blocked = blocked_costs(run, &tree, options->fold_mpi);
	double all = (double)tree.nodes.at[0].total;

	for (size_t id = 0; id < run->catalog->functions.count; id++) {
		const struct function *function = &run->catalog->functions.at[id];
		const struct function_cost *cost = &costs[id];

		if (!cost->count && !cost->total)
			continue;
		table_add(table, cell_symbol(function->name), cell_ns(cost->self),
			  cell_share((double)cost->self, all), cell_ns(cost->total),
			  cell_share((double)cost->total, all), code_calls(&tree, cost->count),
			  cell_text(function->module), cell_empty(),
			  cell_ns(cost->self / (int64_t)MAX(run->rank_count, 1)), cell_empty(),
			  cell_empty(),
			  tree.source == SOURCE_CALLS ? cell_empty() : cell_count(cost->count),
			  blocked ? cell_ns(blocked[id].self) : cell_empty(),
			  code_mark(function, &tree));
		if (options->fold_mpi == run->selection.fold_mpi)
			fill_spread(run, tree.source, id, table_row(table, table_rows(table) - 1));
	}
	for (int i = MIN_COLUMN; run->rank_count < 2 && i <= SLOWEST_COLUMN; i++)
		table->columns.at[i].flags |= COLUMN_EXTRA;
	if (tree.source == SOURCE_SAMPLES && !blocked && !options->fold_mpi)
		offer_folding(run, table);
	code_weigh_marks(&tree, table);
	table_sort(table, table_column(table, "self_s"), false);
	table_use_unit(table, tree.unit);
	free(costs);
	free(blocked);
	calltree_release(&tree);
	return 0;
}

REGISTER(view, flat) = {
	.name = "flat",
	.summary = "time per function, and its spread over the ranks",
	.columns = columns,
	.totals_suffice = true,
	.build = build,
};
