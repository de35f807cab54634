#include "analysis/diff/match.h"

#include <ctype.h>

#include "analysis/diff/align.h"
#include "base/strbuf.h"

/* A row of one side: equal in all of that side's tables, line included. */
struct entry {
	const struct cell *cells;
	const char *name;
	uint32_t stem; /* its keys without the line */
	uint32_t parent, depth; /* the parent is an entry at first, and then its matched row */
	uint32_t side, row;
	struct weighed_line at;
};

struct matcher {
	struct matching *matching;
	const struct strtab *rebuilt;
	bool lines_may_shift;
	VEC(struct entry) entries;
	struct strtab entry_ids;
	struct strbuf name, stem;
};

/* Drops what a compiler appends to copies and parts of a function. */
static void drop_suffixes(struct strbuf *name)
{
	static const char *const suffixes[] = {" [clone ", ".isra.",     ".constprop.",
					       ".part.",   ".cold",      ".lto_priv.",
					       ".llvm.",   ".localalias"};

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		const char *found = strstr(strbuf_text(name), suffixes[i]);

		if (found && found > name->data &&
		    !isalpha((unsigned char)found[strlen(suffixes[i])]))
			name->length = (size_t)(found - name->data);
	}
}

/* A rebuilt library's nameless functions have moved, so they can only be compared as one. */
static void drop_address(struct strbuf *name, const struct strtab *rebuilt)
{
	const char *address = strstr(strbuf_text(name), "+0x");

	if (address && strtab_find(rebuilt, name->data, (size_t)(address - name->data)) != NONE) {
		name->length = (size_t)(address - name->data);
		strbuf_add(name, "+0x...");
	}
}

void match_plain_name(struct strbuf *name, const struct strtab *rebuilt)
{
	drop_suffixes(name);
	drop_address(name, rebuilt);
}

/* Takes the line off a name that ends in FILE:LINE or (FILE:LINE). */
static size_t without_line(const char *name, int64_t *line)
{
	const char *colon = strrchr(name, ':');
	const char *end = colon ? colon + 1 + strspn(colon + 1, "0123456789") : NULL;

	if (!colon || end == colon + 1 || (*end && strcmp(end, ")") != 0))
		return strlen(name);
	*line = strtoll(colon + 1, NULL, 10);
	return (size_t)(colon - name);
}

static void read_keys(struct matcher *matcher, const struct table *table, struct entry *entry)
{
	struct strbuf *name = &matcher->name, *stem = &matcher->stem;

	stem->length = 0;
	vec_each(column, &table->columns) {
		struct cell cell = entry->cells[column - table->columns.at];

		if (!(column->flags & COLUMN_KEY))
			continue;
		name->length = 0;
		if (cell_is_text(cell)) {
			strbuf_add(name,
				   column->flags & COLUMN_FILE ? basename(cell.text) : cell.text);
			match_plain_name(name, matcher->rebuilt);
		} else if (!strcmp(column->name, "line")) {
			entry->at.line = cell.integer;
		} else if (cell.type != CELL_EMPTY) {
			strbuf_signed(name, cell.integer);
		}
		if (!entry->name || !strcmp(column->name, "name"))
			entry->name = strtab_string(&matcher->matching->strings, strbuf_text(name));
		strbuf_bytes(stem, strbuf_text(name),
			     without_line(strbuf_text(name), &entry->at.line));
		strbuf_char(stem, '\0');
	}
	strbuf_char(stem, entry->at.line != 0);
	entry->stem = strtab_intern(&matcher->matching->strings, stem->data, stem->length);
}

/* Returns each row's entry, NONE for a row without an amount. The caller frees them. */
static uint32_t *add_table(struct matcher *matcher, const struct table *table, uint32_t side)
{
	size_t rows = table_rows(table), *parents = table_parents(table);
	uint32_t *entries = xcalloc(rows, sizeof(*entries));
	int main_column = table_flagged_column(table, COLUMN_MAIN);

	for (size_t row = 0; row < rows; row++) {
		struct entry entry = {table_row(table, row), .side = side};

		entries[row] = NONE;
		if (entry.cells[main_column].type <= CELL_ID)
			continue;
		entry.parent = parents && parents[row] ? entries[parents[row] - 1] : NONE;
		entry.depth = entry.parent < matcher->entries.count
				      ? matcher->entries.at[entry.parent].depth + 1
				      : 0;
		read_keys(matcher, table, &entry);
		const uint64_t key[] = {id_pair(entry.parent, entry.stem), side,
					(uint64_t)entry.at.line};

		entries[row] = strtab_intern(&matcher->entry_ids, key, sizeof(key));
		if (entries[row] == matcher->entries.count)
			*vec_add(&matcher->entries) = entry;
		matcher->entries.at[entries[row]].at.weight += cell_value(entry.cells[main_column]);
	}
	free(parents);
	return entries;
}

static int by_depth(const void *a, const void *b)
{
	return COMPARE((*(struct entry *const *)a)->depth, (*(struct entry *const *)b)->depth);
}

static int by_stem(const void *left, const void *right)
{
	const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
	uint64_t first = id_pair(a->parent, a->stem), second = id_pair(b->parent, b->stem);

	if (first != second)
		return COMPARE(first, second);
	return a->side != b->side ? COMPARE(a->side, b->side) : COMPARE(a->at.line, b->at.line);
}

static void join_row(struct matching *matching, struct entry *entry, uint32_t row)
{
	if (row == matching->rows.count)
		vec_add(&matching->rows)->parent = entry->parent;
	matching->rows.at[row].cells = entry->cells;
	matching->rows.at[row].name = entry->name;
	matching->rows.at[row].in_side[entry->side] = true;
	entry->row = row;
}

/* Entries with one parent and stem: A's by line, then B's. */
static void match_group(struct matcher *matcher, struct entry *const *group, size_t count)
{
	struct weighed_line *lines = xcalloc(count, sizeof(*lines));
	uint32_t *partner = xcalloc(count, sizeof(*partner));
	size_t a_count = 0;

	for (size_t i = 0; i < count; i++) {
		lines[i] = group[i]->at;
		a_count += group[i]->side == 0;
		group[i]->row = NONE;
	}
	(matcher->lines_may_shift ? align_lines : pair_equal_lines)(lines, a_count, lines + a_count,
								    count - a_count, partner);
	for (size_t i = 0; i < count; i++) {
		if (group[i]->row == NONE)
			join_row(matcher->matching, group[i],
				 (uint32_t)matcher->matching->rows.count);
		if (i < a_count && partner[i] != NONE)
			join_row(matcher->matching, group[a_count + partner[i]], group[i]->row);
	}
	free(lines);
	free(partner);
}

/* Goes down a tree level by level, as children can match only once their parents have. */
static void match_entries(struct matcher *matcher)
{
	VEC(struct entry *) order = {0};

	vec_each(entry, &matcher->entries)
		*vec_add(&order) = entry;
	vec_sort(&order, by_depth);
	for (size_t first = 0, end = 0; first < order.count;) {
		for (; end < order.count && order.at[end]->depth == order.at[first]->depth; end++)
			if (order.at[end]->parent != NONE)
				order.at[end]->parent =
					matcher->entries.at[order.at[end]->parent].row;
		qsort(order.at + first, end - first, sizeof(*order.at), by_stem);
		for (size_t next = first; first < end; first = next) {
			while (next < end && order.at[next]->parent == order.at[first]->parent &&
			       order.at[next]->stem == order.at[first]->stem)
				next++;
			match_group(matcher, order.at + first, next - first);
		}
	}
	vec_release(&order);
}

void match_rows(struct matching *matching, const struct table *tables, size_t count, size_t a_count,
		const struct strtab *rebuilt, bool lines_may_shift)
{
	struct matcher matcher = {matching, rebuilt, lines_may_shift};
	uint32_t **entries = xcalloc(count, sizeof(*entries));

	*matching = (struct matching){0};
	for (size_t i = 0; i < count; i++)
		entries[i] = add_table(&matcher, &tables[i], i >= a_count);
	match_entries(&matcher);
	matching->values = xcalloc(matching->rows.count * count, sizeof(double));
	for (size_t i = 0; i < count; i++) {
		int main_column = table_flagged_column(&tables[i], COLUMN_MAIN);

		for (size_t row = 0; row < table_rows(&tables[i]); row++)
			if (entries[i][row] < matcher.entries.count)
				matching->values[matcher.entries.at[entries[i][row]].row * count +
						 i] +=
					cell_value(table_row(&tables[i], row)[main_column]);
		free(entries[i]);
	}
	free(entries);
	vec_release(&matcher.entries);
	strtab_release(&matcher.entry_ids);
	strbuf_release(&matcher.name);
	strbuf_release(&matcher.stem);
}

void matching_release(struct matching *matching)
{
	vec_release(&matching->rows);
	free(matching->values);
	strtab_release(&matching->strings);
}
