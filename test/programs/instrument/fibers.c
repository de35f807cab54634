/* A user-level thread enters functions on one thread and leaves them on another. */
#include <pthread.h>
#include <stdio.h>
#include <ucontext.h>

#include "spin.h"

enum { TURNS = 20 };

static ucontext_t fiber, scheduler;
static char stack[1 << 18];
static volatile int steps;

KEPT void step(void)
{
	steps++;
}

KEPT void migrating(void)
{
	swapcontext(&fiber, &scheduler);
	step();
}

KEPT void fiber_main(void)
{
	for (int i = 0; i < TURNS; i++)
		migrating();
}

KEPT void between_turns(void)
{
	spin(0.001);
}

KEPT void *resume(void *unused)
{
	swapcontext(&scheduler, &fiber);
	between_turns();
	return unused;
}

int main(void)
{
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	fiber.uc_link = &scheduler;
	makecontext(&fiber, fiber_main, 0);
	for (int i = 0; i <= TURNS; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, resume, NULL);
		pthread_join(thread, NULL);
	}
	printf("%d\n", steps);
	return 0;
}
