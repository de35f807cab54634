/*
 * floors.h: has a program interrupt itself as a profiler would, and then do nothing:
 *   tick       a timer on its CPU time, with an empty handler
 *   interrupt  a perf clock that tells nobody
 *   signal     a perf clock with an empty handler
 */
#pragma once

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

static void do_nothing(int number)
{
	(void)number;
}

/* Returns 0 on success. */
static int start_floor(const char *floor, const char *hertz)
{
	long period_ns = NS_PER_SECOND / strtol(hertz, NULL, 10);
	struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGIO};
	struct perf_event_attr clock = {PERF_TYPE_SOFTWARE, sizeof(clock), PERF_COUNT_SW_TASK_CLOCK,
					.sample_period = period_ns, .exclude_kernel = 1};
	timer_t timer;

	signal(SIGIO, do_nothing);
	if (!strcmp(floor, "tick"))
		return timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) ||
		       timer_settime(timer, 0, &(struct itimerspec){{0, period_ns}, {0, period_ns}},
				     NULL);

	int fd = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);

	return fd < 0 || (!strcmp(floor, "signal") &&
			  (fcntl(fd, F_SETOWN, getpid()) || fcntl(fd, F_SETFL, O_ASYNC)));
}
