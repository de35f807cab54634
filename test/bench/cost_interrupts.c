/*
 * cost_interrupts TURNS [FLOOR HZ]: watches the clock, 30 frames deep, and adds up the moments that
 * it was kept from it, in microseconds a second. A floor has it interrupt itself, and do nothing:
 *   tick       a timer on its CPU time, with an empty handler
 *   interrupt  a perf clock that tells nobody
 *   signal     a perf clock with an empty handler
 */
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/memory.h"
#include "turns.h"

/* A shorter gap is the loop itself. */
enum { SHORTEST_GAP_NS = 400, WINDOWS = 7 };

static __attribute__((noinline)) int64_t watch(int depth, int64_t window_ns)
{
	volatile int64_t lost_ns = 0;

	if (depth) {
		lost_ns = watch(depth - 1, window_ns);
		return lost_ns;
	}
	for (int64_t last = clock_ns(CLOCK_MONOTONIC), end = last + window_ns, now; last < end;
	     last = now) {
		now = clock_ns(CLOCK_MONOTONIC);
		if (now - last > SHORTEST_GAP_NS)
			lost_ns += now - last;
	}
	return lost_ns;
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Each window holds one of the kernel's ticks. The median leaves out what a neighbour took. */
static double turn(void)
{
	int64_t lost_ns[WINDOWS];
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);

	int64_t window_ns = MAX(tick.tv_nsec, NS_PER_SECOND / 250);

	for (int i = 0; i < WINDOWS; i++)
		lost_ns[i] = watch(23, window_ns);
	qsort(lost_ns, WINDOWS, sizeof(*lost_ns), by_value);

	int64_t median_ns = lost_ns[WINDOWS / 2];

	return 1e6 * (double)median_ns / (double)window_ns;
}

static void do_nothing(int number)
{
	(void)number;
}

static int start_floor(const char *floor, long period_ns)
{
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

int main(int argc, char **argv)
{
	cpu_set_t cpus;

	/* All copies use the same core. */
	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (int cpu = 0; CPU_COUNT(&cpus) > 1; cpu++)
		CPU_CLR(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	if (argc < 2 ||
	    (argc > 3 && start_floor(argv[2], NS_PER_SECOND / strtol(argv[3], NULL, 10))))
		return 1;
	take_turns(0, (int)strtol(argv[1], NULL, 10), turn);
	return 0;
}
