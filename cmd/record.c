/* hpcprof record: profiles a command, and keeps a timeline. */
#include "counts.h"
#include "wrapper.h"

static const struct cli_option options[] = {CLI_GROUP(plan_wrapper_options),
					    CLI_GROUP(plan_profile_options),
					    CLI_GROUP(plan_timeline_options), CLI_END};

static int record(const struct cli_args *args)
{
	return wrapper_main("record", args, print_summary_and_events);
}

REGISTER(command, record) = {
	.name = "record",
	.operands = "[--] CMD...",
	.summary = "profile, and keep a timeline of every event",
	.description =
		"Does all that run does, and also writes each MPI call, message, region, task, "
		"instrumented call and sample with its time. The views calls, waits and "
		"critical-path need that, and so do --from and --to. A timeline grows with the "
		"length of the run; at its cap it stops, and the totals stay exact.",
	.options = options,
	.examples = (const struct example[]){{"hpcprof record mpirun -np 8 ./app",
					      "Record a job; then try report --view waits."},
					     {"srun hpcprof record --ranks 0-15 ./app",
					      "Timelines of sixteen ranks, profiles of all."},
					     {"hpcprof record --limit 100M --keep-last ./app",
					      "Only the last 100 MB before the end."},
					     {0}},
	.wraps = true,
	.reads_default_options = true,
	.run = record,
};
