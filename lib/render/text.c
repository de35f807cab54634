/* Tables for a terminal: aligned, scaled and fitted to its width. */
#include "base/escape.h"
#include "render/table_format.h"

enum {
	GAP = 2,
	BAR_WIDTH = 10,
	WIDEST_NAME = 90,
	READABLE_NAME = 36, /* below this, trailing columns give way */
	NARROWEST_TEXT = 16,
	SHORT_TEXT = 20, /* such as a date: not worth shortening */
	READABLE_PROSE = 40,
	PROSE_INDENT = 4,
};

static unsigned flags_of(const struct table_job *job, const struct shown_column *column)
{
	return job->table->columns.at[column->index].flags;
}

static size_t indent_of(const struct table_job *job, const struct cell *cells, size_t column)
{
	int depth = column == 0 ? table_flagged_column(job->table, COLUMN_DEPTH) : -1;

	return depth < 0 ? 0 : (size_t)cells[depth].integer;
}

/* Symbols, and text within a bounded width, are shortened to `width`. */
static void format_cell(const struct table_job *job, const struct cell *cells,
			const struct shown_column *column, size_t width, struct strbuf *text)
{
	struct cell cell = cells[column->index];
	size_t indent = indent_of(job, cells, column->index);

	text->length = 0;
	if (indent > width / 2) {
		strbuf_format(text, "%*s+%zu ", (int)(width / 2), "", indent - width / 2);
		indent = text->length;
	} else {
		strbuf_repeat(text, " ", indent);
	}
	if (cell_is_text(cell) && flags_of(job, column) & COLUMN_FILE)
		cell.text = basename(cell.text);
	if (cell.type == CELL_SYMBOL || (cell.type == CELL_TEXT && job->options->terminal.bounded))
		render_symbol(text, cell.text, width - MIN(indent, width));
	else if (cell.type == CELL_NS && flags_of(job, column) & COLUMN_MOMENT)
		strbuf_format(text, "%11.6f", cell_value(cell));
	else
		render_cell_text(text, cell);
}

/* Cells carry their own units, so "_s" is left off, and "_pct" is short. */
static void format_heading(const struct table_job *job, const struct shown_column *column,
			   struct strbuf *text)
{
	const char *name = job->table->columns.at[column->index].name;

	text->length = 0;
	strbuf_add(text, name);
	if (has_suffix(name, "_s")) {
		text->length -= strlen("_s");
	} else if (has_suffix(name, "_pct")) {
		text->length -= strlen("_pct");
		strbuf_char(text, '%');
	}
}

static void measure(const struct table_job *job)
{
	const struct table *table = job->table;
	struct strbuf text = {0};

	vec_each(column, &job->rendering->columns) {
		format_heading(job, column, &text);
		*column = (struct shown_column){column->index, text.length, .right_aligned = true};
		for (size_t row = 0; row < table_rows(table); row++) {
			const struct cell *cells = table_row(table, row);
			struct cell cell = cells[column->index];

			format_cell(job, cells, column,
				    cell.type == CELL_SYMBOL ? WIDEST_NAME : SIZE_MAX, &text);
			column->width = MAX(column->width, text_width(text.data, text.length));
			column->right_aligned &= !cell_is_text(cell);
			column->shrinks |=
				cell.type == CELL_SYMBOL ||
				(cell.type == CELL_TEXT &&
				 (strchr(cell.text, ' ') || column->width > READABLE_NAME));
		}
		column->shrinks &= column->width > SHORT_TEXT;
	}
	strbuf_release(&text);
}

/* The width of a line if no column that shrinks were wider than `most`. */
static size_t line_width(const struct rendering *rendering, size_t most)
{
	size_t width = 0;

	vec_each(column, &rendering->columns)
		if (!column->wraps)
			width += GAP + (column->shrinks ? MIN(column->width, most) : column->width);
	return width - GAP;
}

static void shrink(struct rendering *rendering, size_t width)
{
	size_t most = width;

	while (most > NARROWEST_TEXT && line_width(rendering, most) > width)
		most--;
	vec_each(column, &rendering->columns)
		if (column->shrinks)
			column->width = MIN(column->width, most);
}

/* From the right, while the line is too wide. Of the first three, only a minor one may go. */
static void drop_columns(const struct table_job *job, bool only_minor)
{
	struct rendering *rendering = job->rendering;

	for (size_t i = rendering->columns.count;
	     i-- > (only_minor ? 1 : 3) &&
	     line_width(rendering, READABLE_NAME) > job->options->terminal.width;) {
		struct shown_column *column = &rendering->columns.at[i];
		unsigned flags = flags_of(job, column);

		if (only_minor ? flags & COLUMN_MINOR
			       : !column->wraps &&
					 !(flags & (COLUMN_KEY | COLUMN_MAIN | COLUMN_ESSENTIAL)))
			memmove(column, column + 1,
				(--rendering->columns.count - i) * sizeof(*column));
	}
}

static void fit(const struct table_job *job)
{
	struct rendering *rendering = job->rendering;
	struct shown_column *last = &rendering->columns.at[rendering->columns.count - 1];

	last->wraps = last > rendering->columns.at && last->shrinks &&
		      line_width(rendering, WIDEST_NAME) > job->options->terminal.width;
	if (!job->options->columns) {
		drop_columns(job, true);
		drop_columns(job, false);
	}
	shrink(rendering, job->options->terminal.width);
}

/* Bars take the room that is left, or that long names can spare. */
static void plan_bars(const struct table_job *job)
{
	struct rendering *rendering = job->rendering;
	int main_column = table_flagged_column(job->table, COLUMN_MAIN);
	size_t room = job->options->terminal.width - GAP - BAR_WIDTH;
	bool is_shown = false;

	vec_each(column, &rendering->columns)
		is_shown |= (int)column->index == main_column && column->right_aligned;
	if (!is_shown || job->table->drain ||
	    rendering->columns.at[rendering->columns.count - 1].wraps ||
	    line_width(rendering, READABLE_NAME) > room)
		return;
	shrink(rendering, room);
	for (size_t row = 0; row < table_rows(job->table); row++)
		rendering->bar_scale = MAX(rendering->bar_scale,
					   cell_value(table_row(job->table, row)[main_column]));
}

static void end_line(struct strbuf *out)
{
	while (out->length && out->data[out->length - 1] == ' ')
		out->length--;
	strbuf_char(out, '\n');
}

static bool has_bar(const struct table_job *job, const struct shown_column *column)
{
	return job->rendering->bar_scale > 0 &&
	       (int)column->index == table_flagged_column(job->table, COLUMN_MAIN);
}

static void write_padded(struct strbuf *out, const struct shown_column *column, const char *text,
			 size_t length)
{
	size_t padding = column->width - MIN(text_width(text, length), column->width);

	strbuf_repeat(out, " ", column->right_aligned ? padding : 0);
	strbuf_bytes(out, text, length);
	strbuf_repeat(out, " ", GAP + (column->right_aligned ? 0 : padding));
}

static void write_header(const struct table_job *job)
{
	struct strbuf text = {0};

	render_style(job->out, &job->options->terminal, STYLE_BOLD);
	vec_each(column, &job->rendering->columns) {
		format_heading(job, column, &text);
		if (column->wraps && line_width(job->rendering, SIZE_MAX) + GAP + text.length >
					     job->options->terminal.width) {
			end_line(job->out);
			strbuf_repeat(job->out, " ", PROSE_INDENT);
		}
		write_padded(job->out, column, text.data, text.length);
		strbuf_repeat(job->out, " ", has_bar(job, column) ? BAR_WIDTH + GAP : 0);
	}
	end_line(job->out);
	render_style(job->out, &job->options->terminal, STYLE_PLAIN);
	strbuf_release(&text);
}

void render_headings(struct strbuf *out, const struct table *table, const struct terminal *terminal)
{
	struct strbuf text = {0};

	vec_each(heading, &table->headings) {
		text.length = 0;
		escape_terminal(&text, *heading);
		render_wrapped(out, strbuf_text(&text), 0,
			       terminal->bounded ? terminal->width : SIZE_MAX);
		strbuf_char(out, '\n');
	}
	if (table->headings.count)
		strbuf_char(out, '\n');
	strbuf_release(&text);
}

static void begin(const struct table_job *job)
{
	const struct render_options *options = job->options;

	if (!options->no_header)
		render_headings(job->out, job->table, &options->terminal);
	if (!table_rows(job->table)) {
		render_wrapped(job->out, job->table->if_empty ?: "No rows.", 0,
			       options->terminal.bounded ? options->terminal.width : SIZE_MAX);
		strbuf_char(job->out, '\n');
		return;
	}
	measure(job);
	if (options->terminal.bounded)
		fit(job);
	if (options->terminal.interactive)
		plan_bars(job);
	if (!options->no_header)
		write_header(job);
}

static enum style style_of(struct cell cell)
{
	static const struct {
		const char *word;
		enum style style;
	} styles[] = {
		{"slower", STYLE_BAD},  {"faster", STYLE_GOOD},     {"unclear", STYLE_DIM},
		{"failed", STYLE_BAD},  {"aborted", STYLE_BAD},     {"killed", STYLE_BAD},
		{"suspect", STYLE_BAD}, {"running", STYLE_WARNING}, {"throttled", STYLE_WARNING}};

	for (size_t i = 0; cell.type == CELL_TEXT && i < COUNT_OF(styles); i++)
		if (!strcmp(cell.text, styles[i].word))
			return styles[i].style;
	return STYLE_PLAIN;
}

/* Prose in the last column is wrapped, below the row if the column is narrow. */
static void write_prose(const struct table_job *job, struct cell cell, size_t indent)
{
	size_t width = job->options->terminal.width;
	struct strbuf text = {0};

	if (cell.type == CELL_SYMBOL)
		render_symbol(&text, cell.text, width - PROSE_INDENT);
	else
		render_cell_text(&text, cell);
	if (text.length && indent + MIN(text.length, READABLE_PROSE) > width) {
		end_line(job->out);
		strbuf_repeat(job->out, " ", indent = PROSE_INDENT);
	}
	render_wrapped(job->out, strbuf_text(&text), indent, width);
	strbuf_release(&text);
}

static void row(const struct table_job *job, const struct cell *cells)
{
	const struct terminal *terminal = &job->options->terminal;
	const struct rendering *rendering = job->rendering;
	struct strbuf text = {0};
	size_t at = 0;

	vec_each(column, &rendering->columns) {
		struct cell cell = cells[column->index];
		enum style style = terminal->colour ? style_of(cell) : STYLE_PLAIN;

		if (style != STYLE_PLAIN)
			render_style(job->out, terminal, style);
		if (column->wraps) {
			write_prose(job, cell, at);
		} else {
			/* Widths were measured on the first rows of a stream only. */
			format_cell(job, cells, column,
				    terminal->bounded ? column->width
						      : MAX(column->width, WIDEST_NAME),
				    &text);
			write_padded(job->out, column, strbuf_text(&text), text.length);
		}
		if (style != STYLE_PLAIN)
			render_style(job->out, terminal, STYLE_PLAIN);
		at += column->width + GAP;
		if (has_bar(job, column)) {
			render_bar(job->out, terminal, cell_value(cell) / rendering->bar_scale,
				   BAR_WIDTH);
			strbuf_repeat(job->out, " ", GAP);
			at += BAR_WIDTH + GAP;
		}
	}
	end_line(job->out);
	strbuf_release(&text);
}

static void end(const struct table_job *job)
{
	const struct terminal *terminal = &job->options->terminal;
	size_t dropped = job->rendering->dropped;

	if (dropped && !job->options->no_header) {
		render_style(job->out, terminal, STYLE_DIM);
		strbuf_format(job->out, "%s%zu more row%s; --top 0 shows all",
			      job->table->has_enough ? "at least " : "", dropped,
			      dropped == 1 ? "" : "s");
		render_style(job->out, terminal, STYLE_PLAIN);
		strbuf_char(job->out, '\n');
	}
	if (job->table->notes.count)
		strbuf_char(job->out, '\n');
	render_notes(job->out, job->table, terminal);
}

const struct table_format text_format = {"text", true, begin, row, end};
