/* rows.c: a comparison as the table that `diff` prints. */
#include <math.h>

#include "analysis/diff/comparison.h"

static const struct column columns[] = {
	{"name", COLUMN_KEY},
	{"a_s"},
	{"b_s"},
	{"delta_s", COLUMN_ESSENTIAL},
	{"delta_pct"},
	{"verdict", COLUMN_ESSENTIAL},
	{"margin_s"},
	{"presence"},
	{0},
};
enum { A = 1, B = 2, MARGIN = 6, OWN_COLUMNS = COUNT_OF(columns) - 1 };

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

static void add_columns(const struct comparison *comparison, struct table *table)
{
	const struct table *source = comparison->tables.at;
	const char *unit = strchr(comparison_column(comparison)->name, '_');

	table_init(table, columns);
	vec_each(column, &table->columns)
		if (comparison_column(comparison)->flags & COLUMN_WEIGHT && unit &&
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

/* A count that no trial varied has only the rounding to whole numbers for an error. */
static bool has_margin(const struct comparison *comparison, size_t id)
{
	size_t count = comparison->tables.count, a_count = comparison->pair->sides[0]->trials.count;
	const double *values = comparison->matching.values + id * count;
	bool has_repeats = a_count > 1 && count - a_count > 1;
	enum cell_type type = comparison_amount(comparison, id).type;

	if (type == CELL_PERCENT)
		return false;
	for (size_t i = 1; i < count; i++)
		if (values[i] != values[i - 1] && !(has_repeats && i == a_count))
			return true;
	return type == CELL_NS || comparison->periods[0] > 0;
}

static struct cell verdict_of(const struct comparison *comparison, size_t id,
			      const struct estimate *estimate, double share)
{
	enum verdict verdict = comparison_row_is_throttled(comparison, id)
				       ? VERDICT_UNCLEAR
				       : estimate_verdict(estimate, share);

	if (comparison_amount(comparison, id).type == CELL_PERCENT)
		return cell_empty();
	if (comparison_row_is_merit(comparison, id) &&
	    (verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER))
		verdict = verdict == VERDICT_SLOWER ? VERDICT_FASTER : VERDICT_SLOWER;
	return cell_text(verdict_words[verdict]);
}

/* Keeps only the value of the side that has the row. */
static void blank_unknown(const struct matched_row *row, struct cell *cells)
{
	for (size_t i = A; i <= MARGIN; i++)
		if (i != (row->in_side[0] ? A : B))
			cells[i] = cell_empty();
}

static void add_row(const struct comparison *comparison, size_t id, const struct estimate *estimate,
		    double share, struct table *table)
{
	const struct table *source = comparison->tables.at;
	const struct matched_row *row = &comparison->matching.rows.at[id];
	struct cell model = comparison_amount(comparison, id);
	double change = estimate->b - estimate->a;

	table_add(table, name_of(source, row, table), amount_like(model, estimate->a),
		  amount_like(model, estimate->b), amount_like(model, change),
		  cell_share(change, estimate->a), verdict_of(comparison, id, estimate, share),
		  has_margin(comparison, id) ? amount_like(model, estimate_margin(estimate))
					     : cell_empty(),
		  cell_text(!row->in_side[0]   ? "new"
			    : !row->in_side[1] ? "vanished"
					       : NULL));
	struct cell *cells = table_row(table, table_rows(table) - 1);

	if (comparison_is_of_figures(comparison) && row->in_side[0] != row->in_side[1])
		blank_unknown(row, cells);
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
	bool is_uniform = !comparison_is_of_figures(comparison);
	double sum = 0;

	add_columns(comparison, table);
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
		bool is_wall = !is_uniform && !comparison->by &&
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
