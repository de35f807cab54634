/* Findings as a numbered list, since their sentences do not fit a table. */
#include "render/render.h"

enum { KIND, RANK, SECONDS, WHERE, MESSAGE, SEVERITY };
enum { INDENT = 4, WIDEST_PROSE = 100 };

static void write_finding(const struct cell *cells, size_t number, const struct terminal *terminal,
			  struct strbuf *out)
{
	bool is_error = !strcmp(cells[SEVERITY].text, "error");
	size_t width = MIN(terminal->width, WIDEST_PROSE);
	struct strbuf text = {0};

	strbuf_format(out, "%s%2zu. ", number > 1 ? "\n" : "", number);
	render_style(out, terminal, is_error ? STYLE_BAD : STYLE_BOLD);
	strbuf_format(out, "%s%s", is_error ? "error: " : "", cells[KIND].text);
	render_style(out, terminal, STYLE_PLAIN);
	if (cells[SECONDS].type != CELL_EMPTY) {
		strbuf_add(out, ", costing about ");
		render_cell_text(out, cells[SECONDS]);
	}
	if (cells[WHERE].type != CELL_EMPTY) {
		strbuf_format(out, "\n%*sin ", INDENT, "");
		render_symbol(out, cells[WHERE].text, terminal->width - INDENT - strlen("in "));
	}
	strbuf_format(out, "\n%*s", INDENT, "");
	render_cell_text(&text, cells[MESSAGE]);
	render_wrapped(out, strbuf_text(&text), INDENT, width);
	strbuf_char(out, '\n');
	strbuf_release(&text);
}

static bool print(const struct run *run, const struct view_options *options,
		  const struct table *table, const struct terminal *terminal, struct strbuf *out)
{
	(void)run, (void)options;
	for (size_t row = 0; row < table_rows(table); row++)
		write_finding(table_row(table, row), row + 1, terminal, out);
	return table_rows(table);
}

REGISTER(text_layout, advice) = {"advice", print, .is_list = true};
