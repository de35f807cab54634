/* hpcprof clean: deletes runs. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "command.h"
#include "format/input.h"
#include "format/runs.h"
#include "launch/cleaning.h"

static bool dry_run, all;
static long keep;

static const struct cli_option options[] = {
	CLI_FLAG('n', "dry-run", &dry_run, "say what would go, and delete nothing"),
	CLI_INTEGER(0, "keep", &keep, "N", 0, 1e9, "spare the newest N runs"),
	CLI_FLAG(0, "all", &all, "delete labelled runs too"),
	CLI_END,
};

static void tell(const char *action, const struct run_entry *run, const char *remark)
{
	struct strbuf line = {0};

	escape_terminal(&line, run->folder);
	printf("%s %s%s\n", action, strbuf_text(&line), remark);
	strbuf_release(&line);
}

static int clean_run(const struct run_entry *run, struct error *err)
{
	int removed = 0;

	if (run_folder_is_live(run->folder))
		tell("kept", run, ": it is still running");
	else if (run->damaged && !all)
		tell("kept", run, ": its run file cannot be read; --all deletes it");
	else if (*run->label && !all)
		tell("kept", run, ": it has a label; --all deletes it");
	else if (dry_run)
		tell("would delete", run, "");
	else if ((removed = run_folder_remove(run->folder, err)) >= 0)
		tell("deleted", run, removed ? "" : ", but not the files of others in it");
	return removed;
}

/* Readers take a label, but several runs may have it, and a guess is no way to delete. */
static void explain_label(const char *label, struct error *err)
{
	struct run_list runs;
	struct error ignored;
	const struct run_entry *run = NULL;

	if (access(label, F_OK) == 0)
		return;
	if (runs_list(DEFAULT_COLLECTION, &runs, &ignored) == 0 && (run = runs_find(&runs, label)))
		error_set(err,
			  "clean takes a folder; for the newest run named '%s', use 'hpcprof clean "
			  "--all %s'",
			  label, run->folder);
	runs_release(&runs);
}

static int clean(const struct cli_args *args)
{
	const char *folder = args->count ? args->operand[0] : DEFAULT_COLLECTION;
	int status = EXIT_SUCCESS;
	struct run_list runs;
	struct error err;

	if (args->count > 1) {
		error_set(&err, "clean takes one folder, but got %zu", args->count);
		return cli_fail(&err);
	}
	if (!args->count && access(folder, F_OK) < 0 && errno == ENOENT)
		return EXIT_SUCCESS;
	if (runs_in(folder, &runs, &err) < 0 ||
	    (!runs.count && runs_refuse_hpctoolkit(folder, &err) < 0)) {
		explain_label(folder, &err);
		return cli_fail(&err);
	}
	for (size_t i = 0; i + keep < runs.count; i++)
		if (clean_run(&runs.at[i], &err) < 0)
			status = cli_fail(&err);
	if (!runs.count)
		say("%s holds no runs", folder);
	/* It fails, as it should, while anything is left. A folder that the user named stays. */
	if (!dry_run && !args->count)
		rmdir(folder);
	runs_release(&runs);
	return status;
}

REGISTER(command, clean) = {
	.name = "clean",
	.operands = "[DIR]",
	.summary = "delete runs",
	.description =
		"Deletes the runs of a collection (hpcprof.data), or the one run whose folder is "
		"named. It spares runs that are still being written, runs with a label unless "
		"--all is given, and every file that hpcprof did not write. It follows no link.",
	.options = options,
	.examples =
		(const struct example[]){
			{"hpcprof clean -n", "See what would go."},
			{"hpcprof clean --keep 3",
			 "Delete all but the three newest runs and the labelled ones."},
			{"hpcprof clean --all results", "Delete every finished run in results."},
			{0}},
	.run = clean,
};
