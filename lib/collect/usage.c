/* usage.c: what the kernel knows of a process: its start, its use of resources, and its end. */
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/proc.h"
#include "collect/served.h"

void usage_find_start(struct served *served)
{
	int64_t unit_ns = NS_PER_SECOND / sysconf(_SC_CLK_TCK), cpu_ns = 0, runnable_ns = 0;
	struct proc_file stat;

	proc_read(&stat, served->pid, 0, "stat");
	proc_thread_times(served->pid, served->pid, &cpu_ns, &runnable_ns);
	served->parent = (pid_t)proc_stat(&stat, STAT_PARENT);
	served->start_clock_ticks = proc_stat(&stat, STAT_START_TIME);
	served->start_ns = clock_ns(CLOCK_MONOTONIC);
	if (served->start_clock_ticks < 0)
		return;

	/* The kernel's figure is coarse; within its step, the time that was used tells more. */
	int64_t most_ns = clock_ns(CLOCK_BOOTTIME) - served->start_clock_ticks * unit_ns;
	int64_t age_ns = MAX(MIN(MAX(cpu_ns + runnable_ns, most_ns - unit_ns), most_ns), 0);

	served->start_ns -= age_ns;
}

void usage_take_rusage(struct served *served, const struct rusage *from)
{
	struct usage *usage = &served->usage;

	usage->user_ns = timeval_ns(from->ru_utime) & INT64_MAX / 4;
	usage->system_ns = timeval_ns(from->ru_stime) & INT64_MAX / 4;
	usage->cpu_ns = usage->user_ns + usage->system_ns;
	usage->minor_faults = from->ru_minflt;
	usage->major_faults = from->ru_majflt;
	usage->voluntary_switches = from->ru_nvcsw;
	usage->forced_switches = from->ru_nivcsw;
}

/* The process's own file adds in the children that it has waited for, which count by themselves. */
static void read_io(struct served *served, bool has_waited)
{
	int64_t read_bytes = 0, written_bytes = 0;
	struct proc_file io;

	for (uint32_t id = 0; id < (has_waited ? served->threads.count : 1); id++) {
		pid_t tid = has_waited ? (pid_t)target_thread(&served->target, id)->tid : 0;

		if (!proc_read(&io, served->pid, tid, "io"))
			continue;
		read_bytes += proc_labelled(&io, "rchar:");
		written_bytes += proc_labelled(&io, "wchar:");
		served->usage.read_bytes = MAX(served->usage.read_bytes, read_bytes);
		served->usage.written_bytes = MAX(served->usage.written_bytes, written_bytes);
	}
}

/* A process that is killed while stopped keeps the figure. */
static void note_stop(struct process *process, int64_t state)
{
	bool is_stopped = state == 'T' || state == 't';

	if (is_stopped || (state != 'Z' && state != 'X' && process_figure(process, "stopped")))
		process_set_figure(process, "stopped", is_stopped);
}

void usage_read(struct served *served)
{
	struct usage *usage = &served->usage;
	struct proc_file stat, status;
	clockid_t clock;

	if (!proc_read(&stat, served->pid, 0, "stat") ||
	    proc_stat(&stat, STAT_START_TIME) != served->start_clock_ticks)
		return;

	int64_t user = proc_stat(&stat, STAT_USER_TIME),
		system = proc_stat(&stat, STAT_SYSTEM_TIME);
	bool has_waited = proc_stat(&stat, STAT_CHILDRENS_MINOR_FAULTS) > 0;

	note_stop(served->target.process, proc_stat(&stat, STAT_STATE));
	if (clock_getcpuclockid(served->pid, &clock) == 0) {
		int64_t cpu_ns = clock_ns(clock);

		usage->cpu_ns = MAX(usage->cpu_ns, cpu_ns);
	}
	usage->system_ns =
		system > 0 ? (int64_t)((double)usage->cpu_ns * system / (double)(user + system))
			   : 0;
	usage->user_ns = usage->cpu_ns - usage->system_ns;
	usage->minor_faults = proc_stat(&stat, STAT_MINOR_FAULTS);
	usage->major_faults = proc_stat(&stat, STAT_MAJOR_FAULTS);
	served->has_children |= has_waited;
	read_io(served, has_waited);

	proc_read(&status, served->pid, 0, "status");
	served->peak_bytes = MAX(served->peak_bytes, proc_labelled(&status, "VmHWM:") * 1024);
	/* These two are the main thread's alone. */
	bool is_alone = served->threads.count <= 1;

	usage->voluntary_switches =
		is_alone ? proc_labelled(&status, "voluntary_ctxt_switches:") : -1;
	usage->forced_switches =
		is_alone ? proc_labelled(&status, "nonvoluntary_ctxt_switches:") : -1;
}

static void set_count(struct process *process, const char *name, int64_t count, int64_t earlier)
{
	if (count >= 0)
		process_set_figure(process, name, MAX(count - MAX(earlier, 0), 0));
}

void usage_set_figures(struct served *served)
{
	struct process *process = served->target.process;

#define SET(name) set_count(process, #name, served->usage.name, served->earlier_usage.name)
	SET(user_ns);
	SET(system_ns);
	SET(read_bytes);
	SET(written_bytes);
	SET(minor_faults);
	SET(major_faults);
	SET(voluntary_switches);
	SET(forced_switches);
#undef SET
	if (served->peak_bytes > 0)
		process_set_figure(process, "peak_bytes", served->peak_bytes);
}

/* Since Linux 6.15 a pidfd keeps the status after the parent has taken it. */
static bool ask_pidfd(int pidfd, int *status)
{
	const uint64_t has_exit = 1 << 3;
	struct {
		uint64_t mask, cgroup;
		uint32_t ids[11];
		int32_t status;
	} info = {has_exit};

	if (ioctl(pidfd, _IOWR(0xff, 11, info), &info) < 0 || !(info.mask & has_exit))
		return false;
	*status = info.status;
	return true;
}

bool usage_has_ended(const struct served *served, struct ending *ending)
{
	struct proc_file stat;

	*ending = (struct ending){ENDING_UNKNOWN};
	if (proc_read(&stat, served->pid, 0, "stat") &&
	    proc_stat(&stat, STAT_START_TIME) == served->start_clock_ticks) {
		int64_t state = proc_stat(&stat, STAT_STATE);

		/* A main thread that has left by pthread_exit() is a zombie too. */
		if ((state != 'Z' && state != 'X') || proc_stat(&stat, STAT_THREADS) > 1)
			return false;
		/* The field is 0 also for those who may not see it. */
		ending->status = (int)proc_stat(&stat, STAT_EXIT_CODE);
		ending->how = ending->status > 0 ? ENDING_STATUS : ENDING_UNKNOWN;
	}

	siginfo_t child = {0};

	if (ending->how == ENDING_STATUS || ask_pidfd(served->pidfd, &ending->status)) {
		ending->how = ENDING_STATUS;
	} else if (waitid(P_PID, served->pid, &child, WEXITED | WNOHANG | WNOWAIT) == 0 &&
		   child.si_pid) {
		ending->how = ENDING_STATUS;
		ending->status = child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0)
							     : child.si_status;
	}
	return true;
}
