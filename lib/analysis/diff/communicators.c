/*
 * communicators.c: a communicator's id, and so its made-up name, follows from its members and from
 * those made before it. Where two runs' ids differ, each kind can only be compared as a whole.
 */
#include "analysis/diff/match.h"

enum { DIGITS = 4 };

static int column_of_ids(const struct table *table)
{
	return table_column(table, "id") >= 0 ? table_column(table, "id")
					      : table_column(table, "comm");
}

/* Of the "split-" in "split-3fa2"; 0 for any other kind of name. */
static size_t kind_length(const char *name)
{
	size_t kind = strspn(name, "abcdefghijklmnopqrstuvwxyz");

	return kind && name[kind] == '-' && strlen(name + kind + 1) == DIGITS &&
			       strspn(name + kind + 1, "0123456789abcdef") == DIGITS
		       ? kind + 1
		       : 0;
}

/* A communicator that only one side has may just be new, so each must have one. */
static bool ids_differ(const struct table *tables, size_t count, size_t a_count)
{
	enum { IN_A = 1, IN_B = 2 };
	VEC(unsigned) sides = {0};
	struct strtab ids = {0};
	unsigned lone = 0;

	for (const struct table *table = tables; table < tables + count; table++) {
		int column = column_of_ids(table);

		for (size_t row = 0; row < table_rows(table); row++) {
			struct cell cell = table_row(table, row)[column];

			if (!cell_is_text(cell))
				continue;
			uint32_t id = strtab_intern(&ids, cell.text, strlen(cell.text));

			vec_resize(&sides, ids.strings.count);
			sides.at[id] |= table < tables + a_count ? IN_A : IN_B;
		}
	}
	vec_each(side, &sides)
		lone |= *side == (IN_A | IN_B) ? 0 : *side;
	strtab_release(&ids);
	vec_release(&sides);
	return lone == (IN_A | IN_B);
}

void match_pool_communicators(struct table *tables, size_t count, size_t a_count)
{
	for (size_t i = 0; i < count; i++)
		if (column_of_ids(&tables[i]) < 0)
			return;
	if (!ids_differ(tables, count, a_count))
		return;
	for (struct table *table = tables; table < tables + count; table++) {
		int id = table_column(table, "id"),
		    name = table_column(table, id >= 0 ? "name" : "comm");

		for (size_t row = 0; name >= 0 && row < table_rows(table); row++) {
			struct cell *cells = table_row(table, row);
			size_t kind = cell_is_text(cells[name]) ? kind_length(cells[name].text) : 0;

			if (kind)
				cells[name].text = arena_format(&table->arena, "%.*s...", (int)kind,
								cells[name].text);
			if (id >= 0)
				cells[id] = cell_empty();
		}
	}
}
