/* hpcprof diff: what changed between runs, and whether it is more than noise. */
#include <signal.h>
#include <sys/stat.h>

#include "analysis/diff/comparison.h"
#include "base/output.h"
#include "base/parallel.h"
#include "command.h"
#include "compare.h"
#include "format/input.h"
#include "format/runs.h"
#include "selection.h"

static const char *view_name, *format, *scaling, *output = "-";
static double fail_above_pct = -1;
static bool versus;

static const char *format_choice(size_t index)
{
	return render_format_choice(index)       ? render_format_choice(index)
	       : render_format_choice(index - 1) ? "html"
						 : NULL;
}

static const char *scaling_choice(size_t index)
{
	return (const char *[]){"strong", "weak", NULL}[index];
}

static const struct cli_option options[] = {
	CLI_FLAG(0, "vs", &versus,
		 "the inputs before it are repeats of A, and those after it of B"),
	CLI_NUMBER(0, "fail-above", &fail_above_pct, "PERCENT", 0, 100000,
		   "exit 1 if B is slower by more than this, and 3 if the data cannot tell"),
	CLI_CHOICE(0, "scaling", &scaling, "KIND", scaling_choice,
		   "compare runs of different sizes with ideal scaling"),
	CLI_CHOICE('v', "view", &view_name, "VIEW", view_choice, "what to compare (default: flat)"),
	CLI_CHOICE('f', "format", &format, "FORMAT", format_choice,
		   "how to print it (default: what FILE's name suggests, or text)"),
	CLI_FILE('o', "output", &output, "FILE", "write it here, and not to standard output"),
	CLI_GROUP(filter_options),
	CLI_GROUP(selection_options),
	CLI_GROUP(table_options),
	CLI_END,
};

/* One side, and what it is read from. */
struct loading {
	struct side *side;
	char *const *inputs;
	size_t count;
	const struct compare_request *request;
};

static int load_side(const struct loading *loading, struct error *err)
{
	struct side *side = loading->side;
	struct error refusal;

	side_release(side);
	/* The files of one job's ranks or threads, such as world_profile_*, are one run. */
	if (loading->count > 1 && !run_folder_is(loading->inputs[0]) &&
	    compare_load(side, loading->inputs, loading->count, loading->request, &refusal) == 0) {
		const struct run *run = side->runs.at[0];

		if (run->rank_count > 1 || run->processes.at[0]->threads.count > 1 ||
		    run->repeats > 1)
			return 0;
		side_release(side);
	}
	for (size_t i = 0; i < loading->count; i++)
		if (compare_load(side, loading->inputs + i, 1, loading->request, err) < 0)
			return -1;
	return 0;
}

static int load_nth_side(void *loadings, size_t index, void **result, struct error *err)
{
	(void)result;
	return load_side((const struct loading *)loadings + index, err);
}

static bool can_be_read_again(char *const *inputs, size_t count)
{
	struct stat status;

	for (size_t i = 0; i < count; i++)
		if (!strcmp(inputs[i], "-") ||
		    (stat(inputs[i], &status) == 0 && S_ISFIFO(status.st_mode)))
			return false;
	return true;
}

static bool has_only_totals(const struct side *side)
{
	vec_each(run, &side->runs)
		if (run_totals_suffice(*run))
			return true;
	return false;
}

/* The first `a_count` inputs are A's. Both sides are read at once, unless one is a pipe. */
static int load_both(struct side *sides, char *const *inputs, size_t count, size_t a_count,
		     struct compare_request *request, struct error *err)
{
	struct loading both[] = {{&sides[0], inputs, a_count, request},
				 {&sides[1], inputs + a_count, count - a_count, request}};
	struct selection *selection = &request->selection;
	bool are_files = can_be_read_again(inputs, count);

	view_select(request->view, selection);
	selection->totals_suffice &= !selection->region && (request->view || are_files);
	if ((are_files ? parallel_run(&(struct parallel_job){COUNT_OF(both), both, load_nth_side}, err)
		       : load_side(&both[0], err) ?: load_side(&both[1], err)) < 0)
		return -1;
	if (request->view ||
	    (run_totals_suffice(sides[0].runs.at[0]) && run_totals_suffice(sides[1].runs.at[0])))
		return 0;
	/* Against a side without functions, the default view needs more. */
	selection->totals_suffice = false;
	for (size_t i = 0; i < COUNT_OF(both); i++)
		if (has_only_totals(&sides[i]) && load_side(&both[i], err) < 0)
			return -1;
	return 0;
}

static int load_last_two(struct side *sides, const char *collection,
			 struct compare_request *request, struct error *err)
{
	struct run_list runs = {0};
	int status = runs_list(collection, &runs, err);

	if (status < 0 || runs.count < 2)
		status = error_set(err,
				   "diff needs two inputs, or a collection with two runs; %s %s",
				   collection, runs.count ? "has one" : "is no collection of runs");
	else
		status = load_both(
			sides,
			(char *[]){runs.at[runs.count - 2].folder, runs.at[runs.count - 1].folder},
			2, 1, request, err);
	runs_release(&runs);
	return status;
}

static int load_sides(struct side *sides, const struct cli_args *args,
		      struct compare_request *request, struct error *err)
{
	size_t a_count = versus ? args->count_before_vs : 1;

	if (!versus && args->count < 2)
		return load_last_two(sides, args->count ? args->operand[0] : DEFAULT_COLLECTION,
				     request, err);
	if (!versus && args->count > 2)
		return error_set(err, "diff takes two inputs; put --vs between A's and B's");
	if (!a_count || a_count == args->count)
		return error_set(err, "--vs needs inputs on both sides");
	return load_both(sides, args->operand, args->count, a_count, request, err);
}

static int load_sizes(struct side *sides, const struct cli_args *args,
		      const struct compare_request *request, struct error *err)
{
	for (size_t i = 0; i < args->count; i++) {
		side_release(&sides[i]);
		if (compare_load(&sides[i], args->operand + i, 1, request, err) < 0)
			return -1;
	}
	return 0;
}

static int compare_scaling(struct side *sides, const struct cli_args *args,
			   struct compare_request *request, struct error *err)
{
	enum { ROWS_PER_RUN = 6 };
	bool for_people = !strcmp(format, "text") || !strcmp(format, "markdown");
	long top = request->rendering.top;
	struct pair ends;
	struct table table;

	if (args->count < 2)
		return error_set(err, "--scaling needs two runs or more");
	if (versus || view_name || request->by || fail_above_pct >= 0)
		return error_set(err,
				 "--scaling goes with none of --vs, --view, --by and --fail-above");
	if (load_sizes(sides, args, request, err) < 0)
		return -1;
	if (scaling_follows_main_threads(sides, args->count) &&
	    can_be_read_again(args->operand, args->count)) {
		static struct range main_thread = {0, 0};

		request->selection.threads = (struct ranges){&main_thread, 1};
		if (load_sizes(sides, args, request, err) < 0)
			return -1;
	}
	request->viewing.fold_mpi = true;
	request->rendering.top = 0;
	int status = scaling_table(sides, args->count, !strcmp(scaling, "weak"), &request->viewing,
				   top >= 0     ? (size_t)top
				   : for_people ? ROWS_PER_RUN
						: 0,
				   &table, err);

	scaling_ends(sides, args->count, !strcmp(scaling, "weak"), &ends);
	status = status ?: compare_print(&table, &ends, request, err);
	pair_release(&ends);
	table_release(&table);
	return status;
}

static const char *format_of_output(void)
{
	static const char *const formats[][2] = {{".html", "html"},
						 {".md", "markdown"},
						 {".tsv", "tsv"},
						 {".csv", "csv"},
						 {".json", "json"}};

	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (output_has_suffix(output, formats[i][0]))
			return formats[i][1];
	return "text";
}

static int diff(const struct cli_args *args)
{
	format = format ?: format_of_output();
	struct compare_request request = {view_name ? view_find(view_name) : NULL,
					  .rendering = render_from_options(format),
					  .output = *output ? output : "-",
					  .fail_above_pct = fail_above_pct, .by = selection_by()};
	size_t count = MAX(args->count, 2);
	struct side *sides = xcalloc(count, sizeof(*sides));
	struct error err;

	signal(SIGPIPE, SIG_DFL);
	if (strcmp(request.output, "-") != 0)
		request.rendering.terminal = terminal_of(-1);
	int status = input_spare(request.output, args->operand, args->count, &err)
			     ?: selection_from_options(&request.selection, &request.viewing, &err);

	if (status == 0 && scaling)
		status = compare_scaling(sides, args, &request, &err);
	else if (status == 0 && (status = load_sides(sides, args, &request, &err)) == 0)
		status = compare_sides(&sides[0], &sides[1], &request, &err);
	while (count)
		side_release(&sides[--count]);
	free(sides);
	return status < 0 ? cli_fail(&err) : status;
}

REGISTER(command, diff) = {
	.name = "diff",
	.operands = "[A B | A... --vs B... | RUN...]",
	.summary = "compare runs, and say what is more than noise",
	.description =
		"Compares two inputs in one view; with none, the last two runs. It first says what "
		"differs in their set-up. Each row gets a verdict, from repeats where there are "
		"some and from sampling error where not.\n\n"
		"--fail-above gates on wall time, or on the rows that --filter picks. The exit "
		"status is 0 within the gate, 1 over it, and 3 when the data cannot tell. A run "
		"that failed, was killed or is cut short is an error, status 2.",
	.options = options,
	.examples =
		(const struct example[]){
			{"hpcprof diff", "The last two runs, by function."},
			{"hpcprof diff before after --view sites",
			 "Two labelled runs, by MPI call site."},
			{"hpcprof diff main patch --fail-above 5% --format markdown",
			 "A gate, with a table for the pull request."},
			{"hpcprof diff --scaling strong n8 n16 n32",
			 "What stops the program from scaling."},
			{0}},
	.run = diff,
};
