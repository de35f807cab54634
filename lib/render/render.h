/* render.h: prints a table as text, tsv, csv, json or markdown. */
#pragma once

#include "analysis/view.h"
#include "base/strbuf.h"

struct terminal {
	size_t width;
	bool bounded; /* the width is that of a terminal or of COLUMNS, and not just a habit */
	bool colour; /* never with NO_COLOR, or off a terminal */
	bool interactive; /* bars, and only the top rows */
};

struct terminal terminal_of(int fd);

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_BAD, STYLE_GOOD, STYLE_WARNING, STYLE_BAR };

/* Switches to a style, if the terminal has colour. */
void render_style(struct strbuf *out, const struct terminal *terminal, enum style style);
/* A bar for a share from 0 to 1, padded to the width. */
void render_bar(struct strbuf *out, const struct terminal *terminal, double share, size_t width);
/* Escaped text from column `indent`, broken at spaces to fit; no line end follows. */
void render_wrapped(struct strbuf *out, const char *text, size_t indent, size_t width);
void render_headings(struct strbuf *out, const struct table *table,
		     const struct terminal *terminal);
void render_notes(struct strbuf *out, const struct table *table, const struct terminal *terminal);
/* The columns that UTF-8 text takes. */
size_t text_width(const char *text, size_t length);

struct render_options {
	const char *format; /* "text", "tsv", "csv", "json" or "markdown" */
	const char *columns; /* --columns, or NULL */
	const char *sort; /* --sort, or NULL */
	long top; /* --top; 0 shows all rows, -1 leaves it to the format */
	bool no_header;
	struct terminal terminal;
};

/* Sorts and cuts the table as asked, and appends it. Only text and markdown include the notes. */
int render_table(struct table *table, const struct render_options *options, struct strbuf *out,
		 struct error *err);

/* The same in pieces, for a table that is drained: zero a struct rendering, and end it once. */
struct rendering {
	VEC(struct shown_column {
		size_t index;
		size_t width;
		bool right_aligned;
		bool shrinks; /* names and prose, but not a word that users would copy */
		bool wraps;
	}) columns;
	size_t rows; /* printed so far */
	size_t dropped; /* by --top */
	double bar_scale; /* the value of a full bar; 0 for no bars */
	bool started;
};

int render_rows(struct rendering *rendering, struct table *table,
		const struct render_options *options, struct strbuf *out, struct error *err);
void render_end(struct rendering *rendering, const struct table *table,
		const struct render_options *options, struct strbuf *out);

/* For CLI_CHOICE: text, tsv, csv, json and markdown. */
const char *render_format_choice(size_t index);

/* A cell as a plain number. False, with nothing written, if it holds none. */
bool render_cell_number(struct strbuf *out, struct cell cell);
/* A cell as text output shows it: units scaled, control characters harmless. */
void render_cell_text(struct strbuf *out, struct cell cell);
/* A cell as a JSON value. */
void render_cell_json(struct strbuf *out, struct cell cell);
/* A function's name within `width` columns: arguments, then templates, then scopes give way. */
void render_symbol(struct strbuf *out, const char *name, size_t width);

/* A view's own text layout, between the headings and the notes, in place of the plain table. Each
 * is a REGISTER(text_layout, VIEW). */
struct text_layout {
	const char *view;
	/* Returns false, having written nothing, to leave this table to the plain layout. */
	bool (*print)(const struct run *run, const struct view_options *options,
		      const struct table *table, const struct terminal *terminal,
		      struct strbuf *out);
	bool is_list; /* it prints the rows one by one, so --top applies */
};
REGISTRY(text_layout);

/* False, with nothing written, if the view has no layout or the options ask for the plain table. */
bool render_own_layout(const struct view *view, const struct run *run,
		       const struct view_options *viewing, const struct table *table,
		       const struct render_options *options, struct strbuf *out);

/* The summary on one screen, as the wrappers print it; `next` names the run to `report`. */
void render_summary(const struct table *summary, const char *next, const struct terminal *terminal,
		    struct strbuf *out);
