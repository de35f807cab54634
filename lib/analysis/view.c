#include "analysis/view.h"

#include "analysis/kept.h"

const struct view *view_find(const char *name)
{
	registry_each(view, view)
		if (!strcmp(view->name, name))
			return view;
	return NULL;
}

const char *view_choice(size_t index)
{
	registry_each(view, view) {
		size_t earlier = 0;

		registry_each(view, other)
			earlier += strcmp(other->name, view->name) < 0;
		if (earlier == index)
			return view->name;
	}
	return NULL;
}

const struct view *view_default(const struct run *run)
{
	if (run->catalog->has_code)
		return view_find("flat");
	vec_each(function, &run->catalog->functions)
		if (function->kind == FRAME_TASK)
			return view_find("tasks");
	return view_find("summary");
}

void view_select(const struct view *view, struct selection *selection)
{
	selection->keep_paths = view && view->needs_paths;
	selection->needs_timeline = view && view->needs_timeline;
	selection->totals_suffice = !view || view->totals_suffice;
	selection->condense = view ? view->condense : NULL;
}

static void average_repeats(struct table *table, size_t repeats)
{
	for (size_t i = 0; repeats > 1 && i < table->cells.count; i++) {
		struct cell *cell = &table->cells.at[i];

		if (!(table->columns.at[i % table->columns.count].flags & COLUMN_SUM) ||
		    cell->type <= CELL_ID)
			continue;
		if (cell->type == CELL_COUNT && cell->integer % (int64_t)repeats)
			*cell = cell_number((double)cell->integer);
		if (cell->type >= CELL_PERCENT)
			cell->number /= (double)repeats;
		else
			cell->integer /= (int64_t)repeats;
	}
}

/* A row is known by its name and its functions; without a name, by any of its text. */
static bool row_matches(const struct table *table, size_t row, int name, struct pattern *pattern)
{
	const struct cell *cells = table_row(table, row);

	for (int i = 0; i < (int)table->columns.count; i++)
		if (cell_is_text(cells[i]) &&
		    (name < 0 || i == name || cells[i].type == CELL_SYMBOL) &&
		    pattern_matches(pattern, cells[i].text))
			return true;
	return false;
}

/* In a tree, a row that matches stands for all below it, and a kept row keeps those above. */
static void filter_rows(struct table *table, struct pattern *pattern, bool keep_matches)
{
	if (!pattern)
		return;
	size_t rows = table_rows(table), *parents = table_parents(table);
	bool *marked = xcalloc(rows, sizeof(*marked));
	int name = table_column(table, "name");

	for (size_t row = 0; row < rows; row++)
		marked[row] = (parents && parents[row] && marked[parents[row] - 1]) ||
			      row_matches(table, row, name, pattern);
	for (size_t row = rows; row--;)
		if (!keep_matches)
			marked[row] = !marked[row];
		else if (marked[row] && parents && parents[row])
			marked[parents[row] - 1] = true;
	table_keep_rows(table, marked);
	free(marked);
	free(parents);
}

void view_filter(struct table *table, const struct view_options *options)
{
	filter_rows(table, options->exclude, false);
	filter_rows(table, options->filter, true);
}

struct build {
	const struct view *view;
	const struct run *run;
	const struct view_options *options;
};

static void finish_rows(struct table *table, const struct build *build)
{
	bool is_kept = build->run->is_summary && !build->view->totals_suffice;

	if (!is_kept)
		average_repeats(table, build->run->repeats);
	if (is_kept || !build->view->filters_itself)
		view_filter(table, build->options);
}

static void drain_rows(struct table *table, void *context)
{
	const struct build *build = context;

	finish_rows(table, build);
	build->options->drain(table, build->options->drain_context);
}

int view_build(const struct view *view, const struct run *run, const struct view_options *options,
	       struct table *table, struct error *err)
{
	struct build build = {view, run, options};

	table_init(table, view->columns);
	bool is_kept = run->is_summary && !view->totals_suffice;

	if (view->streams && options->drain) {
		table->drain = drain_rows;
		table->drain_context = &build;
	}
	int status = is_kept ? kept_table_read(run, view, table, err)
			     : view->build(run, options, table, err);
	size_t rows = table_rows(table);

	if (is_kept && options->source)
		table_note(
			table,
			"--source has no effect: a summary keeps this view as it was by default");
	table->drain = NULL;
	table->drain_context = NULL;
	finish_rows(table, &build);
	if ((rows || view->filters_itself) && !table_rows(table) &&
	    (options->filter || options->exclude))
		table->if_empty = "No row matches.";
	return status;
}
