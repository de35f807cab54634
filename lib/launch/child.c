#include "launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/proc.h"
#include "launch/signals.h"
#include "launch/system.h"

static struct rlimit open_files;

void child_note_inheritance(void)
{
	int fd;

	/* The collector raises this one. */
	getrlimit(RLIMIT_NOFILE, &open_files);
	/* A closed standard descriptor stays closed for the program: none of ours may take it. */
	while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		continue;
	close(fd);
}

int child_cannot_start(const char *name, int code)
{
	if (code != ENOENT)
		say("cannot execute %s: %s", name, strerror(code));
	else if (access(name, F_OK) < 0 && name[strcspn(name, "= /")] == '=')
		say("%s: command not found; to set a variable, put it in front of hpcprof", name);
	else if (access(name, F_OK) < 0 && strchr(name, ' '))
		say("%s: command not found; if it has arguments, leave out the quotes", name);
	else if (access(name, F_OK) < 0)
		say("%s: %s", name, strchr(name, '/') ? "no such file" : "command not found");
	else if (strchr(name, '/'))
		say("cannot execute %s: its interpreter was not found", name);
	else
		say("%s: command not found; did you mean ./%s?", name, name);
	return code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

int child_fork(struct child *child, const char *path, char *const *argv,
	       const struct environment *environment, struct error *err)
{
	int gate[2];
	char go;

	*child = (struct child){path};
	if (pipe2(gate, O_CLOEXEC) < 0)
		return error_errno(err, "cannot start %s", argv[0]);
	child->pid = fork();
	close(gate[child->pid == 0]);
	child->gate = gate[child->pid != 0];
	if (child->pid < 0) {
		close(child->gate);
		return error_errno(err, "cannot start %s", argv[0]);
	}
	if (child->pid > 0)
		return 0;
	environment_apply(environment);
	(void)!read(child->gate, &go, 1);
	setrlimit(RLIMIT_NOFILE, &open_files);
	signals_restore();
	execvp(path, argv);
	_exit(child_cannot_start(path, errno));
}

void child_release(struct child *child)
{
	child->start_unix_ns = clock_ns(CLOCK_REALTIME);
	child->start_ns = clock_ns(CLOCK_MONOTONIC);
	close(child->gate);
}

struct transfers {
	int64_t read, written;
	int64_t asking; /* the bytes that it took to learn this */
};

static struct transfers own_transfers(void)
{
	struct proc_file io;

	proc_read(&io, getpid(), 0, "io");
	return (struct transfers){proc_labelled(&io, "rchar:"), proc_labelled(&io, "wchar:"),
				  strlen(io.text)};
}

bool child_reap(struct child *child)
{
	siginfo_t ended = {0};

	if (waitid(P_PID, child->pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid)
		return false;
	child->wall_ns = clock_ns(CLOCK_MONOTONIC) - child->start_ns;
	/* Only root may read a dead child's bytes, but reaping adds them to the parent's. */
	struct transfers before = own_transfers();

	wait4(child->pid, &child->status, 0, &child->usage);
	struct transfers after = own_transfers();

	child->read_bytes = before.read < 0 ? -1 : after.read - before.read - before.asking;
	child->written_bytes = after.written - before.written;
	return child->ended = true;
}

static void describe_end(const struct child *child, struct process *process)
{
	const struct rusage *usage = &child->usage;

	process->head.wall_ns = child->wall_ns;
	process->head.cpu_ns = timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime);
	process_set_figure(process, "user_ns", timeval_ns(usage->ru_utime));
	process_set_figure(process, "system_ns", timeval_ns(usage->ru_stime));
	process_set_figure(process, "peak_bytes", usage->ru_maxrss * 1024);
	process_set_figure(process, "minor_faults", usage->ru_minflt);
	process_set_figure(process, "major_faults", usage->ru_majflt);
	process_set_figure(process, "voluntary_switches", usage->ru_nvcsw);
	process_set_figure(process, "forced_switches", usage->ru_nivcsw);
	if (child->read_bytes >= 0) {
		process_set_figure(process, "read_bytes", child->read_bytes);
		process_set_figure(process, "written_bytes", child->written_bytes);
	}
	if (WIFSIGNALED(child->status)) {
		process->head.state = STATE_KILLED;
		process_set_figure(process, "signal", WTERMSIG(child->status));
	} else {
		process->head.state = child->status ? STATE_FAILED : STATE_FINISHED;
		process_set_figure(process, "exit_status", WEXITSTATUS(child->status));
	}
}

void child_describe(const struct child *child, struct process *process)
{
	clockid_t clock;

	process->head.host = system_host();
	process->head.pid = child->pid;
	process->head.program = basename(child->path);
	process->head.start_unix_ns = child->start_unix_ns;
	if (child->ended) {
		describe_end(child, process);
		return;
	}
	process->head.wall_ns = clock_ns(CLOCK_MONOTONIC) - child->start_ns;
	if (clock_getcpuclockid(child->pid, &clock) == 0)
		process->head.cpu_ns = clock_ns(clock);
}
