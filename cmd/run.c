/* hpcprof run: profiles a command. */
#include "counts.h"
#include "wrapper.h"

static const struct cli_option options[] = {CLI_GROUP(plan_wrapper_options),
					    CLI_GROUP(plan_profile_options), CLI_END};

static int run(const struct cli_args *args)
{
	return wrapper_main("run", args, print_summary_and_events);
}

REGISTER(command, run) = {
	.name = "run",
	.operands = "[--] CMD...",
	.summary = "profile a program or a whole job",
	.description = "Runs the command, and measures call stacks, MPI calls, OpenMP, regions, "
		       "tasks and instrumented functions. It works in front of mpirun, mpiexec, "
		       "srun or a script that calls them, and inside any of them. The profiles are "
		       "written while the program runs, so a job that crashes or is killed has "
		       "them too. A summary goes to stderr at the end.\n\n"
		       "The program keeps its input, output, signals and exit status. hpcprof's "
		       "own failures exit 125; 126 means that the command cannot be executed, and "
		       "127 that it was not found.",
	.options = options,
	.examples =
		(const struct example[]){
			{"hpcprof run ./app input.dat", "A serial or threaded program."},
			{"hpcprof run mpirun -np 64 ./app", "An MPI job, on any number of hosts."},
			{"srun hpcprof run ./app", "The same from inside the launcher."},
			{"hpcprof run --name before -r 5 ./app",
			 "Five repeats, labelled for diff."},
			{"hpcprof run --clock wall ./app", "Also show where threads are blocked."},
			{0}},
	.wraps = true,
	.reads_default_options = true,
	.run = run,
};
