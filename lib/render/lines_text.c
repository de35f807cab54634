/* `lines --filter NAME`: the source, with times beside it. */
#include <sys/stat.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/lines.h"
#include "render/render.h"
#include "render/source_file.h"

enum { NAME, FILE_NAME, LINE, SELF, SELF_SHARE, TOTAL };
enum { CONTEXT_LINES = 4, LONGEST_GAP = 20, MOST_LISTINGS = 10, TAB_WIDTH = 4, MARGIN = 36 };

struct listing {
	const struct terminal *terminal;
	struct strbuf *out;
	VEC(const struct cell *) rows; /* of one function in one file, by line */
};

static int by_line(const void *a, const void *b)
{
	return COMPARE((*(const struct cell *const *)a)[LINE].integer,
		       (*(const struct cell *const *)b)[LINE].integer);
}

static void write_column(struct strbuf *out, struct cell cell, int width)
{
	struct strbuf text = {0};

	if (cell_value(cell) != 0)
		render_cell_text(&text, cell);
	strbuf_format(out, "%*s ", width, strbuf_text(&text));
	strbuf_release(&text);
}

static void write_line(const struct listing *listing, const struct cell *row, uint64_t number,
		       const char *source)
{
	struct strbuf *out = listing->out, spaced = {0};
	bool is_hot = row && cell_value(row[SELF_SHARE]) >= 5;
	size_t room = listing->terminal->bounded ? listing->terminal->width - MARGIN : SIZE_MAX;

	render_style(out, listing->terminal, is_hot ? STYLE_BAD : row ? STYLE_PLAIN : STYLE_DIM);
	write_column(out, row ? row[SELF] : cell_empty(), 9);
	write_column(out, row ? row[SELF_SHARE] : cell_empty(), 6);
	write_column(out, row ? row[TOTAL] : cell_empty(), 9);
	write_column(out, cell_id(number), 6);
	for (; *source && (spaced.length < room || (*source & 0xc0) == 0x80); source++)
		if (*source == '\t')
			strbuf_repeat(
				&spaced, " ",
				MIN(TAB_WIDTH - spaced.length % TAB_WIDTH, room - spaced.length));
		else
			strbuf_char(&spaced, *source);
	strbuf_add(out, spaced.length ? "| " : "|");
	escape_terminal(out, strbuf_text(&spaced));
	render_style(out, listing->terminal, STYLE_PLAIN);
	strbuf_char(out, '\n');
	strbuf_release(&spaced);
}

/* Rows that the source does not reach are listed without it. */
static void write_source(const struct listing *listing, struct lines *source)
{
	struct error ignored;
	size_t next = 0, length;
	int64_t last = 0;
	char *text;

	for (; next < listing->rows.count && listing->rows.at[next][LINE].type == CELL_EMPTY;
	     next++)
		write_line(listing, listing->rows.at[next], 0, "(no line)");
	while (source && lines_next(source, &text, &length, &ignored) > 0) {
		int64_t number = (int64_t)source->number;
		int64_t coming = next < listing->rows.count ? listing->rows.at[next][LINE].integer
							    : INT64_MAX;

		if (number == coming) {
			write_line(listing, listing->rows.at[next++], source->number, text);
			last = number;
		} else if (coming - number <= CONTEXT_LINES ||
			   (last &&
			    (number - last <= CONTEXT_LINES || coming - last <= LONGEST_GAP))) {
			write_line(listing, NULL, source->number, text);
		} else if (coming == INT64_MAX) {
			break;
		} else if (last && number == last + CONTEXT_LINES + 1) {
			write_line(listing, NULL, 0, "...");
		}
	}
	for (; next < listing->rows.count; next++)
		write_line(listing, listing->rows.at[next],
			   (uint64_t)listing->rows.at[next][LINE].integer, "");
}

static void write_listing(const struct listing *listing, const struct cell *first,
			  const struct run *run, const struct view_options *options)
{
	char *path = source_file_find(first[FILE_NAME].text, &options->source_dirs);
	struct strbuf *out = listing->out;
	struct lines source = {0};
	struct stat status;
	struct error err;
	bool is_open = path && stat(path, &status) == 0 && lines_open(&source, path, &err) == 0;

	render_style(out, listing->terminal, STYLE_BOLD);
	render_symbol(out, first[NAME].text, listing->terminal->width);
	render_style(out, listing->terminal, STYLE_PLAIN);
	strbuf_char(out, '\n');
	escape_terminal(out, is_open ? path : first[FILE_NAME].text);
	if (!*first[FILE_NAME].text)
		strbuf_add(out, "It has no debug information: build it with -g.");
	else if (!is_open)
		strbuf_add(out, " was not found; --source-dir says where to look");
	else if (run->start_unix_ns && status.st_mtime > run->start_unix_ns / NS_PER_SECOND)
		strbuf_add(out, " is newer than the run, so its lines may have moved");
	strbuf_format(out, "\n%9s %6s %9s %6s\n", "self", "share", "total", "line");
	write_source(listing, is_open ? &source : NULL);
	lines_close(&source);
	free(path);
}

static bool print(const struct run *run, const struct view_options *options,
		  const struct table *table, const struct terminal *terminal, struct strbuf *out)
{
	size_t rows = table_rows(table), listings = 0;

	if (!options->filter || !rows)
		return false;
	struct listing listing = {terminal, out};
	bool *listed = xcalloc(rows, sizeof(*listed));

	for (size_t first = 0; first < rows; first++) {
		const struct cell *head = table_row(table, first);

		if (listed[first])
			continue;
		strbuf_add(out, listings ? "\n" : "");
		if (listings++ == MOST_LISTINGS) {
			strbuf_add(out,
				   "More functions match: narrow --filter, or use --format tsv.\n");
			break;
		}
		listing.rows.count = 0;
		for (size_t row = first; row < rows; row++) {
			const struct cell *cells = table_row(table, row);

			if (cells[NAME].text == head[NAME].text &&
			    cells[FILE_NAME].text == head[FILE_NAME].text) {
				*vec_add(&listing.rows) = cells;
				listed[row] = true;
			}
		}
		vec_sort(&listing.rows, by_line);
		write_listing(&listing, head, run, options);
	}
	vec_release(&listing.rows);
	free(listed);
	return true;
}

REGISTER(text_layout, lines) = {"lines", print};
