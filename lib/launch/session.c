#include "launch/session.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/collector.h"
#include "collect/counters.h"
#include "format/input.h"
#include "format/profile.h"
#include "launch/child.h"
#include "launch/control.h"
#include "launch/launchers.h"
#include "launch/plan.h"
#include "launch/shield.h"
#include "launch/signals.h"
#include "launch/system.h"

enum {
	/* Once the program has ended, for its children that are about to. */
	STRAGGLERS_MS = 200,
	/* A collector that the runtime started stays this long for more processes. */
	LINGER_MS = 1000,
	/* Without a runtime, a first profile shows that the program ran, should all be killed. */
	FIRST_NOTE_MS = 1000,
	/* A program has no handlers yet, and a quick one is better timed without the fork. */
	WITNESS_DELAY_MS = 3,
};

enum { SIGNAL_FD, SHIELD_FD, FIRST_CONTROL_FD, SESSION_FDS = FIRST_CONTROL_FD + CONTROL_FDS };

struct session {
	const struct job *job;
	const struct subject *subject;
	struct child child;
	struct collector_config config;
	struct collector *collector; /* NULL under stat, and around a launcher */
	struct counters *counters; /* of the child, where no collector counts */
	struct control *control;
	bool paused, was_paused;
	bool notes_child; /* the wrapper itself writes the child's profile */
	struct arena arena;
};

static int64_t now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / 1000000;
}

int subject_init(struct subject *subject, const char *path, char *const *argv,
		 const struct job *job, struct error *err)
{
	struct environment *wanted = &subject->environment;
	bool is_outer = job->role == ROLE_OUTER, is_launcher = is_outer && job->one_launch;

	*subject = (struct subject){argv, path};
	if (plan_is_stat() || is_launcher) {
		wanted->reach_ranks =
			is_launcher || (is_outer && (plan.mpi || command_mentions_launcher(argv)));
		return environment_check(wanted, err);
	}
	size_t command = command_past_prefixes(argv);
	char *inner = command ? program_find(argv[command], false) : NULL;

	subject->traits = program_inspect(inner ? inner : path);
	free(inner);
	wanted->runtime = !subject->traits.foreign;
	wanted->reach_ranks = wanted->runtime && is_outer;
	wanted->is_reached = job->role == ROLE_AGENT && strcmp(job->naming, WORLDS_OF_INNER) != 0;
	wanted->mpi =
		wanted->runtime &&
		(plan.mpi || subject->traits.links_mpi ||
		 (!subject->traits.probes_mpi && (!is_outer || command_mentions_mpi4py(argv))));
	return environment_check(wanted, err);
}

static bool identify(void *context, pid_t pid, struct process *process)
{
	const struct job *job = context;

	if (job->role == ROLE_OUTER && launcher_owns(pid))
		return false;
	job_describe(job, process);
	return true;
}

static int start_collector(struct session *session, const char *address, struct error *err)
{
	session->config = (struct collector_config){session->job->run.folder, address,
						    plan.settings, identify, (void *)session->job};
	session->collector = collector_new(&session->config, err);
	return session->collector ? 0 : -1;
}

static void set_paused(void *context, bool paused)
{
	struct session *session = context;

	session->paused = paused;
	session->was_paused |= paused;
	if (session->collector)
		collector_set_paused(session->collector, -1, paused);
	if (session->counters)
		counters_set_paused(session->counters, paused);
}

static void write_child_profile(struct session *session, const char *warning)
{
	const struct job *job = session->job;
	struct process *process = process_new();
	struct error err;

	job_describe(job, process);
	child_describe(&session->child, process);
	if (session->counters)
		counters_read(session->counters, process);
	if (session->was_paused)
		process_warn(process, "a pause stopped the events alone: times, memory, faults, "
				      "switches and bytes cover the whole run");
	if (warning)
		process_warn(process, "%s", warning);
	const char *rank = job->identity.rank < 0 ? ""
						  : arena_format(&session->arena, "rank%jd.",
								 (intmax_t)job->identity.rank);
	const char *path = arena_format(&session->arena, "%s/%s%s.%d.%jx" PROFILE_SUFFIX,
					job->run.folder, rank, system_host(), session->child.pid,
					(uintmax_t)session->child.start_unix_ns / 1000);

	if (profile_save(process, path, &err) < 0 && session->child.ended)
		say("%s", err.message);
	process_free(process);
}

static void wait_for_work(struct session *session, struct pollfd *fds, int64_t until_ms)
{
	int timeout_ms = MAX(until_ms - now_ms(), 0);
	int control_ms = control_prepare(session->control, fds + FIRST_CONTROL_FD);

	if (control_ms >= 0)
		timeout_ms = MIN(timeout_ms, control_ms);
	if (session->collector)
		collector_serve(session->collector, fds, SESSION_FDS, timeout_ms);
	else
		poll(fds, SESSION_FDS, timeout_ms);
}

static void wait_for_child(struct session *session)
{
	struct pollfd fds[SESSION_FDS] = {
		[SIGNAL_FD] = {signals_catch(), POLLIN}, [SHIELD_FD] = {shield_fd(), POLLIN}};
	int64_t chores_ms = now_ms() + FIRST_NOTE_MS;
	int64_t witness_ms = shield_is_up() ? INT64_MAX : now_ms() + WITNESS_DELAY_MS;

	while (!child_reap(&session->child)) {
		if (now_ms() >= chores_ms) {
			job_renew(session->job);
			if (session->notes_child)
				write_child_profile(session, NULL);
			chores_ms = now_ms() + LEASE_RENEW_SECONDS * 1000;
		}
		if (now_ms() >= witness_ms) {
			signals_start_witness();
			witness_ms = INT64_MAX;
		}
		wait_for_work(session, fds, MIN(chores_ms, witness_ms));
		signals_pass_on(shield_is_up() ? 0 : session->child.pid);
		/* Whoever killed the stand-in meant to kill the program. */
		if (fds[SHIELD_FD].revents) {
			kill(session->child.pid, SIGKILL);
			fds[SHIELD_FD].fd = -1;
		}
		control_serve(session->control, fds + FIRST_CONTROL_FD);
	}
	shield_program_ended(session->child.status);
}

/* Returns how many processes were measured. */
static size_t finish_collector(struct session *session)
{
	struct collector *collector = session->collector;

	if (!collector)
		return 0;
	collector_child_ended(collector, session->child.pid, session->child.status,
			      &session->child.usage);
	for (int64_t end_ms = now_ms() + STRAGGLERS_MS;
	     collector_live(collector) && now_ms() < end_ms;)
		collector_serve(collector, NULL, 0, MAX(end_ms - now_ms(), 0));
	size_t seen = collector_seen(collector);

	collector_finish(collector);
	session->collector = NULL;
	return seen;
}

static void write_last_files(struct session *session)
{
	const struct job *job = session->job;
	const struct subject *subject = session->subject;
	const char *obstacle = subject->traits.obstacle;
	size_t measured = finish_collector(session);

	if (session->notes_child && plan_is_stat())
		write_child_profile(session, NULL);
	if (!obstacle || (measured && !command_past_prefixes(subject->argv)))
		return;
	const char *warning = arena_format(
		&session->arena,
		"%s %s, so hpcprof cannot be loaded into it: it has no profile, only its times and "
		"memory",
		basename(subject->argv[command_past_prefixes(subject->argv)]), obstacle);

	write_child_profile(session, warning);
	if (plan.quiet && job->identity.rank <= 0 && !job->repeat)
		say("%s", warning);
}

/* So that a pipe's other end sees the program close it. */
static void let_go_of_streams(void)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	dup3(null, STDIN_FILENO, O_CLOEXEC);
	dup3(null, STDOUT_FILENO, O_CLOEXEC);
	close(null);
}

static int start_child(struct session *session, const struct environment *environment,
		       struct error *err)
{
	const struct subject *subject = session->subject;
	char **inserted = NULL;

	if (environment->reach_ranks)
		inserted = launcher_insert(subject->argv,
					   (char *[]){(char *)environment_binary(), "rank",
						      (char *)environment->plan, "-", NULL});
	int status = child_fork(&session->child, subject->path, inserted ? inserted : subject->argv,
				environment, err);

	free(inserted);
	return status;
}

static void follow_child(struct session *session, const char *control_address,
			 enum session_kind kind)
{
	const struct job *job = session->job;
	const struct cli_list *events = &plan.settings.counter_events;

	session->control =
		control_new(job, control_address, (struct control_hooks){set_paused, session});
	if (session->notes_child && events->count)
		session->counters =
			counters_open(events, session->child.pid, COUNT_FROM_EXEC, session->paused,
				      job->identity.rank <= 0 && !job->repeat);
	shield_program_started(session->child.pid);
	if (kind == SESSION_LAST)
		let_go_of_streams();
	child_release(&session->child);
	/* Read while the program starts, it costs nothing at the end. */
	system_cpu();
	wait_for_child(session);
	signals_dismiss_witness();
	control_free(session->control);
	if (kind != SESSION_WARMUP)
		write_last_files(session);
	counters_close(session->counters);
	signals_stop_witness();
}

int session_run(const struct job *job, const struct subject *subject, enum session_kind kind,
		int *status, struct error *err)
{
	struct session session = {job, subject, .paused = plan.settings.paused,
				  .was_paused = plan.settings.paused};
	struct environment environment = {0};
	uint64_t unique = getpid();

	getentropy(&unique, sizeof(unique));
	const char *address = arena_format(&session.arena, "hpcprof-%016jx", (uintmax_t)unique);
	char *encoded = NULL;

	if (kind != SESSION_WARMUP) {
		environment = subject->environment;
		if (environment.runtime || environment.reach_ranks)
			environment.plan = encoded = job_encode(job, address);
		environment.collector = environment.runtime ? address : NULL;
		session.notes_child = (plan_is_stat() || subject->traits.obstacle) &&
				      !(job->role == ROLE_OUTER && job->one_launch);
		if (plan_is_stat() && session.notes_child && plan.settings.counter_events.count)
			environment.control = address;
	}
	int result = signals_catch() < 0 ? error_errno(err, "cannot catch signals") : 0;

	if (result == 0 && environment.runtime)
		result = start_collector(&session, address, err);
	if (result == 0 && (result = start_child(&session, &environment, err)) == 0)
		follow_child(&session, environment.control, kind);
	collector_finish(session.collector);
	*status = session.child.status;
	arena_release(&session.arena);
	free(encoded);
	return result;
}

int session_collect(const struct job *job, const char *address, struct error *err)
{
	struct session session = {job};
	struct pollfd fds[CONTROL_FDS];

	signals_catch();
	if (start_collector(&session, address, err) < 0)
		return -1;
	session.control = control_new(job, NULL, (struct control_hooks){set_paused, &session});
	for (int64_t busy_ms = now_ms(), renewed_ms = busy_ms; now_ms() < busy_ms + LINGER_MS;) {
		int control_ms = control_prepare(session.control, fds);

		collector_serve(session.collector, fds, CONTROL_FDS,
				control_ms < 0 ? LINGER_MS / 4 : control_ms);
		control_serve(session.control, fds);
		if (collector_live(session.collector))
			busy_ms = now_ms();
		if (busy_ms >= renewed_ms + LEASE_RENEW_SECONDS * 1000) {
			job_renew(job);
			renewed_ms = busy_ms;
		}
	}
	control_free(session.control);
	collector_finish(session.collector);
	return 0;
}
