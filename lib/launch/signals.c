#include "launch/signals.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/system.h"

#define WITNESS_NAME "signal-witness"

enum {
	/* Slurm signals a job's processes one after the other. */
	SPREAD_MS = 10,
	WITNESS_TIMEOUT_MS = 2000,
};

static int signal_fd = -1, witness_fd = -1;
static pid_t witness;
static sigset_t original_mask;
static struct sigaction original_child_action;
static bool interrupted;

static sigset_t only(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	return set;
}

static bool take_if_pending(int number)
{
	sigset_t set = only(number);

	return sigtimedwait(&set, NULL, &(struct timespec){0}) == number;
}

int signals_catch(void)
{
	bool first = signal_fd < 0;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, first ? &original_mask : NULL);
	if (first) {
		/* Ignored, it would make the kernel drop the program's status. */
		sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL},
			  &original_child_action);
		signal_fd = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
	}
	return signal_fd;
}

void signals_restore(void)
{
	if (signal_fd < 0)
		return;
	sigaction(SIGCHLD, &original_child_action, NULL);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

void signals_release(void)
{
	sigset_t mask = original_mask;

	signals_pass_on(0);
	sigaddset(&mask, SIGPIPE);
	sigaddset(&mask, SIGXFSZ);
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

/* Under the wrapper's name it would get the signals of `pkill hpcprof`, and hold them back. */
static void rename_self(void)
{
	struct strbuf words = {0};

	system_read(&words, "/proc/self/cmdline");
	memset(program_invocation_name, 0, words.length);
	snprintf(program_invocation_name, words.length, WITNESS_NAME);
	prctl(PR_SET_NAME, WITNESS_NAME);
}

static void close_all_but(int kept)
{
	DIR *fds = opendir("/proc/self/fd");

	for (const struct dirent *entry; fds && (entry = readdir(fds));) {
		int fd = strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] != '.' && fd != kept && fd != dirfd(fds))
			close(fd);
	}
}

static _Noreturn void bear_witness(int fd)
{
	rename_self();
	close_all_but(fd);
	for (unsigned char number; read(fd, &number, 1) == 1;) {
		unsigned char got = take_if_pending(number);

		send(fd, &got, 1, MSG_NOSIGNAL);
	}
	_exit(0);
}

void signals_start_witness(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return;
	witness = fork();
	if (witness == 0)
		bear_witness(ends[1]);
	close(ends[1]);
	witness_fd = ends[0];
}

void signals_dismiss_witness(void)
{
	if (witness > 0)
		kill(witness, SIGKILL);
}

void signals_stop_witness(void)
{
	signals_dismiss_witness();
	if (witness > 0)
		waitpid(witness, NULL, 0);
	if (witness_fd >= 0)
		close(witness_fd);
	witness = 0;
	witness_fd = -1;
}

static bool witness_got(unsigned char number)
{
	struct pollfd answer = {witness_fd, POLLIN};
	unsigned char got = 0;

	usleep(SPREAD_MS * 1000);
	if (send(witness_fd, &number, 1, MSG_NOSIGNAL) == 1 &&
	    poll(&answer, 1, WITNESS_TIMEOUT_MS) == 1 && read(witness_fd, &got, 1) == 1)
		return got;
	signals_stop_witness();
	return false;
}

static bool is_stop(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static void take_default_action(int number)
{
	sigset_t set = only(number);

	raise(number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

static void pass_on(const struct signalfd_siginfo *info, pid_t program)
{
	int number = info->ssi_signo;
	bool went_to_group = witness_got(number);
	sigset_t pending;

	/*
	 * `timeout` signals its child and then the group. The witness's copy answers for both, as a
	 * second SIGTERM makes mpirun call exit() in its handler, where it can deadlock.
	 */
	if (went_to_group && number < SIGRTMIN)
		take_if_pending(number);
	if (!went_to_group || getpgid(program) != getpgrp()) {
		if (info->ssi_code == SI_QUEUE)
			sigqueue(program, number, (union sigval){.sival_int = info->ssi_int});
		else
			kill(program, number);
	}
	/* The shell waits for the wrapper to stop, unless the job has been continued since. */
	if (is_stop(number) && sigpending(&pending) == 0 && !sigismember(&pending, SIGCONT))
		take_default_action(number);
}

void signals_pass_on(pid_t program)
{
	for (struct signalfd_siginfo info; read(signal_fd, &info, sizeof(info)) == sizeof(info);) {
		int number = info.ssi_signo, code = info.ssi_code;
		bool sent = code == SI_USER || code == SI_QUEUE || code == SI_TKILL ||
			    code == SI_KERNEL;

		/* The rest concern the wrapper itself: its children, timers and failed writes. */
		if (!sent || (pid_t)info.ssi_pid == getpid())
			continue;
		interrupted |= number == SIGINT || number == SIGTERM || number == SIGQUIT;
		if (program)
			pass_on(&info, program);
	}
}

bool signals_interrupted(void)
{
	return interrupted;
}

void signals_exit_like(int status)
{
	if (!WIFSIGNALED(status))
		exit(WEXITSTATUS(status));
	fflush(NULL);
	/* The program has left its own core file, which this process must not replace. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	take_default_action(WTERMSIG(status));
	_exit(128 + WTERMSIG(status));
}
