#include "wrapper.h"

#include <errno.h>
#include <sys/wait.h>

#include "launch/child.h"
#include "launch/cleaning.h"
#include "launch/control.h"
#include "launch/shield.h"
#include "launch/signals.h"
#include "runtime/layout/place.h"
#include "symbols/names.h"

REGISTER(variable, collector) = {
	COLLECTOR_VARIABLE, "Set for the measured program, as are " SPAWN_VARIABLE
			    ", " PLAN_VARIABLE ", " PLACE_VARIABLE " and " CONTROL_VARIABLE
			    ". They lead it to its collector, and launchers must pass them on."};

int wrapper_settle(const char *tool)
{
	struct error err;

	child_note_inheritance();
	if (plan_settle(tool, &err) < 0 || control_open_channel(&err) < 0)
		return cli_fail(&err);
	return 0;
}

int wrapper_prepare(struct wrapped *wrapped, char *const *argv, const char *label)
{
	struct error err;

	*wrapped = (struct wrapped){0};
	if (!argv[0]) {
		error_set(&err, "%s needs a command, as in 'hpcprof %s ./app'", plan.tool,
			  plan.tool);
		return cli_fail(&err);
	}
	if (job_init(&wrapped->job, argv, label, &err) < 0)
		return cli_fail(&err);
	wrapped->path = program_find(argv[0], wrapped->job.role == ROLE_INNER);
	if (!wrapped->path)
		return child_cannot_start(argv[0], errno);
	if (subject_init(&wrapped->subject, wrapped->path, argv, &wrapped->job, &err) < 0)
		return cli_fail(&err);
	return 0;
}

static int fail_as_status(const struct error *err)
{
	return W_EXITCODE(cli_fail(err), 0);
}

int wrapper_execute(struct wrapped *commands, size_t count)
{
	struct error err;

	if (commands->job.role != ROLE_OUTER)
		shield_raise();
	signals_catch();
	for (size_t i = 0; i < count; i++)
		if (job_begin(&commands[i].job, &err) < 0)
			return fail_as_status(&err);
	for (long round = -plan.warmups; round < plan.repeats; round++) {
		for (size_t turn = 0; turn < count; turn++) {
			/* Every other round goes backwards, so that neither is always first. */
			struct wrapped *wrapped = &commands[round & 1 ? count - 1 - turn : turn];
			bool is_last = round == plan.repeats - 1 && turn == count - 1;
			enum session_kind kind = round < 0               ? SESSION_WARMUP
						 : is_last && count == 1 ? SESSION_LAST
									 : SESSION_MEASURED;

			wrapped->job.repeat = MAX(round, 0);
			if (round > -plan.warmups)
				job_renew(&wrapped->job);
			if (session_run(&wrapped->job, &wrapped->subject, kind, &wrapped->status,
					&err) < 0)
				return fail_as_status(&err);
			if (!wrapped->status && !signals_interrupted())
				continue;
			if (!is_last)
				say("stopped after %s %ld of %ld: %s %s",
				    round < 0 ? "warm-up" : "repeat",
				    round < 0 ? round + plan.warmups + 1 : round + 1,
				    round < 0 ? plan.warmups : plan.repeats,
				    wrapped->job.run.command,
				    signals_interrupted() ? "was interrupted" : "failed");
			return wrapped->status;
		}
	}
	return 0;
}

bool wrapper_close(struct wrapped *wrapped)
{
	struct job *job = &wrapped->job;
	struct error err;

	if (!shield_is_up())
		signals_release();
	if (!job->lease || !job_end(job, wrapped->status))
		return false;
	if (!run_folder_has_profiles(job->run.folder)) {
		/* Otherwise it would hide the newest run that has something to show. */
		run_folder_remove(job->run.folder, &err);
		if (job->one_launch && !wrapped->status)
			say("nothing was measured that this host can see; if the launcher does not "
			    "pass on the environment, put hpcprof inside it");
		else if (job->one_launch || !wrapped->status)
			say("nothing was measured");
		return false;
	}
	if (!plan_is_stat() &&
	    names_save_run(job->run.folder, !run_folder_is_live(job->run.folder), &err) < 0)
		say("%s", err.message);
	return true;
}

int wrapper_main(const char *tool, const struct cli_args *args,
		 int (*summarise)(const char *run_folder, struct error *err))
{
	static struct wrapped wrapped;
	struct error err;
	int failure = wrapper_settle(tool);

	if (failure || (failure = wrapper_prepare(&wrapped, args->operand, plan.label)))
		return failure;
	int status = wrapper_execute(&wrapped, 1);

	if (wrapper_close(&wrapped) && !plan.quiet && summarise(wrapped.job.shown_folder, &err) < 0)
		say("%s", err.message);
	signals_exit_like(status);
}
