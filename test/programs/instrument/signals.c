/* An instrumented handler interrupts a loop of calls; with an argument, on a stack of its own. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

#include "spin.h"

static volatile long handled, calls;

KEPT void in_handler(void)
{
	handled++;
}

KEPT void handler(int number)
{
	(void)number;
	in_handler();
}

KEPT void busy(void)
{
	calls++;
}

int main(int argc, char **argv)
{
	stack_t stack = {.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
	struct sigaction action = {.sa_handler = handler, .sa_flags = argc > 1 ? SA_ONSTACK : 0};

	(void)argv;
	sigaltstack(&stack, NULL);
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
	while (handled < 1000)
		busy();
	setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
	printf("%ld %ld\n", handled, calls);
	return 0;
}
