/* checkpoint.c: when a target's profile is written, and under which name. */
#include <ctype.h>
#include <unistd.h>

#include "collect/served.h"
#include "format/profile.h"

/* Each leaves a margin below what is promised: 2 s or a tenth of the run, and 60 s at most. */
#define SHORTEST_INTERVAL_NS 1.7e9
#define LONGEST_INTERVAL_NS 55e9
#define LARGEST_SHARE 0.09

enum { SMALL_JOB_RANKS = 64 };

int64_t checkpoint_interval_ns(int64_t age_ns, int64_t rank, int64_t ranks, bool has_timeline)
{
	double allowed_ns =
		MIN(MAX(LARGEST_SHARE * age_ns, SHORTEST_INTERVAL_NS), LONGEST_INTERVAL_NS);

	/* A timeline names paths that only the profile describes. */
	if (has_timeline)
		allowed_ns = SHORTEST_INTERVAL_NS;
	if (ranks <= SMALL_JOB_RANKS)
		return (int64_t)(allowed_ns / 2);

	/* Ranks start together, so spread them out. */
	double fraction = (double)(hash_bytes(&rank, sizeof(rank)) % 1024) / 1024;

	return (int64_t)(allowed_ns * (age_ns ? 1 - fraction / 8 : 1 - fraction / 2));
}

static bool exists(const char *stem, const char *suffix)
{
	char *path = xformat("%s%s", stem, suffix);
	bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}

void checkpoint_name(struct served *served)
{
	const struct collector_config *config = served->target.config;
	const struct process_head *head = &served->target.process->head;
	struct strbuf stem = {0};

	strbuf_format(&stem, "%s/", config->folder);
	if (head->rank >= 0)
		strbuf_format(&stem, "rank%lld-", (long long)head->rank);
	for (const char *at = head->host; *at; at++)
		strbuf_char(&stem, isalnum((unsigned char)*at) || strchr(".-", *at) ? *at : '_');
	strbuf_format(&stem, "-%d", served->pid);

	/* A pid comes again with an exec, and when the numbers wrap around. */
	size_t length = stem.length;

	for (int turn = 2; exists(strbuf_text(&stem), ".prof") ||
			   (config->settings.compress && exists(strbuf_text(&stem), ".prof.gz"));
	     turn++) {
		stem.length = length;
		strbuf_format(&stem, "-%d", turn);
	}
	served->target.file_stem = strbuf_text(&stem);
}

static bool outlasts_snapshot(enum record_kind kind)
{
	return kind == RECORD_module || kind == RECORD_frame || kind == RECORD_path ||
	       kind == RECORD_thread || kind == RECORD_metric || kind == RECORD_info ||
	       kind == RECORD_figure || kind == RECORD_warning;
}

int64_t target_paused_ns(struct target *target, uint64_t ticks)
{
	const struct served *served = served_of(target);
	uint64_t measured = measured_ticks(target->shm->measured_clock, ticks);

	return target_ns(target, ticks - MIN(measured, ticks)) +
	       (served->began_paused ? served->attached_ns : 0);
}

static void take_snapshot(struct served *served)
{
	struct target *target = &served->target;
	struct process *process = target->process;
	uint64_t ticks = target->ended ? served->end_ticks : clock_ticks();

	for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
		if (!outlasts_snapshot(kind))
			process_records(process, kind)->count = 0;
	process->head.wall_ns = target_time_ns(target, ticks);
	if (served->was_paused)
		process_set_figure(process, "paused_ns", target_paused_ns(&served->target, ticks));
	usage_set_figures(served);
	call_walk_snapshot(target);
	blocked_snapshot(served);
	registry_each(collect_part, part)
		if (part->snapshot)
			part->snapshot(target);
	/* Last, as it may add a thread that has no shared block. */
	samples_snapshot(target);
	if (target->shm->used_bytes > served->shm_bytes)
		process_warn(process,
			     "measuring ran out of its %zu MB of memory; calls and paths that "
			     "were new after that are missing",
			     served->shm_bytes >> 20);
}

static int write_profile(const struct target *target, struct error *err)
{
	bool compress = target->ended && target->config->settings.compress;
	char *path = xformat("%s.prof%s", target->file_stem, compress ? ".gz" : "");
	int result = profile_save(target->process, path, err);

	if (result == 0 && compress) {
		path[strlen(path) - strlen(".gz")] = '\0';
		unlink(path);
	}
	free(path);
	return result;
}

void checkpoint_write(struct served *served)
{
	static bool has_complained;
	struct target *target = &served->target;
	const struct process_head *head = &target->process->head;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct error err;

	take_snapshot(served);
	if (write_profile(target, &err) < 0 && !has_complained) {
		say("%s; the program is not affected, but its profile will be old or missing",
		    err.message);
		has_complained = true;
	}
	vec_resize(&target->process->threads, served->threads.count);
	vec_release(&target->process->costs);
	served->was_written = true;
	served->next_checkpoint_ns =
		now_ns + checkpoint_interval_ns(now_ns - served->start_ns, head->rank, head->ranks,
						target->config->settings.timeline);
}
