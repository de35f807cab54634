/* Tables for a pull request. */
#include "base/escape.h"
#include "render/table_format.h"

enum { NAME_WIDTH = 80, DEEPEST_INDENT = 20 };

/* Entities, and not backslashes, so that nothing becomes markup, a link or a mention. */
static void plain(struct strbuf *out, const char *escaped)
{
	for (const char *at = escaped; *at; at++) {
		bool starts_link = (*at == ':' && at[1] == '/') ||
				   (*at == '.' && at - escaped >= 3 && has_prefix(at - 3, "www"));

		if (strchr("\\`*[]<>|&~$!@#", *at) || starts_link ||
		    (*at == '_' && (at == escaped || strchr(" _:(", at[-1]))))
			strbuf_format(out, "&#%d;", *at);
		else
			strbuf_char(out, *at);
		if (*at == '@' || *at == '#' || starts_link)
			strbuf_add(out, "&#8203;");
	}
}

static void write_cell(struct strbuf *out, struct cell cell)
{
	struct strbuf text = {0};

	if (cell.type == CELL_SYMBOL)
		render_symbol(&text, cell.text, NAME_WIDTH);
	else
		render_cell_text(&text, cell);
	plain(out, strbuf_text(&text));
	strbuf_release(&text);
}

static void write_item(struct strbuf *out, const char *text)
{
	strbuf_add(out, "- ");
	write_cell(out, cell_text(text));
	strbuf_char(out, '\n');
}

static bool holds_text(const struct table *table, size_t column)
{
	for (size_t row = 0; row < table_rows(table); row++)
		if (cell_is_text(table_row(table, row)[column]))
			return true;
	return false;
}

static void begin(const struct table_job *job)
{
	const struct table *table = job->table;

	vec_each(heading, &table->headings)
		write_item(job->out, *heading);
	if (table->headings.count)
		strbuf_char(job->out, '\n');
	if (!table_rows(table)) {
		strbuf_format(job->out, "%s\n", table->if_empty ? table->if_empty : "No rows.");
		return;
	}
	vec_each(column, &job->rendering->columns)
		strbuf_format(job->out, "| %s ", table->columns.at[column->index].name);
	strbuf_add(job->out, "|\n");
	vec_each(column, &job->rendering->columns)
		strbuf_add(job->out, holds_text(table, column->index) ? "|:--" : "|--:");
	strbuf_add(job->out, "|\n");
}

static void row(const struct table_job *job, const struct cell *cells)
{
	int depth = table_flagged_column(job->table, COLUMN_DEPTH);

	vec_each(column, &job->rendering->columns) {
		strbuf_add(job->out, "| ");
		if (depth >= 0 && column->index == 0)
			strbuf_repeat(job->out, "&ensp;",
				      (size_t)MIN(cells[depth].integer, DEEPEST_INDENT));
		write_cell(job->out, cells[column->index]);
		strbuf_char(job->out, ' ');
	}
	strbuf_add(job->out, "|\n");
}

static void end(const struct table_job *job)
{
	if (job->rendering->dropped || job->table->notes.count)
		strbuf_char(job->out, '\n');
	if (job->rendering->dropped)
		strbuf_format(job->out, "- %zu more rows\n", job->rendering->dropped);
	vec_each(note, &job->table->notes)
		write_item(job->out, *note);
}

const struct table_format markdown_format = {"markdown", true, begin, row, end};
