/* hpcprof report: prints a view of a run. */
#include <signal.h>
#include <unistd.h>

#include "analysis/suggest.h"
#include "base/output.h"
#include "command.h"
#include "format/input.h"
#include "run_list.h"
#include "selection.h"

static const char *view_name, *format = "text";
static struct cli_list source_dirs;
static bool list;
static bool suggests_select;

static const struct cli_option options[] = {
	CLI_CHOICE('v', "view", &view_name, "VIEW", view_choice, "what to show (default: flat)"),
	CLI_CHOICE('f', "format", &format, "FORMAT", render_format_choice,
		   "how to print it (default: text)"),
	CLI_GROUP(filter_options),
	CLI_GROUP(selection_options),
	CLI_GROUP(table_options),
	CLI_LIST(0, "source-dir", &source_dirs, "DIR",
		 "look here for moved or generated source; may be repeated"),
	CLI_FLAG(0, "suggest-select", &suggests_select,
		 "print a selection file that leaves out the functions too small to measure"),
	CLI_FLAG(0, "list", &list, "list the runs of a collection, oldest first"),
	CLI_END,
};

struct printer {
	const struct run *run;
	struct render_options options;
	struct rendering rendering;
	struct output output;
	struct error *err;
	int status;
	bool titled;
};

static void add_title(struct printer *printer, struct table *table)
{
	char *title = selection_describe(printer->run);

	table_heading(table, "%s", title);
	const char *heading = table->headings.at[table->headings.count - 1];

	memmove(table->headings.at + 1, table->headings.at,
		(table->headings.count - 1) * sizeof(heading));
	table->headings.at[0] = heading;
	printer->titled = true;
	free(title);
}

static void print_rows(struct table *table, void *context)
{
	struct printer *printer = context;

	if (!printer->titled)
		add_title(printer, table);
	if (printer->status == 0)
		printer->status = render_rows(&printer->rendering, table, &printer->options,
					      &printer->output.text, printer->err);
	table->has_enough |= table->drain && printer->rendering.dropped;
	output_flush(&printer->output);
}

/* Returns whether the view has a layout of its own that took the table. */
static bool print_own_layout(struct printer *printer, const struct view *view,
			     const struct view_options *viewing, struct table *table)
{
	if (selection_by() || printer->titled)
		return false;
	add_title(printer, table);
	return render_own_layout(view, printer->run, viewing, table, &printer->options,
				 &printer->output.text);
}

static int build(struct printer *printer, const struct view *view, struct view_options *viewing,
		 struct table *table)
{
	struct render_options *asked = &printer->options;
	const char *by = selection_by();

	if (!asked->sort || by) {
		viewing->drain = print_rows;
		viewing->drain_context = printer;
	}
	if (by) {
		enum { ROWS_PER_GROUP = 5 };
		bool is_screen = !strcmp(format, "text") && asked->terminal.interactive;
		struct view_order order = {asked->sort, asked->top >= 0 ? (size_t)asked->top
							: is_screen     ? ROWS_PER_GROUP
									: 0};

		asked->top = 0;
		return view_build_by(view, printer->run, viewing, by, order, table, printer->err);
	}
	if (view_build(view, printer->run, viewing, table, printer->err) < 0)
		return -1;
	return asked->sort ? table_sort_by_name(table, asked->sort, printer->err) : 0;
}

static int print_view(const struct view *view, const struct run *run, struct view_options *viewing,
		      struct error *err)
{
	struct printer printer = {run, render_from_options(format), .err = err};
	struct table table;

	if (output_open(&printer.output, "-", err) < 0)
		return -1;
	if (build(&printer, view, viewing, &table) < 0) {
		printer.status = -1;
	} else {
		view_note_weaknesses(run, &table);
		if (!print_own_layout(&printer, view, viewing, &table))
			print_rows(&table, &printer);
	}
	render_end(&printer.rendering, &table, &printer.options, &printer.output.text);
	if (printer.status == 0 && (printer.status = output_commit(&printer.output, err)) == 0)
		print_notes(&table, format);
	output_abandon(&printer.output);
	table_release(&table);
	return printer.status;
}

static int print_suggestion(const struct run *run, struct error *err)
{
	struct output out;

	if (output_open(&out, "-", err) < 0)
		return -1;
	if (suggest_select(run, &out.text, err) == 0)
		return output_commit(&out, err);
	output_abandon(&out);
	return -1;
}

static int print_list(const struct cli_args *args, const struct view_options *viewing,
		      struct error *err)
{
	struct render_options rendering = render_from_options(format);
	struct output output;
	struct table table;

	if (args->count > 1 || view_name)
		return error_set(err, "--list takes one collection, and no view");
	if (output_open(&output, "-", err) < 0)
		return -1;
	/* The newest runs come last, and must not be cut off. */
	rendering.top = MAX(rendering.top, 0);
	rendering.terminal.interactive = false;
	int status =
		run_list_table(args->count ? args->operand[0] : DEFAULT_COLLECTION, &table, err);

	if (table_rows(&table))
		table.if_empty = "No run matches.";
	view_filter(&table, viewing);
	if (status == 0 && (status = render_table(&table, &rendering, &output.text, err)) == 0)
		status = output_commit(&output, err);
	output_abandon(&output);
	table_release(&table);
	return status;
}

static int report(const struct cli_args *args)
{
	const struct view *view = view_name ? view_find(view_name) : NULL;
	struct view_options viewing;
	struct selection selection;
	struct error err;

	/* A reader that has left, such as head, ends us quietly even if the caller ignores the
	 * signal. */
	signal(SIGPIPE, SIG_DFL);
	if (selection_from_options(&selection, &viewing, &err) < 0)
		return cli_fail(&err);
	if (list)
		return print_list(args, &viewing, &err) < 0 ? cli_fail(&err) : EXIT_SUCCESS;
	viewing.source_dirs = source_dirs;
	view_select(view, &selection);
	/* Only `flat` shows spreads, which a merged file's head has without folding. */
	selection.fold_mpi = viewing.fold_mpi && (!view || view == view_find("flat"));
	struct run *run = input_load(args->operand, args->count, &selection, &err);
	int status = !run ? -1
		     : suggests_select
			     ? print_suggestion(run, &err)
			     : print_view(view ? view : view_default(run), run, &viewing, &err);

	for (size_t i = 0; !run && i < args->count; i++)
		if (view_find(args->operand[i]) && has_prefix(err.message, args->operand[i]) &&
		    access(args->operand[i], F_OK) < 0)
			error_set(&err, "no run or file is named '%s'; did you mean '--view %s'?",
				  args->operand[i], args->operand[i]);
	run_free(run);
	return status < 0 ? cli_fail(&err) : EXIT_SUCCESS;
}

REGISTER(command, report) = {
	.name = "report",
	.operands = "[INPUT...]",
	.summary = "show a run as a table",
	.description =
		"Prints one view of a run; 'hpcprof help views' lists them. An INPUT is a run's "
		"folder or label, a collection (meaning its newest run), process files, a merged "
		"file, a file of TAU, perf, MADNESS or Legion, folded stacks, or - for standard "
		"input. The default is hpcprof.data. The job may still be running.\n\n"
		"text fits the terminal and scales its units. tsv, csv and json give every row, "
		"whole names, seconds and bytes; their notes go to stderr.",
	.options = options,
	.examples =
		(const struct example[]){
			{"hpcprof report", "The functions of the newest run."},
			{"hpcprof report --view callers --filter memcpy", "Who calls memcpy."},
			{"hpcprof report --view lines --filter solve",
			 "The source of solve, with times beside it."},
			{"hpcprof report --view mpi --format tsv --no-header | sort -k3 -g",
			 "MPI calls for a script."},
			{"hpcprof report --by rank --top 3",
			 "The three hottest functions of each rank."},
			{0}},
	.run = report,
};
