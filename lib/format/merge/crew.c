#include "format/merge/crew.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/merge/writer.h"

enum { BEAT_NS = 500000000, FIRST_PAUSE_US = 2000, LONGEST_PAUSE_US = 250000 };

char *crew_path(const struct crew *crew, const char *kind, size_t worker)
{
	return xformat("%s/%s.%zu", crew->folder, kind, worker);
}

static int put(const struct crew *crew, const char *kind, const char *text, struct error *err)
{
	char *path = crew_path(crew, kind, crew->options->worker);
	struct output out;
	int status = output_open(&out, path, err);

	if (status == 0) {
		strbuf_add(&out.text, text);
		status = output_commit(&out, err);
	}
	free(path);
	return status;
}

/* Opening a file anew is what makes a shared file system look again. NULL if it is absent. */
static char *get(const struct crew *crew, const char *kind, size_t worker)
{
	char *path = crew_path(crew, kind, worker), text[2 * sizeof(struct error)];
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof(text));

	if (fd >= 0)
		close(fd);
	free(path);
	return length < 0 ? NULL : xformat("%.*s", (int)length, text);
}

static void *beat(void *context)
{
	struct crew *crew = context;
	struct error ignored;

	pthread_mutex_lock(&crew->lock);
	while (!crew->stopped) {
		int64_t now_ns = clock_ns(CLOCK_REALTIME), next_ns = now_ns + BEAT_NS;
		char *text = xformat("%s\t%" PRId64, crew->token, now_ns);

		put(crew, "alive", text, &ignored);
		free(text);
		pthread_cond_timedwait(
			&crew->stopping, &crew->lock,
			&(struct timespec){next_ns / NS_PER_SECOND, next_ns % NS_PER_SECOND});
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

static void stop_beating(struct crew *crew)
{
	pthread_mutex_lock(&crew->lock);
	crew->stopped = true;
	pthread_cond_signal(&crew->stopping);
	pthread_mutex_unlock(&crew->lock);
	if (crew->beats)
		pthread_join(crew->heart, NULL);
	crew->beats = false;
}

int crew_join(struct crew *crew, const struct merge_options *options, struct error *err)
{
	char *beside = merge_output_folder(options->output);
	char *identity = xformat("%s %s", options->launch, basename(options->output));
	struct stat status;

	*crew = (struct crew){options,
			      xformat("%s/.hpcprof-merge-%016" PRIx64, beside ?: ".",
				      hash_bytes(identity, strlen(identity))),
			      .lock = PTHREAD_MUTEX_INITIALIZER,
			      .stopping = PTHREAD_COND_INITIALIZER};
	snprintf(crew->token, sizeof(crew->token), "%016" PRIx64, clock_ns(CLOCK_REALTIME));
	free(beside);
	free(identity);
	if ((mkdir(crew->folder, 0700) < 0 && errno != EEXIST) || lstat(crew->folder, &status) < 0)
		error_errno(err, "cannot write %s", options->output);
	else if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
		error_set(err, "%s is in the way, and is not a folder of yours", crew->folder);
	else if (options->workers > 1 && (errno = pthread_create(&crew->heart, NULL, beat, crew)))
		error_errno(err, "cannot start a thread");
	else
		return crew->beats = options->workers > 1, 0;
	free(crew->folder);
	crew->folder = NULL;
	return -1;
}

static void give_report(const struct crew *crew, const char *token)
{
	char *text = xformat("%.16s\t%s", token, crew->report);
	struct error ignored; /* the others take silence for a death */

	put(crew, "done", text, &ignored);
	free(text);
}

static int found_dead(const struct crew *crew, size_t worker, bool was_seen, struct error *err)
{
	return error_set(
		err, "worker %zu of %zu %s for %g s%s; nothing was written", worker,
		crew->options->workers,
		was_seen ? "has died: it showed no life" : "has not turned up",
		(double)crew->options->patience_ns / 1e9,
		was_seen ? ""
			 : ": it has died, or does not share the output's folder (see --alone)");
}

/* What follows the token in one of another worker's files. Waits while that worker lives. */
static char *await(const struct crew *crew, const char *kind, size_t worker, struct error *err)
{
	int64_t heard_ns = clock_ns(CLOCK_MONOTONIC);
	char last_beat[64] = "", *answer = NULL;
	int status = 0;

	for (useconds_t pause = FIRST_PAUSE_US; !answer && status == 0;
	     pause = MIN(pause + pause / 4, LONGEST_PAUSE_US)) {
		char *this_beat = get(crew, "alive", worker), *text = get(crew, kind, worker);
		const char *token = worker ? crew->token : last_beat;
		size_t length = strlen(crew->token);

		if (this_beat && strcmp(this_beat, last_beat) != 0) {
			if (!worker && strncmp(this_beat, last_beat, length) != 0)
				give_report(crew, this_beat);
			snprintf(last_beat, sizeof(last_beat), "%s", this_beat);
			heard_ns = clock_ns(CLOCK_MONOTONIC);
		}
		if (text && !strncmp(text, token, length) && strlen(text) > length)
			answer = xstrdup(text + length + 1);
		else if (access(crew->folder, F_OK) < 0)
			status = error_set(err, "%s",
					   worker ? "a worker was stopped; nothing was written"
						  : "");
		else if (clock_ns(CLOCK_MONOTONIC) - heard_ns > crew->options->patience_ns)
			status = found_dead(crew, worker, *last_beat, err);
		else if ((status = merge_check_interrupt(crew->options, err)) == 0)
			usleep(pause);
		free(this_beat);
		free(text);
	}
	return answer;
}

char *crew_collect(struct crew *crew, size_t worker, struct error *err)
{
	char *text = await(crew, "done", worker, err), *report = NULL;

	if (text && has_prefix(text, "ok\t"))
		report = xstrdup(text + strlen("ok\t"));
	else if (text)
		error_set(err, "worker %zu: %s", worker, text);
	free(text);
	return report;
}

static void remove_folder(const char *folder)
{
	/* A worker may write a last file meanwhile. */
	for (int tries = 0; tries < 10 && rmdir(folder) < 0 && errno != ENOENT; tries++) {
		DIR *dir = opendir(folder);

		for (const struct dirent *entry; dir && (entry = readdir(dir));)
			unlinkat(dirfd(dir), entry->d_name, 0);
		if (dir)
			closedir(dir);
	}
}

/* A failed worker waits too: if it ended first, the launcher would kill the leader unheard. */
static int follow(struct crew *crew, struct error *err)
{
	char *verdict = await(crew, "done", 0, err);
	struct error ignored;

	stop_beating(crew);
	if (!verdict)
		return -1;
	put(crew, "gone", verdict, &ignored);
	free(verdict);
	return 0;
}

/* The verdict must stay until all have read it. */
static void dismiss(struct crew *crew)
{
	struct error ignored;

	free(crew->report);
	crew->report = xformat("%s\t", crew->token);
	give_report(crew, crew->token);
	for (size_t worker = 1; worker < crew->options->workers; worker++)
		free(await(crew, "gone", worker, &ignored));
}

int crew_leave(struct crew *crew, int status, const char *report, struct error *err)
{
	const struct merge_options *options = crew->options;

	if (!crew->folder)
		return -1;
	crew->report = status < 0 ? xstrdup(err->message) : xformat("ok\t%s", report);
	if (options->worker)
		status = follow(crew, err);
	else if (status == 0 && options->workers > 1)
		dismiss(crew);
	stop_beating(crew);
	if (!options->worker || status < 0)
		remove_folder(crew->folder);
	free(crew->folder);
	free(crew->report);
	return status;
}
