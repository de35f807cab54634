/* hpcprof export: writes a run for other tools and for the eye. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "format/input.h"
#include "render/export.h"
#include "selection.h"

static const char *format, *path, *by;
static bool open_it;

REGISTER(variable, browser) = {"BROWSER",
			       "The program that 'export --open' starts, in place of xdg-open."};

static const char *format_choice(size_t index)
{
	registry_each(exporter, exporter)
		if (!index--)
			return exporter->name;
	return NULL;
}

static const char *by_choice(size_t index)
{
	return (const char *[]){"rank", "thread", NULL}[index];
}

static const struct cli_option options[] = {
	CLI_CHOICE('f', "format", &format, "FORMAT", format_choice,
		   "what to write (default: what FILE's name suggests, or html)"),
	CLI_FILE('o', "output", &path, "FILE", "where to write it; gzip if it ends in .gz"),
	CLI_FLAG(0, "open", &open_it, "then show it in your browser"),
	CLI_CHOICE(0, "by", &by, "WHAT", by_choice,
		   "give each its own call stacks, and not their sum"),
	CLI_GROUP(selection_options),
	CLI_END,
};

static const struct exporter *choose_exporter(void)
{
	const struct exporter *chosen = NULL, *html = NULL;

	registry_each(exporter, exporter) {
		if (format ? !strcmp(exporter->name, format)
			   : path && output_has_suffix(path, exporter->suffix))
			chosen = exporter;
		if (!strcmp(exporter->name, "html"))
			html = exporter;
	}
	return chosen ? chosen : html;
}

/* Only folded stacks are fit for a terminal. A name that nobody chose replaces no file. */
static char *choose_path(const struct exporter *exporter)
{
	struct stat existing;

	if (path)
		return xstrdup(path);
	if (!open_it && (!isatty(STDOUT_FILENO) || !strcmp(exporter->name, "folded")))
		return xstrdup("-");
	char *name = xformat("hpcprof%s", exporter->suffix);

	for (int number = 2; lstat(name, &existing) == 0; number++) {
		free(name);
		name = xformat("hpcprof-%d%s", number, exporter->suffix);
	}
	return name;
}

static int check_request(const struct exporter *exporter, const struct cli_args *args,
			 struct error *err)
{
	static const char *const other_suffixes[] = {".pdf", ".png", ".jpg", ".csv", ".tsv"};

	for (size_t i = 0; !format && path && i < COUNT_OF(other_suffixes); i++)
		if (has_suffix(path, other_suffixes[i]))
			return error_set(err,
					 "export writes .html, .svg, .folded and .json, not %s; "
					 "tables come from 'hpcprof report --format'",
					 other_suffixes[i]);
	if (open_it && !exporter->for_browser)
		return error_set(err,
				 "--open shows html or flame; load %s into the tool that reads it",
				 exporter->name);
	if (open_it && path && (!strcmp(path, "-") || has_suffix(path, ".gz")))
		return error_set(err, "--open needs a plain file to show, not %s", path);
	if (by && !strcmp(exporter->name, "perfetto"))
		return error_set(err,
				 "--by is for call stacks; perfetto has a track per thread anyway");
	return path ? input_spare(path, args->operand, args->count, err) : 0;
}

/* The browser is not waited for: it may be a new one, and stay open for hours. */
static int show_in_browser(const char *file, struct error *err)
{
	const char *chosen = getenv("BROWSER");
	char *browser = xstrdup(chosen && *chosen ? chosen : "xdg-open");
	char *whole_path = realpath(file, NULL);
	pid_t child;

	errno = whole_path ? posix_spawnp(&child, browser, NULL, NULL,
					  (char *[]){browser, whole_path, NULL}, environ)
			   : errno;
	int status = errno ? error_errno(err,
					 "wrote %s, but cannot start %s (set BROWSER, or "
					 "copy the file to your desktop)",
					 file, browser)
			   : 0;

	free(whole_path);
	free(browser);
	return status;
}

static void tell_weaknesses(const struct run *run)
{
	struct table table = {0};

	view_note_weaknesses(run, &table);
	vec_each(note, &table.notes)
		say("note: %s", *note);
	table_release(&table);
}

static int write_run(const struct exporter *exporter, const struct run *run,
		     const struct view_options *viewing, const char *file, struct error *err)
{
	struct output output;

	if (output_open(&output, file, err) < 0)
		return -1;
	char *description = selection_describe(run);
	enum stack_split split = !by                   ? SPLIT_NONE
				 : !strcmp(by, "rank") ? SPLIT_BY_RANK
						       : SPLIT_BY_THREAD;
	int status = exporter->write(
		run,
		&(struct export_options){viewing->source, description, split, viewing->fold_mpi},
		&output, err);

	if (status == 0 && (status = output_commit(&output, err)) == 0)
		tell_weaknesses(run);
	output_abandon(&output);
	free(description);
	return status;
}

static int export(const struct cli_args *args)
{
	const struct exporter *exporter = choose_exporter();
	struct view_options viewing;
	struct selection selection;
	struct error err;

	signal(SIGPIPE, SIG_DFL);
	if (check_request(exporter, args, &err) < 0 ||
	    selection_from_options(&selection, &viewing, &err) < 0)
		return cli_fail(&err);
	selection.keep_costs = by;
	selection.fold_mpi = viewing.fold_mpi && exporter->reads_timeline;
	selection.totals_suffice = !exporter->reads_timeline;
	selection.timeline_if_any = exporter->reads_timeline;
	struct run *run = input_load(args->operand, args->count, &selection, &err);
	char *file = choose_path(exporter);
	int status = run ? write_run(exporter, run, &viewing, file, &err) : -1;

	if (status == 0 && !path && strcmp(file, "-") != 0)
		say("wrote %s", file);
	if (status == 0 && open_it)
		status = show_in_browser(file, &err);
	free(file);
	run_free(run);
	return status < 0 ? cli_fail(&err) : EXIT_SUCCESS;
}

REGISTER(command, export) = {
	.name = "export",
	.operands = "[INPUT...]",
	.summary = "write a run as a web page, a flame graph or a trace",
	.description =
		"html is one page that needs no server or network: summary, advice, timeline, "
		"flame "
		"graph, tables, time per rank and communication matrix. flame is a flame graph in "
		"SVG. folded is call stacks for flamegraph.pl and speedscope, with times in "
		"nanoseconds. perfetto is the timeline of 'hpcprof record' as Chrome trace "
		"JSON.\n\n"
		"Inputs are those of 'hpcprof report'. Without -o the export goes to standard "
		"output; but with --open, or in place of a terminal, all but folded go to a new "
		"file "
		"such as hpcprof.html.",
	.options = options,
	.examples = (const struct example[]){{"hpcprof export --open",
					      "The newest run, in your browser."},
					     {"hpcprof export -o step.html --from 2 --to 2.5",
					      "Every event of half a second."},
					     {"hpcprof export -o flame.svg --by rank",
					      "A flame for each rank."},
					     {"hpcprof export --format folded | grep solve",
					      "The stacks through solve."},
					     {"hpcprof export --format perfetto -o trace.json.gz",
					      "For Perfetto's viewer."},
					     {0}},
	.run = export,
};
