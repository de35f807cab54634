/* The view `waits` as a list, where the terminal has no room for two places in one row. */
#include <inttypes.h>

#include "render/render.h"

enum { OTHER_COLUMNS_WIDTH = 52, INDENT = 10 };

static void write_place(const char *label, struct cell place, const struct terminal *terminal,
			struct strbuf *out)
{
	if (!cell_is_text(place) || !*place.text)
		return;
	strbuf_format(out, "%*s%s", INDENT, "", label);
	render_symbol(out, place.text, terminal->width - INDENT - strlen(label));
	strbuf_char(out, '\n');
}

/* "FUNCTION, then CALL" takes a line for each. */
static void write_cause(struct cell where, const struct terminal *terminal, struct strbuf *out)
{
	static const char joint[] = ", then ";
	const char *call = cell_is_text(where) ? strstr(where.text, joint) : NULL;

	if (!call) {
		write_place("cause: ", where, terminal, out);
		return;
	}

	char *function = xformat("%.*s", (int)(call - where.text), where.text);

	write_place("cause: ", cell_symbol(function), terminal, out);
	write_place("then:  ", cell_symbol(call + strlen(joint)), terminal, out);
	free(function);
}

static void write_wait(const struct table *table, const struct cell *cells,
		       const struct terminal *terminal, struct strbuf *out)
{
	struct cell cause = cells[table_column(table, "cause_rank")];
	struct strbuf seconds = {0};

	render_cell_text(&seconds, cells[table_column(table, "seconds")]);
	render_style(out, terminal, STYLE_BOLD);
	strbuf_format(out, "%*s  ", INDENT - 2, strbuf_text(&seconds));
	render_style(out, terminal, STYLE_PLAIN);
	render_cell_text(out, cells[table_column(table, "kind")]);
	strbuf_format(out, ": rank %" PRId64 " waited", cells[table_column(table, "rank")].integer);
	if (cause.type != CELL_EMPTY)
		strbuf_format(out, " for rank %" PRId64, cause.integer);
	strbuf_char(out, '\n');
	write_place("in:    ", cells[table_column(table, "waited_in")], terminal, out);
	write_cause(cells[table_column(table, "where")], terminal, out);
	strbuf_release(&seconds);
}

static size_t widest(const struct table *table, const char *name)
{
	int column = table_column(table, name);
	size_t width = strlen(name);

	for (size_t row = 0; row < table_rows(table); row++)
		if (cell_is_text(table_row(table, row)[column]))
			width = MAX(width, strlen(table_row(table, row)[column].text));
	return width;
}

static bool print(const struct run *run, const struct view_options *options,
		  const struct table *table, const struct terminal *terminal, struct strbuf *out)
{
	(void)run, (void)options;
	if (!terminal->bounded ||
	    OTHER_COLUMNS_WIDTH + widest(table, "where") + widest(table, "waited_in") <=
		    terminal->width)
		return false;
	for (size_t row = 0; row < table_rows(table); row++)
		write_wait(table, table_row(table, row), terminal, out);
	return table_rows(table);
}

REGISTER(text_layout, waits) = {"waits", print, .is_list = true};
