/* render.h: prints a table as text, tsv, csv, json or markdown. */
#pragma once

#include "analysis/view.h"
#include "base/strbuf.h"

struct terminal {
	size_t width;
	bool colour; /* never with NO_COLOR, or off a terminal */
	bool interactive; /* bars, and only the top rows */
};

struct terminal terminal_of(int fd);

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

/* A cell as text output shows it: units scaled, control characters harmless. */
void render_cell_text(struct strbuf *out, struct cell cell);
/* A cell as a JSON value. */
void render_cell_json(struct strbuf *out, struct cell cell);
/* A function's name within `width` columns: arguments, then templates, then scopes give way. */
void render_symbol(struct strbuf *out, const char *name, size_t width);

/* A view's own text layout, in place of the plain table. Each is a REGISTER(text_layout, VIEW). */
struct text_layout {
	const char *view;
	/* Returns false, having written nothing, to leave this table to the plain layout. */
	bool (*print)(const struct run *run, const struct view_options *options,
		      const struct table *table, const struct terminal *terminal,
		      struct strbuf *out);
};
REGISTRY(text_layout);
