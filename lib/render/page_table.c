/* page_table.c: a table as a page holds it. */
#include "base/escape.h"
#include "render/page.h"
#include "render/render.h"

/* A dozen tables share the page with the timeline. */
enum { MOST_TABLE_BYTES = 400 << 10, MOST_RANKS_TABLE_BYTES = 3 << 20 };

static const char *const type_names[] = {
	[CELL_EMPTY] = "text", [CELL_TEXT] = "text",       [CELL_SYMBOL] = "symbol",
	[CELL_ID] = "id",      [CELL_COUNT] = "count",     [CELL_BYTES] = "bytes",
	[CELL_NS] = "seconds", [CELL_PERCENT] = "percent", [CELL_NUMBER] = "number",
};

static enum cell_type column_type(const struct table *table, size_t column)
{
	for (size_t row = 0; row < table_rows(table); row++)
		if (table_row(table, row)[column].type != CELL_EMPTY)
			return table_row(table, row)[column].type;
	return CELL_EMPTY;
}

static void write_column(struct strbuf *out, const struct column *column, enum cell_type type)
{
	strbuf_add(out, "{\"name\":");
	escape_json(out, column->name);
	strbuf_add(out, ",\"help\":");
	escape_json(out, column->help ? column->help : "");
	strbuf_format(out, ",\"type\":\"%s\",\"main\":%s,\"depth\":%s,\"extra\":%s}",
		      type_names[type], column->flags & COLUMN_MAIN ? "true" : "false",
		      column->flags & COLUMN_DEPTH ? "true" : "false",
		      column->flags & COLUMN_EXTRA ? "true" : "false");
}

static void write_row(struct strbuf *out, const struct cell *cells, const enum cell_type *types,
		      size_t count)
{
	strbuf_char(out, '[');
	for (size_t i = 0; i < count; i++) {
		bool unusual = cells[i].type != CELL_EMPTY && cells[i].type != types[i];

		page_item(out);
		if (unusual)
			strbuf_format(out,
				      "{\"type\":\"%s\",\"value\":", type_names[cells[i].type]);
		render_cell_json(out, cells[i]);
		if (unusual)
			strbuf_char(out, '}');
	}
	strbuf_char(out, ']');
}

void page_table(struct strbuf *out, const char *name, const struct table *table)
{
	size_t most_bytes = strcmp(name, "ranks") != 0 ? MOST_TABLE_BYTES : MOST_RANKS_TABLE_BYTES;
	size_t columns = table->columns.count, all_rows = table_rows(table), rows = 0;
	enum cell_type *types = xcalloc(columns, sizeof(*types));

	strbuf_add(out, "{\"name\":");
	escape_json(out, name);
	page_member(out, "columns");
	strbuf_char(out, '[');
	for (size_t i = 0; i < columns; i++) {
		types[i] = column_type(table, i);
		page_item(out);
		write_column(out, &table->columns.at[i], types[i]);
	}
	strbuf_add(out, "],\"rows\":[");
	for (size_t start = out->length; rows < all_rows && out->length - start < most_bytes;
	     rows++) {
		page_item(out);
		write_row(out, table_row(table, rows), types, columns);
	}
	strbuf_format(out, "],\"omitted\":%zu", all_rows - rows);
	page_member(out, "headings");
	page_strings(out, table->headings.at, table->headings.count);
	page_member(out, "notes");
	page_strings(out, table->notes.at, table->notes.count);
	strbuf_char(out, '}');
	free(types);
}
