#include "analysis/table.h"

#include <ctype.h>

#include "base/strbuf.h"

enum { DRAIN_ROWS = 4096 };

struct cell cell_share(double part, double whole)
{
	return whole != 0 ? cell_percent(100 * part / whole) : cell_empty();
}

double cell_value(struct cell cell)
{
	if (cell.type == CELL_NS)
		return (double)cell.integer / 1e9;
	return cell.type >= CELL_PERCENT ? cell.number
	       : cell.type >= CELL_ID    ? (double)cell.integer
					 : 0;
}

void table_init(struct table *table, const struct column *columns)
{
	*table = (struct table){0};
	for (; columns->name; columns++)
		*vec_add(&table->columns) = *columns;
}

void table_release(struct table *table)
{
	vec_release(&table->columns);
	vec_release(&table->cells);
	vec_release(&table->headings);
	vec_release(&table->notes);
	arena_release(&table->arena);
	arena_release(&table->own);
}

void table_add_row(struct table *table, const struct cell *cells, size_t count)
{
	size_t first = table->cells.count, width = table->columns.count;

	vec_resize(&table->cells, first + width);
	for (size_t i = 0; i < MIN(count, width); i++)
		if (!cell_is_text(cells[i]) || cells[i].text)
			table->cells.at[first + i] = cells[i];
	if (table->drain && table->cells.count >= DRAIN_ROWS * width) {
		table->drain(table, table->drain_context);
		table->cells.count = 0;
		arena_release(&table->arena);
	}
}

void table_heading(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*vec_add(&table->headings) = arena_vformat(&table->own, format, args);
	va_end(args);
}

void table_note(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *note = arena_vformat(&table->own, format, args);

	va_end(args);
	vec_each(known, &table->notes)
		if (!strcmp(*known, note))
			return;
	*vec_add(&table->notes) = note;
}

int table_column(const struct table *table, const char *name)
{
	vec_each(column, &table->columns)
		if (!strcmp(column->name, name))
			return (int)(column - table->columns.at);
	return -1;
}

int table_flagged_column(const struct table *table, enum column_flag flag)
{
	vec_each(column, &table->columns)
		if (column->flags & flag)
			return (int)(column - table->columns.at);
	return -1;
}

/* Text output heads self_s with "self", and self_pct with "self%". */
static bool is_heading_of(const char *heading, const char *column)
{
	size_t length = strcspn(heading, "%");

	return !strncasecmp(heading, column, length) &&
	       !strcmp(column + length, !heading[length] ? "_s" : "_pct") &&
	       strlen(heading) <= length + 1;
}

int table_find_column(const struct table *table, const char *name, struct error *err)
{
	struct strbuf all = {0};

	vec_each(column, &table->columns)
		if (!strcasecmp(column->name, name))
			return (int)(column - table->columns.at);
	vec_each(column, &table->columns)
		if (is_heading_of(name, column->name))
			return (int)(column - table->columns.at);
	vec_each(column, &table->columns)
		strbuf_format(&all, "%s%s", all.length ? ", " : "", column->name);
	error_set(err, "this view has no column '%s'; it has %s", name, strbuf_text(&all));
	strbuf_release(&all);
	return -1;
}

static int compare_cells(struct cell a, struct cell b)
{
	if (cell_is_text(a) && cell_is_text(b))
		return strcmp(a.text, b.text);
	if (a.type <= CELL_SYMBOL || b.type <= CELL_SYMBOL)
		return COMPARE(b.type, a.type);
	if (a.type == CELL_ID && b.type == CELL_ID)
		return COMPARE(a.integer, b.integer);
	if (a.type == b.type && a.type < CELL_PERCENT)
		return COMPARE(b.integer, a.integer);
	return COMPARE(cell_value(b), cell_value(a));
}

struct ordering {
	const struct table *table;
	int column;
	bool reversed;
	const size_t *parents; /* of a tree's rows, counting from 1; otherwise NULL */
};

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	size_t first = *(const size_t *)left, second = *(const size_t *)right;
	const struct cell *a = table_row(ordering->table, first),
			  *b = table_row(ordering->table, second);

	if (ordering->parents && ordering->parents[first] != ordering->parents[second])
		return COMPARE(ordering->parents[first], ordering->parents[second]);
	int order = compare_cells(a[ordering->column], b[ordering->column]);

	order = ordering->reversed ? -order : order;
	/* Functions without time of their own go by their total. */
	for (size_t i = (size_t)ordering->column + 1; !order && i < ordering->table->columns.count;
	     i++)
		if (ordering->table->columns.at[i].flags & COLUMN_WEIGHT)
			order = compare_cells(a[i], b[i]);
	for (size_t i = 0; !order && i < ordering->table->columns.count; i++)
		order = compare_cells(a[i], b[i]);
	return order ? order : COMPARE(first, second);
}

size_t *table_parents(const struct table *table)
{
	int depth = table_flagged_column(table, COLUMN_DEPTH);
	size_t rows = table_rows(table);

	if (depth < 0)
		return NULL;
	size_t *parents = xcalloc(rows, sizeof(*parents));

	for (size_t row = 0; row < rows; row++) {
		size_t above = row;

		while (above && table_row(table, above - 1)[depth].integer >=
					table_row(table, row)[depth].integer)
			above = parents[above - 1];
		parents[row] = above;
	}
	return parents;
}

/* Turns rows sorted by parent into preorder. */
static void nest(size_t *order, const size_t *parents, size_t rows)
{
	size_t *first_child = xcalloc(rows + 1, sizeof(size_t));
	size_t *next_sibling = xcalloc(rows + 1, sizeof(size_t));

	for (size_t i = rows; i--;) {
		next_sibling[order[i] + 1] = first_child[parents[order[i]]];
		first_child[parents[order[i]]] = order[i] + 1;
	}
	for (size_t i = 0, node = first_child[0]; node; i++) {
		order[i] = node - 1;
		if (first_child[node]) {
			node = first_child[node];
			continue;
		}
		while (node && !next_sibling[node])
			node = parents[node - 1];
		node = next_sibling[node];
	}
	free(first_child);
	free(next_sibling);
}

static size_t *sorted_rows(struct ordering *ordering)
{
	size_t rows = table_rows(ordering->table), *order = xcalloc(rows, sizeof(*order));

	for (size_t row = 0; row < rows; row++)
		order[row] = row;
	qsort_r(order, rows, sizeof(*order), compare_rows, ordering);
	return order;
}

void table_sort(struct table *table, int column, bool reversed)
{
	size_t rows = table_rows(table), width = table->columns.count,
	       *parents = table_parents(table);
	size_t *order = sorted_rows(&(struct ordering){table, column, reversed, parents});
	struct cell *cells = xrealloc(NULL, table->cells.count, sizeof(*cells));

	if (parents)
		nest(order, parents, rows);
	for (size_t row = 0; row < rows; row++)
		memcpy(cells + row * width, table_row(table, order[row]), width * sizeof(*cells));
	free(table->cells.at);
	table->cells.at = cells;
	table->cells.capacity = table->cells.count;
	free(order);
	free(parents);
}

int table_sort_by_name(struct table *table, const char *name, struct error *err)
{
	bool reversed = name[0] == '-';
	int column = table_find_column(table, name + reversed, err);

	if (column < 0)
		return -1;
	table_sort(table, column, reversed);
	return 0;
}

void table_keep_rows(struct table *table, const bool *kept)
{
	size_t count = 0, width = table->columns.count;

	for (size_t row = 0, rows = table_rows(table); row < rows; row++)
		if (kept[row])
			memmove(table_row(table, count++), table_row(table, row),
				width * sizeof(struct cell));
	table->cells.count = count * width;
}

struct weighed_row {
	double weight;
	size_t row;
};

static int heavier_first(const void *left, const void *right)
{
	const struct weighed_row *a = left, *b = right;

	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->row, b->row);
}

size_t table_keep_top(struct table *table, size_t count)
{
	size_t rows = table_rows(table);
	int weight = table_flagged_column(table, COLUMN_MAIN);

	if (!count || rows <= count)
		return 0;
	if (weight < 0 || table_flagged_column(table, COLUMN_DEPTH) < 0) {
		table->cells.count = count * table->columns.count;
		return rows - count;
	}
	/* A parent weighs at least as much as its child and comes first, so it is kept too. */
	struct weighed_row *weighed = xcalloc(rows, sizeof(*weighed));
	bool *kept = xcalloc(rows, sizeof(*kept));

	for (size_t row = 0; row < rows; row++)
		weighed[row] = (struct weighed_row){cell_value(table_row(table, row)[weight]), row};
	qsort(weighed, rows, sizeof(*weighed), heavier_first);
	for (size_t i = 0; i < count; i++)
		kept[weighed[i].row] = true;
	table_keep_rows(table, kept);
	free(weighed);
	free(kept);
	return rows - count;
}

void table_use_unit(struct table *table, const char *unit)
{
	if (!unit || !strcmp(unit, "ns"))
		return;
	vec_each(column, &table->columns) {
		if (!(column->flags & COLUMN_WEIGHT) || !has_suffix(column->name, "_s"))
			continue;
		char *name = arena_format(&table->own, "%.*s%s", (int)strlen(column->name) - 1,
					  column->name, unit);

		/* The unit comes from a file, and headers are printed as they are. */
		for (char *at = name; *at; at++)
			if (!isalnum((unsigned char)*at) && *at != '-')
				*at = '_';
		column->name = name;
		for (size_t row = 0; row < table_rows(table); row++) {
			struct cell *cell = &table_row(table, row)[column - table->columns.at];

			if (cell->type == CELL_NS)
				cell->type = CELL_COUNT;
		}
	}
}
