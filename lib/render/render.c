#include "render/table_format.h"

enum { SCREEN_ROWS = 30, SCREEN_TREE_ROWS = 45 };

static const struct table_format *const formats[] = {&text_format, &tsv_format, &csv_format,
						     &json_format, &markdown_format};

const char *render_format_choice(size_t index)
{
	return index < COUNT_OF(formats) ? formats[index]->name : NULL;
}

static const struct table_format *format_of(const struct render_options *options)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (!strcmp(formats[i]->name, options->format))
			return formats[i];
	return &text_format;
}

static bool is_blank(const struct table *table, size_t column)
{
	for (size_t row = 0; row < table_rows(table); row++) {
		struct cell cell = table_row(table, row)[column];

		if (cell_is_text(cell) ? *cell.text : cell.type != CELL_EMPTY)
			return false;
	}
	return true;
}

static int choose_named_columns(struct rendering *rendering, const struct table *table,
				const char *names, struct error *err)
{
	char *list = xstrdup(names), *rest = NULL;
	int index = 0;

	for (char *name = strtok_r(list, ", ", &rest); name && index >= 0;
	     name = strtok_r(NULL, ", ", &rest))
		if ((index = table_find_column(table, name, err)) >= 0)
			vec_add(&rendering->columns)->index = (size_t)index;
	free(list);
	if (index >= 0 && !rendering->columns.count)
		return error_set(err, "--columns needs the name of a column");
	return MIN(index, 0);
}

static void choose_columns(struct rendering *rendering, const struct table *table,
			   const struct table_format *format)
{
	for (size_t i = 0; format->for_people && i < table->columns.count; i++)
		if (table->columns.at[i].flags & COLUMN_GROUP)
			vec_add(&rendering->columns)->index = i;
	for (size_t i = 0; i < table->columns.count; i++) {
		bool is_hidden = (table->columns.at[i].flags &
				  (COLUMN_EXTRA | COLUMN_GROUP | COLUMN_DEPTH)) ||
				 (!table->drain && is_blank(table, i));

		if (!format->for_people || !is_hidden)
			vec_add(&rendering->columns)->index = i;
	}
}

/* 0 for no limit. */
static size_t row_limit(const struct table *table, const struct render_options *options)
{
	if (options->top >= 0)
		return (size_t)options->top;
	if (format_of(options) == &markdown_format)
		return SCREEN_ROWS;
	if (format_of(options) != &text_format || !options->terminal.interactive)
		return 0;
	return table_flagged_column(table, COLUMN_DEPTH) >= 0 ? SCREEN_TREE_ROWS : SCREEN_ROWS;
}

int render_rows(struct rendering *rendering, struct table *table,
		const struct render_options *options, struct strbuf *out, struct error *err)
{
	const struct table_format *format = format_of(options);
	const struct table_job job = {rendering, table, options, out};
	size_t limit = row_limit(table, options);

	if (limit && rendering->rows == limit) {
		rendering->dropped += table_rows(table);
		return 0;
	}
	rendering->dropped += table_keep_top(table, limit ? limit - rendering->rows : 0);
	if (!rendering->started && (table_rows(table) || !table->drain)) {
		if (!options->columns)
			choose_columns(rendering, table, format);
		else if (choose_named_columns(rendering, table, options->columns, err) < 0)
			return -1;
		rendering->started = true;
		format->begin(&job);
	}
	for (size_t row = 0; row < table_rows(table); row++, rendering->rows++)
		format->row(&job, table_row(table, row));
	return 0;
}

void render_end(struct rendering *rendering, const struct table *table,
		const struct render_options *options, struct strbuf *out)
{
	const struct table_format *format = format_of(options);

	if (rendering->started && format->end)
		format->end(&(struct table_job){rendering, table, options, out});
	vec_release(&rendering->columns);
}

int render_table(struct table *table, const struct render_options *options, struct strbuf *out,
		 struct error *err)
{
	struct rendering rendering = {0};

	if (options->sort && table_sort_by_name(table, options->sort, err) < 0)
		return -1;
	int status = render_rows(&rendering, table, options, out, err);

	render_end(&rendering, table, options, out);
	return status;
}
