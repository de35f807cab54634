/*
 * missed.c: finds threads that work between the kernel's ticks and sleep through every one.
 *
 * No code of ours runs in such a thread, so it cannot turn to the precise clock by itself. The
 * collector prompts it, by a perf clock that raises the sample signal once, and only in user code.
 */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collect/events.h"
#include "collect/proc.h"
#include "collect/served.h"

enum {
	SHORTEST_WAIT_NS = 10000000,
	/* So that looking at very many threads takes under a hundredth of the time. */
	THREAD_WAIT_NS = 1000000,
};

static bool is_in_set(const struct proc_file *status, const char *label)
{
	return strtoull(proc_after(status, label) ?: "", NULL, 16) >> (SAMPLE_SIGNAL - 1) & 1;
}

/* The id may have passed to another process. A full queue would turn the signal into SIGIO. */
static bool can_take_signal(pid_t pid, pid_t tid)
{
	struct proc_file status;
	char *limit;

	proc_read(&status, pid, tid, "status");

	uint64_t queued = strtoull(proc_after(&status, "SigQ:") ?: "", &limit, 10);

	return is_in_set(&status, "SigCgt:") && !is_in_set(&status, "SigBlk:") && *limit == '/' &&
	       queued < strtoull(limit + 1, NULL, 10) / 2;
}

/* Returns the clock's descriptor, or -1. */
static int prompt(const struct served *served, pid_t tid)
{
	struct perf_event_attr clock = served->sampling.event;
	struct f_owner_ex owner = {F_OWNER_TID, tid};

	clock.disabled = 1;
	clock.sample_period = served->sampling.tick_ns;
	/* The signal would kill the next program. The checks come after, so that no exec is
	 * between. */
	event_set_flag(&clock, EVENT_REMOVE_ON_EXEC, true);

	int fd = event_open(&clock, tid);

	if (fd < 0 ||
	    (fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, SAMPLE_SIGNAL) == 0 &&
	     fcntl(fd, F_SETFL, O_ASYNC) == 0 && memory_is_mapped(served, tid) &&
	     can_take_signal(served->pid, tid) && ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0))
		return fd;
	close(fd);
	return -1;
}

static void end_prompt(struct missed_thread *missed)
{
	if (missed->due_ns && missed->prompt_fd >= 0)
		close(missed->prompt_fd);
	missed->due_ns = 0;
}

static void look_at_thread(struct served *served, uint32_t id, int64_t now_ns)
{
	const struct shm_thread *thread = target_thread(&served->target, id);
	const struct sample_thread *tree = samples_of(&served->target, id);
	struct missed_thread *missed = &served->threads.at[id].missed;
	int64_t due_ns = tree && thread->turns % 2 ? tree->due_ns & INT64_MAX >> 8 : 0;
	int64_t cpu_ns, runnable_ns;
	pid_t tid = (pid_t)thread->tid;

	if (due_ns != missed->due_ns)
		end_prompt(missed);
	if (!due_ns || tid <= 0 || missed->due_ns ||
	    !proc_thread_times(served->pid, tid, &cpu_ns, &runnable_ns) ||
	    cpu_ns < due_ns + LATE_TICK_LIMIT * (int64_t)served->sampling.tick_ns)
		return;
	*missed = (struct missed_thread){due_ns, prompt(served, tid)};
	if (missed->prompt_fd >= 0)
		served->last_prompt_ns = now_ns;
}

int64_t missed_poll(struct served *served)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (served->sampling.source != SAMPLE_ON_TICKS || served->target.ended)
		return 0;
	if (now_ns < served->next_missed_ns)
		return served->next_missed_ns - now_ns;
	for (uint32_t id = 0; id < served->threads.count; id++)
		look_at_thread(served, id, now_ns);

	/* Look more often at first, and where one thread was missed, as its fellows may be too. */
	int64_t calm_ns = now_ns - MAX(served->start_ns, served->last_prompt_ns);
	int64_t least_ns = MAX(SHORTEST_WAIT_NS, (int64_t)served->threads.count * THREAD_WAIT_NS);

	served->next_missed_ns = now_ns + least_ns;
	return MAX(calm_ns / 2, least_ns);
}

void missed_release(struct served *served)
{
	vec_each(thread, &served->threads)
		end_prompt(&thread->missed);
}
