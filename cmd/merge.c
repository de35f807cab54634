/* hpcprof merge: makes one portable file of many inputs. */
#include "format/merge.h"

#include "analysis/kept.h"
#include "base/clock.h"
#include "command.h"
#include "launch/identity.h"

static const char *output, *ranks;
static bool repeats, summarize, alone;
static double patience_s = 30;
static volatile sig_atomic_t interrupted;

static const struct cli_option options[] = {
	CLI_FILE('o', "output", &output, "FILE",
		 "the result; gzip if it ends in .gz, one file per rank if it holds %, - for "
		 "stdout"),
	CLI_TEXT(0, "rank", &ranks, "LIST", "only these ranks, such as 0,4-7"),
	CLI_FLAG(0, "repeats", &repeats,
		 "the inputs are different jobs, and repeats of one another"),
	CLI_FLAG(0, "summarize", &summarize, "keep only each row's statistics over the ranks"),
	CLI_FLAG(0, "alone", &alone,
		 "under a launcher, do not share the work with its other processes"),
	CLI_NUMBER(0, "patience", &patience_s, "SECONDS", 1, 1e6,
		   "take a worker for dead when it is silent for so long (default: 30)"),
	CLI_END,
};

static void interrupt(int number)
{
	interrupted = number;
}

/* Temporary files are removed first. A second signal ends the merge at once. */
static void catch_signals(void)
{
	const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
	struct sigaction old, action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND};

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
	signal(SIGXFSZ, SIG_IGN);
}

static int merge(const struct cli_args *args)
{
	struct identity identity = identity_of_self();
	bool shared = !alone && identity.rank >= 0 && identity.rank < identity.ranks;
	struct merge_options merging = {
		.inputs = args->operand,
		.count = args->count,
		.output = output,
		.as_repeats = repeats,
		.keep_tables = summarize ? kept_tables_write : NULL,
		.worker = shared ? identity.rank : 0,
		.workers = shared ? identity.ranks : 1,
		.launch = identity.launch,
		.patience_ns = (int64_t)(patience_s * NS_PER_SECOND),
		.interrupted = &interrupted,
	};
	struct error err;
	int status;

	if (!output) {
		error_set(&err, "name the result with -o FILE, or -o - for standard output");
		return cli_fail(&err);
	}
	if (ranks && ranges_parse(&merging.ranks, ranks, &err) < 0) {
		error_prefix(&err, "--rank");
		return cli_fail(&err);
	}
	catch_signals();
	status = merge_inputs(&merging, &err);
	vec_release(&merging.ranks);
	if (status < 0)
		status = *err.message ? cli_fail(&err) : EXIT_READER_FAILED;
	if (status && interrupted)
		raise(interrupted);
	return status;
}

REGISTER(command, merge) = {
	.name = "merge",
	.operands = "-o FILE [INPUT...]",
	.summary = "make one portable file of a run",
	.description =
		"Writes the inputs as one text file that needs no binaries and gives the same "
		"tables "
		"in every view, timelines included. The inputs are those that 'hpcprof report' "
		"takes, "
		"merged files among them. Their order and grouping do not change the result, and a "
		"process given twice counts once. An input is never overwritten, and a failure "
		"leaves "
		"no output.\n\n"
		"Started under mpirun or srun, the processes share the work and one result comes "
		"out. "
		"They must all see the inputs and the folder of FILE.",
	.options = options,
	.examples = (const struct example[]){{"hpcprof merge -o run.prof.gz",
					      "The newest run, to copy off the cluster."},
					     {"hpcprof merge -o all.prof node*/hpcprof.data",
					      "Folders gathered from the nodes' own disks."},
					     {"hpcprof merge --repeats -o base.prof monday tuesday",
					      "Two runs as repeats of one, for diff."},
					     {"hpcprof merge --summarize -o archive.prof.gz",
					      "Statistics only, for an archive."},
					     {"srun -n 32 hpcprof merge -o all.prof.gz",
					      "A very large run, on 32 processes."},
					     {0}},
	.run = merge,
};
