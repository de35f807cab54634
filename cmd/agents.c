/* The hidden commands by which an outer wrapper reaches other processes and hosts. */
#include <errno.h>
#include <unistd.h>

#include "launch/child.h"
#include "launch/launchers.h"
#include "launch/shield.h"
#include "launch/signals.h"
#include "runtime/layout/place.h"
#include "wrapper.h"

static const struct cli_option no_options[] = {CLI_END};

/* The hook sees a script after the kernel has put its interpreter, and one argument, in front. */
static char **without_interpreter(const char *path, char **argv)
{
	if (!program_is_script(path))
		return argv;
	for (size_t i = 1; i <= 2 && argv[i]; i++)
		if (!strcmp(argv[i], path))
			return argv + i;
	return argv;
}

static int run_unmeasured(const char *path, char **argv)
{
	signals_restore();
	execvp(path, argv);
	return child_cannot_start(path, errno);
}

/* hpcprof rank PLAN PATH CMD...: PATH is the file to execute, or - to search for it. */
static int wrap_rank(const struct cli_args *args)
{
	static struct wrapped wrapped;
	struct job *job = &wrapped.job;
	struct error err;

	if (args->count < 3) {
		error_set(&err, "rank is for hpcprof's own use; try 'hpcprof run'");
		return cli_fail(&err);
	}
	char **argv = args->operand + 2;
	const char *path = args->operand[1];

	child_note_inheritance();
	if (strcmp(path, "-") != 0) {
		argv = without_interpreter(path, argv);
		path = wrapped.path = xformat("%s%s", strchr(path, '/') ? "" : "./", path);
	} else if (!(path = wrapped.path = program_find(argv[0], true))) {
		return child_cannot_start(argv[0], errno);
	}
	int status = job_decode(job, args->operand[0], &err);

	/* A launcher's daemon passes the hook on to the real ranks. */
	if (status == 0 && (job->identity.rank < 0 || launcher_is(path))) {
		if (getenv(COLLECTOR_VARIABLE) && !launcher_is(path))
			setenv(COLLECTOR_VARIABLE, job->outer_address, 1);
		environment_mark_place();
		return run_unmeasured(path, argv);
	}
	if (status == 0 && (status = subject_init(&wrapped.subject, path, argv, job, &err)) == 0) {
		shield_raise();
		status = job_begin(job, &err);
	}
	/* The job has started, and its other ranks need this one more than a profile is needed. */
	if (status < 0) {
		say("%s; rank %jd runs unmeasured", err.message, (intmax_t)job->identity.rank);
		status = session_run(job, &(struct subject){argv, path}, SESSION_WARMUP,
				     &wrapped.status, &err);
	} else {
		status = session_run(job, &wrapped.subject, SESSION_LAST, &wrapped.status, &err);
	}
	if (job->lease)
		job_end(job, wrapped.status);
	if (status < 0)
		return cli_fail(&err);
	signals_exit_like(wrapped.status);
}

/* The runtime starts this where it finds no collector: on a host that no launcher has led to. */
static int collect(const struct cli_args *args)
{
	const char *encoded = getenv(PLAN_VARIABLE), *address = getenv(COLLECTOR_VARIABLE);
	static struct job job;
	struct error err;

	if (args->count || !encoded || !address) {
		error_set(&err, "collect is for hpcprof's own use; try 'hpcprof run'");
		return cli_fail(&err);
	}
	if (job_decode(&job, encoded, &err) < 0 || job_begin(&job, &err) < 0)
		return cli_fail(&err);
	/* Several processes may each have started one: all but the first find the address taken. */
	int status = session_collect(&job, address, &err) < 0 && errno != EADDRINUSE
			     ? cli_fail(&err)
			     : 0;

	job_end(&job, false);
	return status;
}

REGISTER(command, rank) = {.name = "rank", .options = no_options, .wraps = true, .run = wrap_rank};
REGISTER(command,
	 collect) = {.name = "collect", .options = no_options, .wraps = true, .run = collect};
