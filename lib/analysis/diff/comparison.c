#include "analysis/diff/comparison.h"

#include <math.h>

#include "analysis/calltree.h"
#include "analysis/diff/setup.h"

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
	double samples = 0, weight = 0, trials = (double)comparison->sides[side]->trials.count;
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
	const struct run *first = comparison->sides[0]->trials.at[0];
	const char *wanted = options->source;
	enum source expected, source;

	if (!wanted && !strcmp(view->name, "lines") && first->totals[SOURCE_SAMPLES].metric)
		wanted = "samples";
	if (calltree_choose_source(first, wanted, &expected, err) < 0)
		return -1;
	for (size_t side = 0; side < 2; side++) {
		vec_each(trial, &comparison->sides[side]->trials) {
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

static bool holds_waiting(const struct view *view)
{
	static const char *const names[] = {"mpi",   "sites",  "comms",
					    "waits", "advice", "critical-path"};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcmp(view->name, names[i]))
			return true;
	return false;
}

/* A wait is the difference of two ranks' times, so it varies as they do, not as its own size. */
static void weigh_waiting(struct comparison *comparison)
{
	for (size_t side = 0; side < 2; side++) {
		const struct run *run = comparison->sides[side]->runs.at[0];

		if (run->rank_count > 1 && comparison->sides[side]->trials.count == 1)
			comparison->waiting_steps[side] = waiting_step * comparison->scales[side] *
							  (double)run->rank_count *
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
		vec_each(trial, &comparison->sides[side]->trials) {
			struct table *table = vec_add(&comparison->tables);

			if (view_build(view, *trial, options, table, err) < 0)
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
					comparison->sides[0]->trials.at[0]->name,
					main_column(comparison->tables.at)->name, (*trial)->name,
					main_column(table)->name);
		}
	}
	return 0;
}

int comparison_build(struct comparison *comparison, const struct view *view,
		     const struct view_options *options, struct error *err)
{
	const struct side *a = comparison->sides[0], *b = comparison->sides[1];
	struct strtab rebuilt = {0};

	bool shows_functions = view->totals_suffice || !strcmp(view->name, "critical-path");

	if (build_tables(comparison, view, options, err) < 0 ||
	    (shows_functions && check_sources(comparison, view, options, err) < 0))
		return -1;
	if (holds_waiting(view))
		weigh_waiting(comparison);
	const struct process *first = a->runs.at[0]->ranks.at->lead,
			     *second = b->runs.at[0]->ranks.at->lead;
	size_t count = comparison->tables.count;

	sides_find_rebuilt(a, b, &rebuilt);
	match_rows(&comparison->matching, comparison->tables.at, count, a->trials.count, &rebuilt,
		   rebuilt.strings.count || !first->modules.count || !second->modules.count ||
			   strcmp(first->head.program, second->head.program) != 0);
	for (size_t i = 0; i < comparison->matching.rows.count * count; i++)
		comparison->matching.values[i] *= comparison->scales[i % count >= a->trials.count];
	comparison->paired = sides_are_paired(a, b);
	strtab_release(&rebuilt);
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

struct estimate comparison_estimate(const struct comparison *comparison, const double *values,
				    bool is_time)
{
	struct series series[2];
	double pooled = 0;

	for (size_t i = 0; i < comparison->tables.count; i++)
		pooled += values[i] / (double)comparison->tables.count;
	for (size_t side = 0; side < 2; side++) {
		size_t count = comparison->sides[side]->trials.count;
		double period = comparison->periods[side];
		double jitter = !is_time ? 1 : count > 1 ? timer_jitter_s : lone_timer_jitter_s;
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

static struct cell amount_of(const struct comparison *comparison, size_t row)
{
	return comparison->matching.rows.at[row]
		.cells[table_flagged_column(comparison->tables.at, COLUMN_MAIN)];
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
				   amount_of(comparison, row).type == CELL_NS);
}

static const struct column columns[] = {
	{"name", COLUMN_KEY},
	{"a_s"},
	{"b_s"},
	{"delta_s"},
	{"delta_pct"},
	{"verdict", COLUMN_ESSENTIAL},
	{"margin_s"},
	{"presence", COLUMN_ESSENTIAL},
	{0},
};
enum { OWN_COLUMNS = COUNT_OF(columns) - 1 };

static struct cell amount_like(struct cell model, double value)
{
	if (model.type == CELL_NS)
		return cell_ns(llround(value * 1e9));
	if (model.type == CELL_PERCENT)
		return cell_percent(value);
	if (model.type == CELL_NUMBER ||
	    (model.type == CELL_COUNT && value != floor(value) && fabs(value) < 1000))
		return cell_number(value);
	return (struct cell){model.type, .integer = llround(value)};
}

static void add_columns(const struct table *source, struct table *table)
{
	const char *unit = strchr(main_column(source)->name, '_');

	table_init(table, columns);
	vec_each(column, &table->columns)
		if (main_column(source)->flags & COLUMN_WEIGHT && unit &&
		    has_suffix(column->name, "_s"))
			column->name =
				arena_format(&table->own, "%.*s%s", (int)strlen(column->name) - 2,
					     column->name, unit);
	vec_each(column, &source->columns) {
		if (!(column->flags & (COLUMN_KEY | COLUMN_DEPTH)) || !strcmp(column->name, "name"))
			continue;
		*vec_add(&table->columns) = *column;
		/* A row without a name is named after its keys. */
		if (table_column(source, "name") < 0)
			table->columns.at[table->columns.count - 1].flags |= COLUMN_EXTRA;
	}
	/* Orders the rows. In a tree it is the larger side, so that a parent outweighs its
	 * children. */
	*vec_add(&table->columns) = (struct column){"importance", COLUMN_MAIN | COLUMN_EXTRA};
}

static struct cell name_of(const struct table *source, const struct matched_row *row,
			   struct table *table)
{
	int name = table_column(source, "name");
	struct strbuf text = {0};

	if (name >= 0 && !(source->columns.at[name].flags & COLUMN_KEY))
		return row->cells[name];
	if (name >= 0)
		return (struct cell){row->cells[name].type, .text = row->name};
	vec_each(column, &source->columns) {
		struct cell key = row->cells[column - source->columns.at];

		if (!(column->flags & COLUMN_KEY) || key.type == CELL_EMPTY)
			continue;
		if (cell_is_text(key))
			strbuf_format(&text, " %s", key.text);
		else
			strbuf_format(&text, " %s %lld", column->name, (long long)key.integer);
	}
	const char *joined = arena_string(&table->arena, strbuf_text(&text) + (text.length > 0));

	strbuf_release(&text);
	return cell_symbol(joined);
}

static void add_row(const struct comparison *comparison, size_t id, const struct estimate *estimate,
		    double share, struct table *table)
{
	const struct table *source = comparison->tables.at;
	const struct matched_row *row = &comparison->matching.rows.at[id];
	struct cell model = amount_of(comparison, id);
	enum verdict verdict = comparison_row_is_throttled(comparison, id)
				       ? VERDICT_UNCLEAR
				       : estimate_verdict(estimate, share);
	double change = estimate->b - estimate->a;

	table_add(table, name_of(source, row, table), amount_like(model, estimate->a),
		  amount_like(model, estimate->b), amount_like(model, change),
		  cell_share(change, estimate->a),
		  model.type == CELL_PERCENT ? cell_empty() : cell_text(verdict_words[verdict]),
		  amount_like(model, estimate_margin(estimate)),
		  cell_text(!row->in_side[0]   ? "new"
			    : !row->in_side[1] ? "vanished"
					       : NULL));
	struct cell *cells = table_row(table, table_rows(table) - 1);

	for (size_t i = OWN_COLUMNS; i + 1 < table->columns.count; i++)
		cells[i] = row->cells[table_column(source, table->columns.at[i].name)];
	cells[table->columns.count - 1] = cell_number(
		table_flagged_column(source, COLUMN_DEPTH) >= 0 ? MAX(estimate->a, estimate->b)
								: fabs(change));
}

/* Rows in preorder, as a table's tree must be. The caller frees the result. */
static uint32_t *preorder(const struct matching *matching)
{
	size_t count = matching->rows.count;
	uint32_t *order = xcalloc(count, sizeof(*order)), *next = xcalloc(count, sizeof(*next));
	uint32_t *sizes = xcalloc(count, sizeof(*sizes)), next_root = 0;

	for (size_t id = count; id--;) {
		sizes[id]++;
		if (matching->rows.at[id].parent != NONE)
			sizes[matching->rows.at[id].parent] += sizes[id];
	}
	for (uint32_t id = 0; id < count; id++) {
		uint32_t parent = matching->rows.at[id].parent,
			 *slot = parent == NONE ? &next_root : &next[parent];

		order[*slot] = id;
		next[id] = *slot + 1;
		*slot += sizes[id];
	}
	free(next);
	free(sizes);
	return order;
}

void comparison_table(const struct comparison *comparison, struct table *table)
{
	size_t count = comparison->matching.rows.count;
	struct estimate *estimates = xcalloc(count, sizeof(*estimates));
	uint32_t *order = preorder(&comparison->matching);
	/* The summary's figures have no common unit. */
	bool is_uniform = strcmp(main_column(comparison->tables.at)->name, "value") != 0;
	double sum = 0;

	add_columns(comparison->tables.at, table);
	for (size_t id = 0; id < count; id++) {
		estimates[id] = comparison_row(comparison, id);
		sum += fabs(estimates[id].a + estimates[id].b);
	}
	/* Half of the allowance for false alarms is shared evenly, and half by the rows' size. */
	for (size_t i = 0; i < count; i++) {
		const struct estimate *estimate = &estimates[order[i]];
		double even = 1 / (double)count;
		double sized = is_uniform && sum > 0 ? fabs(estimate->a + estimate->b) / sum : even;

		/* Wall time is the one question that was asked beforehand. */
		bool is_wall = !is_uniform &&
			       !strcmp(comparison->matching.rows.at[order[i]].name, "wall_s");

		add_row(comparison, order[i], estimate, is_wall ? 1 : (even + sized) / 2, table);
	}
	if (comparison->throttled.strings.count)
		table_note(table,
			   "the time of throttled functions, such as %s, counts for their callers; "
			   "--source samples shows it",
			   comparison->throttled.strings.at->text);
	if (is_uniform)
		table_sort(table, (int)table->columns.count - 1, false);
	free(estimates);
	free(order);
}
