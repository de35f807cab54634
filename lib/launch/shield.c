#include "launch/shield.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/signals.h"

static struct news {
	_Atomic pid_t program;
	_Atomic int status;
	_Atomic bool ended;
} * news;

static int line = -1;

static _Noreturn void stand_in(pid_t wrapper, int signal_fd)
{
	pid_t awaited = wrapper, ended;
	char started;
	int status;

	/* Should the wrapper be killed, the program goes on as a child of this process. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	if (read(line, &started, 1) == 1)
		signals_start_witness();
	for (;;) {
		while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
			if (ended != awaited)
				continue;
			if (awaited == wrapper && news->program && !news->ended) {
				awaited = news->program;
				continue;
			}
			signals_stop_witness();
			signals_exit_like(news->ended ? news->status : status);
		}
		poll(&(struct pollfd){signal_fd, POLLIN}, 1, -1);
		signals_pass_on(news->ended ? 0 : news->program);
	}
}

void shield_raise(void)
{
	int signal_fd = signals_catch(), ends[2];

	news = mmap(NULL, sizeof(*news), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (news == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return;
	pid_t wrapper = fork();

	close(ends[wrapper > 0]);
	line = ends[wrapper <= 0];
	if (wrapper > 0)
		stand_in(wrapper, signal_fd);
	if (wrapper < 0) {
		close(line);
		line = -1;
	}
}

bool shield_is_up(void)
{
	return line >= 0;
}

void shield_program_started(pid_t program)
{
	if (!shield_is_up())
		return;
	setpgid(0, 0);
	news->program = program;
	send(line, "", 1, MSG_NOSIGNAL);
}

void shield_program_ended(int status)
{
	if (!shield_is_up())
		return;
	news->status = status;
	news->ended = true;
}

int shield_fd(void)
{
	return line;
}
