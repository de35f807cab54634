/*
 * Calls first() once, step() argv[1] times and last() once, and prints its pid. argv[2] adds:
 *   kill: it kills itself in killed()      hang: it sleeps in stuck()
 *   pause: it calls unseen() in a pause    stall: it stops its collector while it steps
 */
#include <hpcprof.h>
#include <signal.h>
#include <stdio.h>

static volatile long sink;

#define FUNCTION(name, body) \
	__attribute__((noinline)) static void name(void) \
	{ \
		body; \
		sink++; \
	}

FUNCTION(first, )
FUNCTION(step, )
FUNCTION(last, )
FUNCTION(unseen, usleep(200000))
FUNCTION(killed, raise(SIGKILL))
FUNCTION(stuck, sleep(60))

int main(int argc, char **argv)
{
	const char *ending = argc > 2 ? argv[2] : "";

	first();
	if (!strcmp(ending, "stall"))
		kill(getppid(), SIGSTOP);
	for (long steps = strtol(argv[1], NULL, 10); steps > 0; steps--)
		step();
	if (!strcmp(ending, "stall")) {
		kill(getppid(), SIGCONT);
		usleep(500000);
	}
	if (!strcmp(ending, "pause")) {
		hpcprof_disable();
		unseen();
		hpcprof_enable();
	}
	last();
	printf("%d\n", getpid());
	fflush(stdout);
	if (!strcmp(ending, "kill"))
		killed();
	if (!strcmp(ending, "hang"))
		stuck();
	return 0;
}
