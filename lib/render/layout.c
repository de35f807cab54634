/* Chooses a view's own text layout, and puts the headings and notes around it. */
#include "render/render.h"

enum { SCREEN_ITEMS = 10 };

static const struct text_layout *find_layout(const struct view *view,
					     const struct render_options *options)
{
	if (strcmp(options->format, "text") != 0 || options->columns || options->sort ||
	    options->no_header)
		return NULL;
	registry_each(text_layout, layout)
		if (!strcmp(layout->view, view->name) && (layout->is_list || options->top < 0))
			return layout;
	return NULL;
}

static size_t items_shown(size_t rows, const struct render_options *options)
{
	if (options->top > 0)
		return MIN(rows, (size_t)options->top);
	return options->top < 0 && options->terminal.interactive ? MIN(rows, SCREEN_ITEMS) : rows;
}

bool render_own_layout(const struct view *view, const struct run *run,
		       const struct view_options *viewing, const struct table *table,
		       const struct render_options *options, struct strbuf *out)
{
	const struct text_layout *layout = find_layout(view, options);
	size_t start = out->length, rows = table_rows(table);
	struct table shown = *table;

	if (!layout)
		return false;
	if (layout->is_list)
		shown.cells.count = items_shown(rows, options) * table->columns.count;
	render_headings(out, table, &options->terminal);
	if (!layout->print(run, viewing, &shown, &options->terminal, out)) {
		out->length = start;
		return false;
	}
	if (table_rows(&shown) < rows)
		strbuf_format(out, "%zu more; --top 0 shows all\n", rows - table_rows(&shown));
	strbuf_add(out, table->notes.count ? "\n" : "");
	render_notes(out, table, &options->terminal);
	return true;
}
