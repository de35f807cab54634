/* run_page.c: a run as one HTML page. Its tables and figures are those of the views. */
#include <inttypes.h>

#include "render/page.h"
#include "render/render.h"
#include "render/sketch.h"

enum { MOST_MATRIX_BLOCKS = 160 };

/* A view's rows as numbers alone, which stay whole where its table is cut. */
static void write_rank_times(struct strbuf *out, const struct table *ranks)
{
	static const char *const names[] = {"rank", "wall_s", "mpi_s", "blocked_s"};

	page_member(out, "rankTimes");
	strbuf_char(out, '[');
	for (size_t row = 0; row < table_rows(ranks); row++) {
		page_item(out);
		strbuf_char(out, '[');
		for (size_t i = 0; i < COUNT_OF(names); i++) {
			page_item(out);
			render_cell_json(out, table_row(ranks, row)[table_column(ranks, names[i])]);
		}
		strbuf_char(out, ']');
	}
	strbuf_char(out, ']');
}

static void write_matrix(struct strbuf *out, const struct table *pairs, const struct run *run)
{
	int from = table_column(pairs, "from"), to = table_column(pairs, "to");
	int bytes = table_column(pairs, "bytes"), messages = table_column(pairs, "messages");
	int64_t ranks = MIN(MAX(run->processes.at[0]->head.ranks, 1), INT32_MAX);

	for (size_t row = 0; row < table_rows(pairs); row++) {
		const struct cell *cells = table_row(pairs, row);

		ranks = MAX(ranks, MIN(MAX(cells[from].integer, cells[to].integer), INT32_MAX) + 1);
	}
	int64_t step = (ranks + MOST_MATRIX_BLOCKS - 1) / MOST_MATRIX_BLOCKS;
	struct traffic {
		double bytes, messages;
	} *blocks = xcalloc((size_t)MOST_MATRIX_BLOCKS * MOST_MATRIX_BLOCKS, sizeof(*blocks));

	for (size_t row = 0; row < table_rows(pairs); row++) {
		const struct cell *cells = table_row(pairs, row);

		if (cells[from].type != CELL_ID || cells[to].type != CELL_ID ||
		    MAX((uint64_t)cells[from].integer, (uint64_t)cells[to].integer) >=
			    (uint64_t)ranks)
			continue;
		struct traffic *block = &blocks[cells[from].integer / step * MOST_MATRIX_BLOCKS +
						cells[to].integer / step];

		block->bytes += cell_value(cells[bytes]);
		block->messages += cell_value(cells[messages]);
	}
	page_member(out, "matrix");
	strbuf_format(out, "{\"ranks\":%" PRId64 ",\"step\":%" PRId64 ",\"cells\":[", ranks, step);
	for (int i = 0; i < MOST_MATRIX_BLOCKS * MOST_MATRIX_BLOCKS; i++) {
		if (blocks[i].messages <= 0)
			continue;
		page_item(out);
		strbuf_format(out, "[%d,%d,%.15g,%.15g]", i / MOST_MATRIX_BLOCKS,
			      i % MOST_MATRIX_BLOCKS, blocks[i].bytes, blocks[i].messages);
	}
	strbuf_add(out, "]}");
	free(blocks);
}

static bool has_unfinished_rank(const struct run *run)
{
	vec_each(process, &run->processes)
		if ((*process)->head.state != STATE_FINISHED)
			return true;
	return false;
}

static bool uses_mpi(const struct run *run)
{
	vec_each(process, &run->processes)
		if ((*process)->head.uses_mpi)
			return true;
	return false;
}

/* The flame graph stands for the two trees, and the timeline for the log of events. */
static bool belongs_on_page(const struct view *view, const struct run *run)
{
	if (view->streams || !strcmp(view->name, "tree") || !strcmp(view->name, "callers"))
		return false;
	if (!strcmp(view->name, "hang"))
		return has_unfinished_rank(run);
	if (!strcmp(view->name, "repeats"))
		return run->repeats > 1;
	if (!strcmp(view->name, "waits"))
		return uses_mpi(run);
	/* Other tools' logs do not tell what a task waited for. */
	if (!strcmp(view->name, "critical-path"))
		return !strcmp(run_info(run, "tool"), "record") &&
		       (uses_mpi(run) || run->processes.at[0]->threads.count > 1);
	return true;
}

/* A view that fails has nothing to say of this kind of run, as `mpi` of a serial one. */
static bool build_table(const struct view *view, const struct run *run,
			const struct view_options *options, struct table *table)
{
	struct error ignored;

	*table = (struct table){0};
	return belongs_on_page(view, run) && view_build(view, run, options, table, &ignored) == 0 &&
	       (table_rows(table) || !strcmp(view->name, "advice"));
}

/* Appends the view's table, if it has one, and to `charts` what is drawn from it. */
static void write_view(struct strbuf *out, struct strbuf *charts, const struct view *view,
		       const struct run *run, const struct view_options *options)
{
	struct table table;

	if (build_table(view, run, options, &table)) {
		page_table(out, view->name, &table);
		if (!strcmp(view->name, "ranks"))
			write_rank_times(charts, &table);
		if (!strcmp(view->name, "matrix"))
			write_matrix(charts, &table, run);
	}
	table_release(&table);
}

static void write_views(struct strbuf *out, const struct run *run,
			const struct view_options *options, struct strbuf *waits)
{
	struct strbuf charts = {0}, table = {0};

	page_member(out, "tables");
	strbuf_char(out, '[');
	registry_each(view, view) {
		struct strbuf *text = strcmp(view->name, "waits") != 0 ? &table : waits;

		table.length = 0;
		if (text == &table)
			write_view(text, &charts, view, run, options);
		if (text->length) {
			page_item(out);
			strbuf_bytes(out, text->data, text->length);
		}
	}
	strbuf_char(out, ']');
	strbuf_add(out, strbuf_text(&charts));
	strbuf_release(&charts);
	strbuf_release(&table);
}

static void write_weaknesses(struct strbuf *out, const struct run *run)
{
	struct table table = {0};

	view_note_weaknesses(run, &table);
	page_member(out, "notes");
	page_strings(out, table.notes.at, table.notes.count);
	table_release(&table);
}

static int write_html(const struct run *run, const struct export_options *options,
		      struct output *output, struct error *err)
{
	struct strbuf *out = &output->text, waits = {0}, no_charts = {0};
	struct stacks stacks;
	struct sketch sketch;
	struct timeline_tap tap = sketch_init(&sketch, run);
	struct view_options viewing = {options->source, .fold_mpi = options->fold_mpi, .tap = &tap};
	int status = stacks_build(&stacks, run, options, err);

	/* This finds the critical path too, and needs much memory, which the sketch then reuses. */
	tap.path = critical_path_new(run);
	if (status == 0) {
		write_view(&waits, &no_charts, view_find("waits"), run, &viewing);
		status = sketch_read_events(&sketch, err);
	}
	if (status == 0) {
		page_begin(out, page_title(run));
		page_member(out, "facts");
		page_strings(out, &options->description, 1);
		write_weaknesses(out, run);
		write_views(out, run, &viewing, &waits);
		page_flame(out, &stacks, run);
		if (sketch.events)
			page_timeline(out, &sketch);
		page_end(out);
	}
	critical_path_free(tap.path);
	strbuf_release(&waits);
	sketch_release(&sketch);
	stacks_release(&stacks);
	return status;
}

REGISTER(exporter, html) = {.name = "html",
			    .suffix = ".html",
			    .reads_timeline = true,
			    .for_browser = true,
			    .write = write_html};
