#include "analysis/code.h"

#include "analysis/phrases.h"

enum { FEW_SAMPLES = 100 };
static const double hot_share = 0.1;

bool code_is_system_module(const char *name)
{
	static const char *const prefixes[] = {
		"libc.",      "libc-",      "libm.",    "libm-",       "ld-",
		"libstdc++",  "libgcc",     "libgomp",  "libomp",      "libgfortran",
		"libpthread", "libmpi",     "libopen-", "libpmix",     "libuc",
		"libfabric",  "libevent",   "libhwloc", "mca_",        "libhpcprof",
		"[",          "linux-vdso", "libmvec.", "libquadmath", "libc++"};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (has_prefix(name, prefixes[i]))
			return true;
	return !*name;
}

/* Notes each binary in which functions with the flag take much of the time. */
static void note_hot_modules(const struct run *run, const struct calltree *tree, unsigned flag,
			     const char *advice, struct table *table)
{
	struct idmap ids = {0};
	VEC(struct hot_module {
		const char *name;
		int64_t self;
	}) modules = {0};

	for (size_t id = 1; id < tree->nodes.count; id++) {
		const struct function *function =
			&run->catalog->functions.at[tree->nodes.at[id].function];

		if (!(function->flags & flag))
			continue;
		uint32_t module =
			idmap_intern(&ids, (uintptr_t)function->module, (uint32_t)modules.count);

		vec_resize(&modules, ids.count);
		modules.at[module].name = function->module;
		modules.at[module].self += tree->nodes.at[id].self;
	}
	vec_each(module, &modules) {
		double share = (double)module->self / (double)tree->nodes.at[0].total;

		if (share >= hot_share && !code_is_system_module(module->name))
			table_note(table, "%.0f%% of the time is in code of %s that %s",
				   100 * share, module->name, advice);
	}
	idmap_release(&ids);
	vec_release(&modules);
}

/* The share of the time from which a gap gets a note. The last entry is for all others. */
static const struct gap {
	const char *name, *meaning;
	double notable_share;
} gaps[] = {
	{"[startup]", NULL}, /* loading a program has no stack to show, and is no weakness */
	{"[hpcprof]", "went to measuring", 0.05},
	{"[not sampled]", "has no sample", 0.05},
	{NULL, "lacks a whole call stack", 0.005},
};

static void note_gaps(const struct run *run, const struct calltree *tree, struct table *table)
{
	struct function_cost *costs = NULL;

	for (size_t id = 0; id < run->catalog->functions.count; id++) {
		const struct function *function = &run->catalog->functions.at[id];
		const struct gap *gap = gaps;

		if (function->kind != FRAME_GAP)
			continue;
		costs = costs ?: calltree_by_function(tree, run);
		double share = (double)costs[id].total / (double)tree->nodes.at[0].total;

		while (gap->name && strcmp(gap->name, function->name) != 0)
			gap++;
		if (gap->meaning && share >= gap->notable_share)
			table_note(table, "%.1f%% of the time %s: see the row %s", 100 * share,
				   gap->meaning, function->name);
	}
	free(costs);
}

static void describe_samples(const struct run *run, const struct calltree *tree,
			     struct table *table)
{
	const char *metric = run->totals[SOURCE_SAMPLES].metric;
	bool is_time = !strcmp(tree->unit, "ns");
	unsigned long long samples = 0;

	vec_each(node, &tree->nodes)
		samples += node->count;
	table_heading(table, "%llu sample%s of %s", samples, samples == 1 ? "" : "s",
		      run->totals[SOURCE_BLOCKED].metric ? "wall time, blocked threads included"
		      : is_time && (!metric || !strcmp(metric, "time")) ? "CPU time"
									: metric);
	if (samples && samples < FEW_SAMPLES)
		table_note(table,
			   "only %llu sample%s, so the shares are rough; a longer run or a higher "
			   "--rate gives more",
			   samples, samples == 1 ? "" : "s");
}

static void describe_calls(const struct run *run, const struct calltree *tree, struct table *table)
{
	double overhead_ns = 0;

	vec_each(rank, &run->ranks) {
		int64_t ns;

		rank_figure(rank, "overhead_ns", &ns);
		overhead_ns += (double)ns / (double)run->repeats;
	}
	if (strcmp(tree->unit, "ns") != 0)
		table_heading(table, "measured calls, in %s", run->totals[SOURCE_CALLS].metric);
	else if (overhead_ns > 0)
		table_heading(table, "measured calls; measuring added about %s",
			      time_phrase(overhead_ns, &table->own));
	else
		table_heading(table, "measured calls");
}

static void note_other_metrics(const struct run *run, const struct calltree *tree,
			       struct table *table)
{
	struct strbuf others = {0};

	vec_each(metric, &run->metrics)
		if (*metric != run->totals[tree->source].metric)
			strbuf_format(&others, "%s%s", others.length ? ", " : "", *metric);
	if (others.length && !run->selection.metric)
		table_heading(table, "--metric also offers: %s", strbuf_text(&others));
	strbuf_release(&others);
}

int code_tree(const struct run *run, const struct view_options *options, struct calltree *tree,
	      struct table *table, struct error *err)
{
	enum source source;

	if (calltree_choose_source(run, options->source, &source, err) < 0)
		return -1;
	calltree_build(tree, run, source, CODE_KINDS | (options->fold_mpi ? FOLD_MPI : 0));
	table->if_empty =
		!strcmp(run_info(run, "tool"), "stat")
			? "stat takes no samples: see --view summary, or use 'hpcprof run'."
		: view_default(run) == view_find("tasks")
			? "This input has tasks only: see --view tasks."
			: "No samples: the program used too little CPU time. 'run --clock wall' "
			  "shows where it waits.";
	if (source == SOURCE_CALLS)
		describe_calls(run, tree, table);
	else if (tree->nodes.count > 1)
		describe_samples(run, tree, table);
	note_other_metrics(run, tree, table);
	if (tree->nodes.at[0].total > 0) {
		note_gaps(run, tree, table);
		note_hot_modules(run, tree, FRAME_NO_DEBUG_INFO,
				 "lacks debug information; build it with -g to see lines", table);
		note_hot_modules(run, tree, FRAME_UNOPTIMISED,
				 "was built unoptimised; try -O2 before tuning", table);
	}
	return 0;
}

struct cell code_calls(const struct calltree *tree, uint64_t count)
{
	return tree->source == SOURCE_CALLS ? cell_count(count) : cell_empty();
}

struct cell code_mark(const struct function *function, const struct calltree *tree)
{
	if (tree->source == SOURCE_CALLS)
		return function->flags & FRAME_THROTTLED ? cell_text("throttled") : cell_empty();
	return function->flags & FRAME_INLINED ? cell_text("inlined") : cell_empty();
}

void code_weigh_marks(const struct calltree *tree, struct table *table)
{
	table->columns.at[table_column(table, "mark")].flags =
		tree->source == SOURCE_CALLS ? COLUMN_ESSENTIAL : COLUMN_MINOR;
}

const struct column code_path_columns[] = {
	{"name", COLUMN_KEY, "the function"},
	{"depth", COLUMN_DEPTH,
	 "0 at the top; a row's parent is the nearest row above with one less"},
	{"self_s", COLUMN_SUM | COLUMN_WEIGHT, "time in the function itself, on this path"},
	{"total_s", COLUMN_SUM | COLUMN_WEIGHT | COLUMN_MAIN, "with the functions that it calls"},
	{"total_pct", 0, "total_s as a share of all the time"},
	{"calls", COLUMN_SUM | COLUMN_ESSENTIAL, "calls on this path, if they were measured"},
	{"module", COLUMN_EXTRA, "the binary"},
	{"mark", 0, "throttled (counted, but no longer timed) or inlined"},
	{0},
};

/* TAU may state a function's total, but give few or none of the paths below it. */
static void note_missing_paths(const struct run *run, const struct calltree *tree,
			       struct table *table)
{
	const struct totals *totals = &run->totals[SOURCE_CALLS];
	double *seen = xcalloc(totals->functions.count, sizeof(*seen));
	bool missing = false;

	vec_each(node, &tree->nodes)
		if (node->function < totals->functions.count)
			seen[node->function] += (double)node->total;
	for (size_t id = 0; tree->source == SOURCE_CALLS && id < totals->functions.count; id++)
		missing |= seen[id] * 1.001 < (double)totals->functions.at[id].stated_total;
	if (missing)
		table_note(table, "these files lack some call paths, so totals here fall short; "
				  "those of --view flat are exact");
	free(seen);
}

void code_add_paths(const struct run *run, const struct calltree *tree, struct table *table)
{
	for (uint32_t id = 0; (id = calltree_next(tree, id)) != NONE;) {
		const struct tree_node *node = &tree->nodes.at[id];
		const struct function *function = &run->catalog->functions.at[node->function];

		table_add(table, cell_symbol(function->name), cell_id(node->depth),
			  cell_ns(node->self), cell_ns(node->total),
			  cell_share((double)node->total, (double)tree->nodes.at[0].total),
			  code_calls(tree, node->count), cell_text(function->module),
			  code_mark(function, tree));
	}
	code_weigh_marks(tree, table);
	note_missing_paths(run, tree, table);
	table_use_unit(table, tree->unit);
}
