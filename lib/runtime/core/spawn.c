/* spawn.c: gets a collector onto a host where the launcher started none. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/core/state.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

static void drop_descriptors(void)
{
	long null = SYS(openat, AT_FDCWD, "/dev/null", O_RDWR);
	struct rlimit limit = {0};

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		SYS(dup3, null, fd, 0);
	if (SYS(close_range, STDERR_FILENO + 1, ~0U, 0) == 0)
		return;
	SYS(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	for (rlim_t fd = STDERR_FILENO + 1; fd < limit.rlim_cur && fd < 65536; fd++)
		SYS(close, fd);
}

/* In a copy of the process, so the environment may be changed in place. */
static void become_collector(const char *program)
{
	char **kept = environ;

	for (char **variable = environ; *variable; variable++)
		if (strncmp(*variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
			*kept++ = *variable;
	*kept = NULL;
	SYS(setsid);
	drop_descriptors();
	sys_mask_signals(SIG_SETMASK, 0);
	SYS(execve, program, ((const char *[]){program, "collect", NULL}), environ);
}

void spawn_collector(const char *program)
{
	/* A child without an exit signal raises no SIGCHLD, and a plain wait() does not see it. */
	long child = SYS(clone, 0);

	if (child == 0) {
		if (SYS(clone, SIGCHLD) == 0)
			become_collector(program);
		SYS(exit_group, 0);
	}
	while (child > 0 && SYS(wait4, child, NULL, __WCLONE) == -EINTR)
		;
}
