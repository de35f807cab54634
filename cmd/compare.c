#include "compare.h"

#include <unistd.h>

#include "analysis/diff/comparison.h"
#include "analysis/events.h"
#include "base/output.h"
#include "command.h"
#include "format/input.h"
#include "render/diff_page.h"
#include "selection.h"

int compare_load(struct side *side, char *const *inputs, size_t count,
		 const struct compare_request *request, struct error *err)
{
	struct selection selection = request->selection;

	selection.splits_repeats = selection.needs_setup = true;
	struct run *run = input_load(inputs, count, &selection, err);

	if (!run)
		return -1;
	side_add(side, run);
	return side_require_repeats(side, err);
}

static void note_weaknesses(const struct side *side, const char *letter, struct table *table)
{
	vec_each(run, &side->runs) {
		struct table own = {0};

		view_note_weaknesses(*run, &own);
		if ((*run)->selection.needs_timeline)
			note_timeline_weaknesses(*run, &own);
		vec_each(note, &own.notes)
			table_note(table, "%s: %s", letter, *note);
		table_release(&own);
	}
}

static int render(struct table *table, const struct pair *pair,
		  const struct compare_request *request, struct strbuf *out, struct error *err)
{
	const struct render_options *rendering = &request->rendering;

	if (strcmp(rendering->format, "html") != 0)
		return render_table(table, rendering, out, err);
	if (rendering->sort && table_sort_by_name(table, rendering->sort, err) < 0)
		return -1;
	table_keep_top(table, (size_t)MAX(rendering->top, 0));
	diff_page_write(out, table, pair, &request->viewing);
	return 0;
}

int compare_print(struct table *table, const struct pair *pair,
		  const struct compare_request *request, struct error *err)
{
	const char *format = request->rendering.format;
	bool shows_headings = !strcmp(request->output, "-") && !request->rendering.no_header &&
			      (!strcmp(format, "text") || !strcmp(format, "markdown"));
	struct output output = {0};

	if (request->output[0] && output_open(&output, request->output, err) < 0)
		return -1;
	int status = render(table, pair, request, &output.text, err);

	if (status == 0 && !request->output[0]) {
		write_all(STDERR_FILENO, output.text.data, output.text.length);
		strbuf_release(&output.text);
		return 0;
	}
	for (size_t i = 0; status == 0 && !shows_headings && i < table->headings.count; i++)
		say("%s", table->headings.at[i]);
	if (status == 0 && (status = output_commit(&output, err)) == 0)
		print_notes(table, format);
	output_abandon(&output);
	return status;
}

/* A baseline has no functions, so against one only times and counts can be compared. */
static const struct view *default_view(const struct side *a, const struct side *b)
{
	const struct view *view = view_default(a->runs.at[0]);

	if (side_is_baseline(a) || side_is_baseline(b))
		return view_find("counters");
	return view == view_default(b->runs.at[0]) ? view : view_find("summary");
}

/* Most functions are only on the way to others, and would fill a CI log with zeros. */
static void drop_idle_rows(struct table *table, const struct compare_request *request)
{
	enum { A = 1, B = 2 };
	const char *format = request->rendering.format;
	bool is_for_people =
		!strcmp(format, "text") || !strcmp(format, "markdown") || !strcmp(format, "html");

	if (!is_for_people || request->viewing.filter || request->rendering.top >= 0 ||
	    table_flagged_column(table, COLUMN_DEPTH) >= 0)
		return;
	bool *kept = xcalloc(table_rows(table), sizeof(*kept));

	for (size_t row = 0; row < table_rows(table); row++)
		kept[row] = cell_value(table_row(table, row)[A]) != 0 ||
			    cell_value(table_row(table, row)[B]) != 0;
	table_keep_rows(table, kept);
	free(kept);
}

int compare_sides(const struct side *a, const struct side *b, const struct compare_request *request,
		  struct error *err)
{
	struct pair pair;
	struct comparison comparison = {&pair, {1, 1}, request->by};
	const struct view *view = request->view ?: default_view(a, b);
	struct table table = {0};

	pair_init(&pair, a, b);
	int status = comparison_build(&comparison, view, &request->viewing, err);

	if (status == 0) {
		comparison_table(&comparison, &table);
		if (view->totals_suffice)
			drop_idle_rows(&table, request);
		table.if_empty = request->viewing.filter ? "No row matches."
							 : "Neither run has rows in this view.";
		pair_describe(&pair, &table);
		note_weaknesses(a, "A", &table);
		note_weaknesses(b, "B", &table);
		if (request->fail_above_pct >= 0)
			status = comparison_gate(&comparison, request->viewing.filter,
						 request->fail_above_pct, &table, err);
	}
	if (status >= 0 && compare_print(&table, &pair, request, err) < 0)
		status = -1;
	table_release(&table);
	comparison_release(&comparison);
	pair_release(&pair);
	return status;
}

int compare_runs(const char *a, const char *b, double fail_above_pct)
{
	struct compare_request request = {
		.rendering = {.format = "text", .terminal = terminal_of(STDERR_FILENO)},
		.output = "",
		.fail_above_pct = fail_above_pct,
	};
	struct side sides[2] = {0};
	struct error err;
	int status = -1;

	if (compare_load(&sides[0], (char *[]){(char *)a}, 1, &request, &err) == 0 &&
	    compare_load(&sides[1], (char *[]){(char *)b}, 1, &request, &err) == 0)
		status = compare_sides(&sides[0], &sides[1], &request, &err);
	side_release(&sides[0]);
	side_release(&sides[1]);
	if (status < 0)
		say("%s", err.message);
	return status < 0 ? EXIT_READER_FAILED : status;
}
