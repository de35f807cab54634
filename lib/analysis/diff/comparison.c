#include "analysis/diff/comparison.h"

#include <math.h>

#include "analysis/calltree.h"

enum { TRIALS_THAT_SHOW_NOISE = 4 };

/* A stray interrupt or page fault is worth this much. */
static const double timer_jitter_s = 20e-6, lone_timer_jitter_s = 2e-3;
/* Ranks drift apart as if in steps of this share of their time, and then wait for each other. */
static const double waiting_step = 0.002;

static const char *source_name(enum source source)
{
	return source == SOURCE_CALLS ? "measured calls" : "samples";
}

static void weigh_samples(struct comparison *comparison, size_t side, const struct run *trial)
{
	double samples = 0, weight = 0,
	       trials = (double)comparison->pair->sides[side]->trials.count;
	const char *unit = trial->totals[SOURCE_SAMPLES].unit;
	double scale = comparison->scales[side] * (!unit || !strcmp(unit, "ns") ? 1e-9 : 1);

	for (enum source source = SOURCE_SAMPLES; source <= SOURCE_BLOCKED; source++) {
		vec_each(node, &trial->totals[source].nodes) {
			samples += (double)node->count;
			weight += (double)node->self * scale;
		}
	}
	comparison->totals[side] += weight / trials / (double)trial->repeats;
	comparison->periods[side] += (samples > 0 ? weight / samples : weight) / trials;
}

static void gather_throttled(struct comparison *comparison, const struct run *run)
{
	struct strbuf name = {0};

	vec_each(function, &run->catalog->functions) {
		if (!(function->flags & FRAME_THROTTLED))
			continue;
		name.length = 0;
		strbuf_add(&name, function->name);
		match_plain_name(&name, &(struct strtab){0});
		strtab_string(&comparison->throttled, strbuf_text(&name));
	}
	strbuf_release(&name);
}

/* Views of functions can stand on samples or on calls, and the two must not be compared. */
static int check_sources(struct comparison *comparison, const struct view *view,
			 const struct view_options *options, struct error *err)
{
	const struct run *first = comparison->pair->sides[0]->trials.at[0];
	const char *wanted = options->source;
	enum source expected, source;

	if (!wanted && !strcmp(view->name, "lines") && first->totals[SOURCE_SAMPLES].metric)
		wanted = "samples";
	if (calltree_choose_source(first, wanted, &expected, err) < 0)
		return -1;
	for (size_t side = 0; side < 2; side++) {
		vec_each(trial, &comparison->pair->sides[side]->trials) {
			if (calltree_choose_source(*trial, wanted, &source, err) < 0)
				return -1;
			if (source != expected)
				return error_set(
					err,
					"%s has %s and %s has %s, which cannot be compared; "
					"--source samples compares their samples",
					first->name, source_name(expected), (*trial)->name,
					source_name(source));
			if (source == SOURCE_SAMPLES)
				weigh_samples(comparison, side, *trial);
			else
				gather_throttled(comparison, *trial);
		}
	}
	return 0;
}

/* A wait is the difference of two ranks' times, so it varies as they do, not as its own size. */
static void weigh_waiting(struct comparison *comparison)
{
	for (size_t side = 0; side < 2; side++) {
		const struct run *run = comparison->pair->sides[side]->runs.at[0];
		bool sums_ranks = !comparison->by || !strcmp(comparison->by, "host");

		if (run->rank_count > 1 && comparison->pair->sides[side]->trials.count == 1)
			comparison->waiting_steps[side] =
				waiting_step * comparison->scales[side] *
				(sums_ranks ? (double)run->rank_count : 1) *
				(double)run_wall_ns(run) / 1e9;
	}
}

static const struct column *main_column(const struct table *table)
{
	return &table->columns.at[table_flagged_column(table, COLUMN_MAIN)];
}

/* The summary also counts ranks and numbers its hot spots, which are no costs to compare. */
static void drop_descriptions(struct table *summary)
{
	static const char *const prefixes[] = {"hosts",   "ranks",    "processes", "threads",
					       "repeats", "findings", "top_",      "advice_"};
	bool *kept = xcalloc(table_rows(summary), sizeof(*kept));

	for (size_t row = 0; row < table_rows(summary); row++) {
		kept[row] = true;
		for (size_t i = 0; i < COUNT_OF(prefixes); i++)
			kept[row] &= !has_prefix(table_row(summary, row)->text, prefixes[i]);
	}
	table_keep_rows(summary, kept);
	free(kept);
}

static int build_tables(struct comparison *comparison, const struct view *view,
			const struct view_options *options, struct error *err)
{
	for (size_t side = 0; side < 2; side++) {
		vec_each(trial, &comparison->pair->sides[side]->trials) {
			struct table *table = vec_add(&comparison->tables);

			if ((comparison->by ? view_build_by(view, *trial, options, comparison->by,
							    (struct view_order){0}, table, err)
					    : view_build(view, *trial, options, table, err)) < 0)
				return -1;
			if (!strcmp(view->name, "summary"))
				drop_descriptions(table);
			if (view->streams || table_flagged_column(table, COLUMN_MAIN) < 0 ||
			    table_flagged_column(table, COLUMN_KEY) < 0)
				return error_set(
					err,
					"the rows of the view %s cannot be matched between runs",
					view->name);
			if (strcmp(main_column(table)->name,
				   main_column(comparison->tables.at)->name) != 0)
				return error_set(
					err, "%s has %s and %s has %s, which cannot be compared",
					comparison->pair->sides[0]->trials.at[0]->name,
					main_column(comparison->tables.at)->name, (*trial)->name,
					main_column(table)->name);
		}
	}
	return 0;
}

int comparison_build(struct comparison *comparison, const struct view *view,
		     const struct view_options *options, struct error *err)
{
	const struct side *a = comparison->pair->sides[0], *b = comparison->pair->sides[1];
	const struct strtab *rebuilt = &comparison->pair->rebuilt;
	bool shows_functions = view->totals_suffice || !strcmp(view->name, "critical-path");

	if (build_tables(comparison, view, options, err) < 0 ||
	    (shows_functions && check_sources(comparison, view, options, err) < 0))
		return -1;
	if (view->holds_waiting)
		weigh_waiting(comparison);
	size_t count = comparison->tables.count;
	bool lines_may_shift = rebuilt->strings.count || !pair_knows_builds(comparison->pair) ||
			       strcmp(a->runs.at[0]->ranks.at->lead->head.program,
				      b->runs.at[0]->ranks.at->lead->head.program) != 0;

	match_pool_communicators(comparison->tables.at, count, a->trials.count);
	match_rows(&comparison->matching, comparison->tables.at, count, a->trials.count, rebuilt,
		   lines_may_shift);
	for (size_t i = 0; i < comparison->matching.rows.count * count; i++)
		comparison->matching.values[i] *= comparison->scales[i % count >= a->trials.count];
	comparison->paired = sides_are_paired(a, b);
	return 0;
}

void comparison_release(struct comparison *comparison)
{
	vec_each(table, &comparison->tables)
		table_release(table);
	vec_release(&comparison->tables);
	matching_release(&comparison->matching);
	strtab_release(&comparison->throttled);
}

/* The least that one trial's value is taken to vary by. A ratio has no smallest step. */
static double jitter_of(enum cell_type type, size_t trials)
{
	if (type == CELL_NS)
		return trials > 1 ? timer_jitter_s : lone_timer_jitter_s;
	return type == CELL_COUNT || type == CELL_BYTES;
}

struct estimate comparison_estimate(const struct comparison *comparison, const double *values,
				    enum cell_type type)
{
	struct series series[2];
	double pooled = 0;

	for (size_t i = 0; i < comparison->tables.count; i++)
		pooled += values[i] / (double)comparison->tables.count;
	for (size_t side = 0; side < 2; side++) {
		size_t count = comparison->pair->sides[side]->trials.count;
		double period = comparison->periods[side];
		double jitter = jitter_of(type, count);
		double share = MIN(
			2 * pooled / MAX(comparison->totals[0] + comparison->totals[1], 1e-12), 1);

		/*
		 * At worst, samples fall in a row as coins fall. Enough trials show the real error,
		 * but no row is known to less than a sample.
		 */
		double scatter = count < TRIALS_THAT_SHOW_NOISE ? pooled * (1 - share) : 0;

		double variance = period > 0 ? period * (scatter + period) : jitter * jitter;

		series[side] = (struct series){
			values, count, variance + fabs(pooled) * comparison->waiting_steps[side]};
		values += count;
	}
	return estimate_change(series[0], series[1], comparison->paired);
}

const struct column *comparison_column(const struct comparison *comparison)
{
	return main_column(comparison->tables.at);
}

struct cell comparison_amount(const struct comparison *comparison, size_t row)
{
	return comparison->matching.rows.at[row]
		.cells[table_flagged_column(comparison->tables.at, COLUMN_MAIN)];
}

bool comparison_is_of_figures(const struct comparison *comparison)
{
	return !strcmp(comparison_column(comparison)->name, "value");
}

bool comparison_row_is_merit(const struct comparison *comparison, size_t row)
{
	static const char *const parts[] = {"_efficiency_pct", "load_balance_pct", "compute_pct",
					    "omp_useful_pct",  "_per_cycle",       "cycles_ghz"};

	for (size_t i = 0; comparison_is_of_figures(comparison) && i < COUNT_OF(parts); i++)
		if (strstr(comparison->matching.rows.at[row].name, parts[i]))
			return true;
	return false;
}

bool comparison_row_is_throttled(const struct comparison *comparison, size_t row)
{
	const char *name = comparison->matching.rows.at[row].name;

	return strtab_find(&comparison->throttled, name, strlen(name)) != NONE;
}

struct estimate comparison_row(const struct comparison *comparison, size_t row)
{
	return comparison_estimate(comparison,
				   comparison->matching.values + row * comparison->tables.count,
				   comparison_amount(comparison, row).type);
}
