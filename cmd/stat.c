/* hpcprof stat: measures a command from outside. */
#include "compare.h"
#include "counts.h"
#include "launch/signals.h"
#include "wrapper.h"

static bool versus;
static double fail_above_pct = -1;

static const struct cli_option options[] = {
	CLI_GROUP(plan_wrapper_options),
	CLI_FLAG(0, "vs", &versus,
		 "stands between two commands: run them in turn, and compare them"),
	CLI_NUMBER(
		0, "fail-above", &fail_above_pct, "PERCENT", 0, 1e6,
		"with --vs, exit 1 if the second is this much slower, and 3 if it cannot be told"),
	CLI_END,
};

static int prepare_pair(struct wrapped *pair, const struct cli_args *args)
{
	static struct arena labels;
	static char **first;
	struct error err;
	int failure;

	if (!args->count_before_vs || args->count_before_vs == args->count || plan.job) {
		error_set(&err, plan.job ? "--vs makes two runs, and --job names one"
					 : "--vs needs a command on each side");
		return cli_fail(&err);
	}
	first = xcalloc(args->count_before_vs + 1, sizeof(*first));
	memcpy(first, args->operand, args->count_before_vs * sizeof(*first));
	for (int side = 0; side < 2; side++) {
		const char *label =
			plan.label ? arena_format(&labels, "%s-%c", plan.label, "ab"[side]) : NULL;

		if ((failure = wrapper_prepare(&pair[side],
					       side ? args->operand + args->count_before_vs : first,
					       label)))
			return failure;
		pair[side].job.partner = &pair[!side].job;
		if (pair[side].job.role != ROLE_OUTER) {
			error_set(&err,
				  "--vs cannot work inside a launcher; put hpcprof in front of it");
			return cli_fail(&err);
		}
	}
	return 0;
}

static int compare_commands(const struct cli_args *args)
{
	static struct wrapped pair[2];
	int failure = wrapper_settle("stat");

	if (failure || (failure = prepare_pair(pair, args)))
		return failure;
	int status = wrapper_execute(pair, COUNT_OF(pair));
	bool has_first = wrapper_close(&pair[0]), has_second = wrapper_close(&pair[1]);
	bool is_gate = fail_above_pct >= 0;

	if (!status && has_first && has_second && !signals_interrupted())
		return plan.quiet && !is_gate
			       ? EXIT_SUCCESS
			       : compare_runs(pair[0].job.shown_folder, pair[1].job.shown_folder,
					      fail_above_pct);
	/* To a gate, a command's own 1 or 3 would read as a verdict, and its 0 as a pass. */
	if (is_gate && WIFEXITED(status) && WEXITSTATUS(status) != EXIT_WRAPPER_FAILED) {
		say("the commands cannot be compared");
		return EXIT_READER_FAILED;
	}
	signals_exit_like(status);
}

static int stat_command(const struct cli_args *args)
{
	struct error err;

	if (versus)
		return compare_commands(args);
	if (fail_above_pct < 0)
		return wrapper_main("stat", args, print_counts);
	error_set(&err, "--fail-above needs two commands, with --vs between them");
	return cli_fail(&err);
}

REGISTER(command, stat) = {
	.name = "stat",
	.operands = "[--] CMD... [--vs CMD...]",
	.summary = "time a command and count its events, without disturbing it",
	.description = "Measures wall, user and system time, peak memory, faults, context "
		       "switches, bytes read and written, and the events of -e, for each rank and "
		       "in sum. It takes no samples and loads nothing into the ranks, so it is the "
		       "baseline to hold a profile against. It works outside and inside a "
		       "launcher, and the result is a run like any other.\n\n"
		       "With -r it prints the median, the spread and the outliers. With --vs it "
		       "runs two commands in turn and compares them as diff does.",
	.options = options,
	.examples =
		(const struct example[]){
			{"hpcprof stat mpirun -np 4 ./app", "Times, memory and I/O of each rank."},
			{"hpcprof stat -e cycles,instructions ./app", "Instructions per cycle."},
			{"hpcprof stat -r 10 --warmup 1 ./app", "How much the time varies."},
			{"hpcprof stat -r 8 --fail-above 5% -- ./old --vs ./new", "A gate for CI."},
			{0}},
	.wraps = true,
	.reads_default_options = true,
	.run = stat_command,
};
