/* life.c: a target from the moment that it announces itself to its last file. */
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/remote.h"

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

enum {
	POLL_NS = 200000000,
	FIRST_POLL_NS = 20000000,
	/* Without a pidfd, the end of a process is noticed only by looking. */
	BLIND_POLL_NS = 20000000,
	USAGE_NS = 1000000000,
};

static void calibrate(struct served *served)
{
	struct moment now = moment_now();

	if (now.ticks > served->origin->ticks)
		served->target.ns_per_tick = (double)(now.ns - served->origin->ns) /
					     (double)(now.ticks - served->origin->ticks);
}

static void fill_head(struct served *served)
{
	struct process *process = served->target.process;
	char link[32], path[PATH_MAX] = "";
	struct utsname system;

	uname(&system);
	snprintf(link, sizeof(link), "/proc/%d/exe", served->pid);
	if (readlink(link, path, sizeof(path) - 1) < 0)
		path[0] = '\0';
	process->head.rank = -1;
	process->head.host = arena_string(&process->arena, system.nodename);
	process->head.pid = served->pid;
	process->head.program = arena_string(&process->arena, basename(path));
	process->head.start_unix_ns =
		clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - served->start_ns);
}

/* What the program before an exec used stays with it, unless it was dropped. */
static void follow_exec(struct served *served, const struct served *before)
{
	served->has_children = before->has_children;
	served->earlier_usage = before->target.dropped ? before->earlier_usage : before->usage;
	served->start_ns = before->target.dropped ? before->start_ns : clock_ns(CLOCK_MONOTONIC);
}

static void attach_parts(struct served *served, bool paused)
{
	struct target *target = &served->target;
	const struct process_head *head = &target->process->head;
	struct moment now = moment_now();

	served->attached_ticks = now.ticks;
	served->attached_ns = now.ns - served->start_ns;
	served->next_poll_ns = now.ns + (served->sampling.on_wall_clock ? 0 : FIRST_POLL_NS);
	served->next_checkpoint_ns =
		now.ns + checkpoint_interval_ns(0, head->rank, head->ranks,
						target->config->settings.timeline);
	served->paused = served->began_paused = served->was_paused = paused;
	shm_set_paused(target->shm, paused);
	served->blocked_ticks = target_measured_ticks(target);
	registry_each(collect_part, part)
		if (part->attach)
			part->attach(target);
}

struct served *served_start(const struct collector_config *config, const struct moment *origin,
			    pid_t pid, const struct served *before)
{
	struct served *served = xcalloc(1, sizeof(*served));

	*served = (struct served){
		{config, process_new()}, pid, .pidfd = -1, .watched_fd = -1, .origin = origin};
	served->usage.read_bytes = served->usage.written_bytes = -1;
	served->usage.voluntary_switches = served->usage.forced_switches = -1;
	usage_find_start(served);
	if (before)
		follow_exec(served, before);
	fill_head(served);
	if (config->identify(config->context, pid, served->target.process))
		return served;
	served_free(served);
	return NULL;
}

int served_attach(struct served *served, bool paused, struct error *err)
{
	int memory = memory_create(served, err);

	if (memory < 0)
		return -1;
	served->pidfd = (int)syscall(SYS_pidfd_open, served->pid, 0);
	checkpoint_name(served);
	calibrate(served);
	sampling_attach(&served->target);
	attach_parts(served, paused);
	return memory;
}

void served_notice_pause(struct served *served)
{
	bool paused = clock_is_paused(served->target.shm->measured_clock);

	/* The clock keeps the time spent in pauses, however short they were. */
	served->was_paused |= served->target.shm->measured_clock != 0;
	if (paused == served->paused)
		return;
	served->paused = paused;
	registry_each(collect_part, part)
		if (part->paused)
			part->paused(&served->target, paused);
}

static int64_t sooner(int64_t wait_ns, int64_t asked_ns)
{
	return asked_ns > 0 ? MIN(wait_ns, asked_ns) : wait_ns;
}

/* Returns the nanoseconds until they are due again. */
static int64_t poll_parts(struct served *served)
{
	int64_t wait_ns = served->pidfd < 0 ? BLIND_POLL_NS : POLL_NS;

	calibrate(served);
	served_notice_pause(served);
	threads_discover(served);
	modules_discover(served);
	wait_ns = sooner(sooner(wait_ns, blocked_poll(served)), missed_poll(served));
	registry_each(collect_part, part)
		if (part->poll)
			wait_ns = sooner(wait_ns, part->poll(&served->target));
	return wait_ns;
}

void served_poll(struct served *served)
{
	int64_t wait_ns = poll_parts(served), now_ns = clock_ns(CLOCK_MONOTONIC);
	bool checkpoint_is_due = now_ns >= served->next_checkpoint_ns;

	served->next_poll_ns = now_ns + wait_ns;
	if (checkpoint_is_due)
		threads_read(served, false);
	/* After a kill, the peak of memory and the bytes moved are as they were last seen. */
	if (!served->usage_is_final && (checkpoint_is_due || now_ns >= served->next_usage_ns)) {
		usage_read(served);
		served->next_usage_ns = now_ns + MIN(now_ns - served->start_ns, USAGE_NS);
	}
	if (checkpoint_is_due)
		checkpoint_write(served);
}

void served_answer(struct served *served)
{
	struct shm_header *shm = served->target.shm;

	served_notice_pause(served);
	if (!shm->exit_code || served->usage_is_final)
		return;
	calibrate(served);
	threads_read(served, false);
	usage_read(served);
	usage_take_rusage(served, &shm->exit_usage);
	served->usage_is_final = true;
}

static bool measured_something(struct served *served)
{
	struct target *target = &served->target;

	for (uint32_t id = 0; id < served->threads.count; id++) {
		const struct sample_thread *samples = samples_of(target, id);
		const struct shm_call *root =
			target_at(target, target_thread(target, id)->root_call, sizeof(*root));

		if ((samples && samples->node_count) || (root && root->first_child))
			return true;
	}
	return served->was_written || served->blocked.count;
}

static void set_state(struct served *served, struct ending ending)
{
	struct process *process = served->target.process;
	uint32_t exit_code = served->target.shm->exit_code;
	enum process_state state = ending.how == ENDING_EXEC ? STATE_FINISHED : STATE_KILLED;

	if (ending.how == ENDING_NOT_YET && !exit_code)
		return;
	if (ending.how != ENDING_STATUS && exit_code)
		ending = (struct ending){ENDING_STATUS, W_EXITCODE(exit_code & 0xff, 0)};
	if (ending.how == ENDING_STATUS && WIFSIGNALED(ending.status)) {
		process_set_figure(process, "signal", WTERMSIG(ending.status));
	} else if (ending.how == ENDING_STATUS) {
		process_set_figure(process, "exit_status", WEXITSTATUS(ending.status));
		state = WEXITSTATUS(ending.status) ? STATE_FAILED : STATE_FINISHED;
	}
	if (process->head.state != STATE_ABORTED)
		process->head.state = state;
}

static void read_last_usage(struct served *served, struct ending ending)
{
	const struct shm_header *shm = served->target.shm;

	threads_read(served, ending.how == ENDING_EXEC);
	if (served->usage_is_final)
		return;
	usage_read(served);
	if (shm->exit_code) {
		usage_take_rusage(served, &shm->exit_usage);
	} else if (ending.usage && !served->has_children) {
		/* wait4() adds in the children of its child. */
		usage_take_rusage(served, ending.usage);
		served->peak_bytes = MAX(served->peak_bytes, ending.usage->ru_maxrss * 1024);
	}
}

void served_end(struct served *served, struct ending ending)
{
	struct target *target = &served->target;
	uint64_t now = clock_ticks(), exit_ticks = target->shm->exit_ticks;

	served->end_ticks = exit_ticks > served->attached_ticks ? MIN(exit_ticks, now) : now;
	threads_discover(served);
	target->ended = true;
	/* A process that gave up waiting, or refused our release, has no thread. */
	target->dropped = !served->threads.count ||
			  (ending.how == ENDING_EXEC && !measured_something(served));
	if (!target->dropped) {
		poll_parts(served);
		read_last_usage(served, ending);
		set_state(served, ending);
		checkpoint_write(served);
	}
	registry_each(collect_part, part)
		if (part->detach)
			part->detach(target);
}

void served_free(struct served *served)
{
	if (!served)
		return;
	if (served->target.shm)
		munmap(served->target.shm, served->shm_bytes);
	if (served->pidfd >= 0)
		close(served->pidfd);
	remote_release(served);
	missed_release(served);
	vec_release(&served->threads);
	vec_release(&served->modules);
	vec_release(&served->blocked);
	idmap_release(&served->module_indexes);
	idmap_release(&served->code_frames);
	idmap_release(&served->call_paths);
	idmap_release(&served->sample_paths);
	idmap_release(&served->blocked_indexes);
	process_free(served->target.process);
	free(served->target.file_stem);
	free(served);
}
