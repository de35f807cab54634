#include "launch/job.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "launch/launchers.h"
#include "launch/plan.h"
#include "launch/system.h"

enum {
	COMMAND_FORWARDED_BYTES = 2000,
	/* How long an outer wrapper lets the agents of killed ranks finish their files. */
	AGENTS_GRACE_MS = 3000,
	AGENTS_POLL_MS = 10,
};

enum job_word {
	WORD_FOLDER,
	WORD_ID,
	WORD_LABEL,
	WORD_COMMAND,
	WORD_START,
	WORD_REPEAT,
	WORD_WORLDS,
	WORD_ADDRESS,
	JOB_WORDS
};

#define JOB_TEXT(job, ...) arena_format(&(job)->run.arena, __VA_ARGS__)

static const char *quoted_command(struct job *job, char *const *argv)
{
	struct strbuf text = {0};

	for (char *const *word = argv; *word; word++) {
		if (word != argv)
			strbuf_char(&text, ' ');
		escape_shell(&text, *word);
	}
	const char *command = arena_string(&job->run.arena, strbuf_text(&text));

	strbuf_release(&text);
	return command;
}

static int set_folder(struct job *job, const char *name, struct error *err)
{
	char here[PATH_MAX];
	int length = strlen(plan.output);

	while (length > 0 && plan.output[length - 1] == '/')
		length--;
	job->shown_folder = job->run.folder = JOB_TEXT(job, "%.*s/%s", length, plan.output, name);
	if (plan.output[0] == '/')
		return 0;
	if (!getcwd(here, sizeof(here)))
		return error_errno(err, "cannot find the current folder");
	job->run.folder = JOB_TEXT(job, "%s/%s", here, job->shown_folder);
	return 0;
}

static int join(struct job *job, struct error *err)
{
	const char *name = JOB_TEXT(job, "%s.%d.%jd", system_host(), getpid(),
				    (intmax_t)clock_ns(CLOCK_MONOTONIC));

	if (run_folder_create(&job->run, err) < 0)
		return -1;
	/* A wrapper that believes itself the last may remove the leases' folder at any time. */
	while (!(job->lease = lease_take(job->run.folder, name)))
		if (errno != ENOENT ||
		    (mkdir(JOB_TEXT(job, "%s/" LEASE_FOLDER, job->run.folder), 0777) < 0 &&
		     errno != EEXIST))
			return error_errno(err, "cannot write to %s", job->run.folder);
	return 0;
}

static int begin_alone(struct job *job, struct error *err)
{
	time_t now = job->run.start_unix_ns / NS_PER_SECOND;
	uint32_t unique = 0;
	char date[32];

	getentropy(&unique, sizeof(unique));
	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", localtime(&now));
	job->run.job = JOB_TEXT(job, "%s-%08x", date, unique);
	return set_folder(job, job->run.job, err) < 0 ? -1 : join(job, err);
}

static int begin_named(struct job *job, struct error *err)
{
	char *name = JOB_TEXT(job, "job-%s", plan.job);
	bool changed = false;

	for (char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("._-", *c)) {
			*c = '_';
			changed = true;
		}
	if (changed)
		name = JOB_TEXT(job, "%s-%08x", name,
				(uint32_t)hash_bytes(plan.job, strlen(plan.job)));
	job->run.job = plan.job;
	job->world = job->identity.launch;
	return set_folder(job, name, err) < 0 ? -1 : join(job, err);
}

/*
 * Launchers reuse their ids. So a rank takes its own number's lease, which stays taken until the
 * run is over, and moves on to the next folder if it cannot. All its fellows do the same.
 */
static int begin_launch(struct job *job, struct error *err)
{
	const char *launch = job->identity.launch,
		   *rank = JOB_TEXT(job, "%jd", (intmax_t)job->identity.rank);

	for (int use = 1;; use++) {
		job->run.job = use == 1 ? launch : JOB_TEXT(job, "%s-%d", launch, use);
		if (set_folder(job, job->run.job, err) < 0)
			return -1;
		if (!job->identity.ranks)
			return join(job, err);
		if (run_folder_create(&job->run, err) < 0)
			return -1;
		if ((job->lease = lease_take(job->run.folder, rank)))
			return 0;
		if (errno != EEXIST && errno != ENOENT)
			return error_errno(err, "cannot write to %s", job->shown_folder);
	}
}

/* The first of a launch's ranks takes the next free number, and the others find it. */
static const char *numbered_world(struct job *job)
{
	const char *launch = job->identity.launch;

	for (int number = 1;; number++) {
		const char *link = JOB_TEXT(job, "%s/" LEASE_FOLDER "/world.%ju.%d",
					    job->run.folder, (uintmax_t)job->repeat, number);
		char taker[sizeof(job->identity.launch)] = "";

		if ((symlink(launch, link) < 0 && errno != EEXIST) ||
		    readlink(link, taker, sizeof(taker) - 1) < 0)
			return launch;
		if (!strcmp(taker, launch))
			return JOB_TEXT(job, "launch-%d", number);
	}
}

static int begin_agent(struct job *job, struct error *err)
{
	if (join(job, err) < 0)
		return -1;
	if (!strcmp(job->naming, WORLDS_OF_ONE_LAUNCH) ||
	    (!strcmp(job->naming, WORLDS_OF_INNER) && job->identity.spawn))
		job->world =
			job->identity.spawn ? JOB_TEXT(job, "spawn-%ld", job->identity.spawn) : "";
	else if (!strcmp(job->naming, WORLDS_NUMBERED))
		job->world = numbered_world(job);
	else
		job->world = job->identity.launch;
	return 0;
}

int job_init(struct job *job, char *const *argv, const char *label, struct error *err)
{
	*job = (struct job){.identity = identity_of_self(), .world = ""};
	job->one_launch = launcher_is(argv[command_past_prefixes(argv)]);
	job->run.tool = plan.tool;
	job->run.label = label ? label : "";
	job->run.command = quoted_command(job, argv);
	job->run.start_unix_ns = clock_ns(CLOCK_REALTIME);
	/* `srun -n 1 job.sh` is how some sites start the script that launches the real job. */
	if (job->one_launch || (job->identity.ranks == 1 && command_mentions_launcher(argv)))
		job->identity = (struct identity){.rank = -1};
	if (job->identity.rank >= job->identity.ranks)
		job->identity.ranks = 0;
	job->role = job->identity.rank < 0 ? ROLE_OUTER : ROLE_INNER;
	job->naming = job->role == ROLE_INNER        ? WORLDS_OF_INNER
		      : job->one_launch && !plan.job ? WORLDS_OF_ONE_LAUNCH
		      : plan.repeats > 1             ? WORLDS_NUMBERED
						     : "";
	if (job->role == ROLE_INNER && (plan.repeats > 1 || plan.warmups))
		return error_set(err, "-r and --warmup cannot work inside a launcher, where MPI "
				      "starts only once; put hpcprof in front of the launcher");
	return 0;
}

int job_begin(struct job *job, struct error *err)
{
	if (job->role == ROLE_AGENT)
		return begin_agent(job, err);
	if (plan.job)
		return begin_named(job, err);
	return job->role == ROLE_INNER && *job->identity.launch ? begin_launch(job, err)
								: begin_alone(job, err);
}

char *job_encode(const struct job *job, const char *address)
{
	struct arena arena = {0};
	bool too_long = strlen(job->run.command) > COMMAND_FORWARDED_BYTES;
	const char *words[JOB_WORDS] = {
		[WORD_FOLDER] = job->run.folder,
		[WORD_ID] = job->run.job,
		[WORD_LABEL] = job->run.label,
		[WORD_COMMAND] = arena_format(&arena, "%.*s%s", COMMAND_FORWARDED_BYTES,
					      job->run.command, too_long ? "..." : ""),
		[WORD_START] = arena_format(&arena, "%jd", (intmax_t)job->run.start_unix_ns),
		[WORD_REPEAT] = arena_format(&arena, "%ju", (uintmax_t)job->repeat),
		[WORD_WORLDS] = job->naming,
		[WORD_ADDRESS] = address,
	};
	char *encoded = plan_encode(words, JOB_WORDS);

	arena_release(&arena);
	return encoded;
}

int job_decode(struct job *job, const char *encoded, struct error *err)
{
	char **words = plan_decode(encoded, JOB_WORDS, err);

	*job = (struct job){.role = ROLE_AGENT, .identity = identity_of_self()};
	if (!words)
		return -1;
	job->run.tool = plan.tool;
	job->shown_folder = job->run.folder = words[WORD_FOLDER];
	job->run.job = words[WORD_ID];
	job->run.label = words[WORD_LABEL];
	job->run.command = words[WORD_COMMAND];
	job->run.start_unix_ns = strtoll(words[WORD_START], NULL, 10);
	job->repeat = strtoull(words[WORD_REPEAT], NULL, 10);
	job->naming = words[WORD_WORLDS];
	job->outer_address = words[WORD_ADDRESS];
	return 0;
}

void job_describe(const struct job *job, struct process *process)
{
	struct strbuf options = {0};

	process->head.job = arena_string(&process->arena, job->run.job);
	process->head.repeat = job->repeat;
	process->head.world =
		arena_string(&process->arena, job->identity.rank < 0 ? "" : job->world);
	process->head.rank = job->identity.rank;
	process->head.ranks = job->identity.ranks;
	plan_describe(&options);
	process_set_info(process, "tool", job->run.tool);
	process_set_info(process, "command", job->run.command);
	if (*job->run.label)
		process_set_info(process, "label", job->run.label);
	process_set_info(process, "cpu", system_cpu());
	const char *team = getenv("OMP_NUM_THREADS");

	if (team && *team && !team[strspn(team, "0123456789")])
		process_set_info(process, "OMP_NUM_THREADS", team);
	process_set_info(process, "options", strbuf_text(&options));
	strbuf_release(&options);
}

void job_renew(const struct job *job)
{
	if (job->lease)
		lease_renew(job->lease);
	if (job->partner)
		lease_renew(job->partner->lease);
}

/*
 * A knock-out among the ranks: of two that meet, the first to arrive leaves a mark and is done, and
 * the second goes on to the next round. That costs each rank two file operations on average.
 */
static bool is_last_rank(struct job *job)
{
	int64_t seat = job->identity.rank;

	for (int64_t seats = job->identity.ranks; seats > 1; seats = (seats + 1) / 2, seat /= 2) {
		if ((seat ^ 1) >= seats)
			continue;
		const char *mark =
			JOB_TEXT(job, "%s/" LEASE_FOLDER "/round%s.%jd.%jd", job->run.folder,
				 job->world, (intmax_t)seats, (intmax_t)seat / 2);
		int fd = open(mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

		if (fd >= 0)
			close(fd);
		if (fd >= 0 || errno != EEXIST)
			return false;
		unlink(mark);
	}
	return true;
}

bool job_end(struct job *job, bool failed)
{
	bool knows_fellows = job->role == ROLE_INNER && job->identity.ranks;

	if (knows_fellows && !plan.job)
		lease_end(job->lease);
	else
		unlink(job->lease);
	/* The usual end, where nobody else holds a lease. */
	if (job->role != ROLE_AGENT && !knows_fellows &&
	    rmdir(JOB_TEXT(job, "%s/" LEASE_FOLDER, job->run.folder)) == 0)
		return true;
	if (job->role == ROLE_AGENT || (knows_fellows && !is_last_rank(job)))
		return false;
	/* Otherwise the other leases may be those of equals, which will close the run. */
	bool has_agents =
		plan.job ? failed && job->one_launch : job->role == ROLE_OUTER || knows_fellows;

	for (int waited_ms = 0; run_folder_is_live(job->run.folder); waited_ms += AGENTS_POLL_MS) {
		if (!has_agents || waited_ms >= AGENTS_GRACE_MS)
			return has_agents;
		usleep(AGENTS_POLL_MS * 1000);
	}
	return leases_remove(job->run.folder);
}
