/*
 * cost_interrupts TURNS [FLOOR HZ]: watches the clock, 30 frames deep, and adds up the moments that
 * it was kept from it, in microseconds a second.
 */
#include <sched.h>

#include "base/memory.h"
#include "floors.h"
#include "runtime/layout/shm.h"
#include "turns.h"

/* A shorter gap is the loop itself. */
enum { SHORTEST_GAP_NS = 400, WINDOWS = 11 };

static double ns_per_tick;

/* By the processor's counter, as hpcprof samples a thread that spins on the kernel's clock
 * otherwise. */
static int64_t now_ns(void)
{
	return (int64_t)((double)clock_ticks() * ns_per_tick);
}

static void calibrate(void)
{
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t start_ticks = clock_ticks();

	usleep(100000);
	ns_per_tick = (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) /
		      (double)(clock_ticks() - start_ticks);
}

static __attribute__((noinline)) int64_t watch(int depth, int64_t window_ns)
{
	volatile int64_t lost_ns = 0;

	if (depth) {
		lost_ns = watch(depth - 1, window_ns);
		return lost_ns;
	}
	for (int64_t last = now_ns(), end = last + window_ns, now; last < end; last = now) {
		now = now_ns();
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

int main(int argc, char **argv)
{
	cpu_set_t cpus;

	/* All copies use the same core. */
	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (int cpu = 0; CPU_COUNT(&cpus) > 1; cpu++)
		CPU_CLR(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	if (argc < 2 || (argc > 3 && start_floor(argv[2], argv[3])))
		return 1;
	calibrate();
	take_turns(0, (int)strtol(argv[1], NULL, 10), turn);
	return 0;
}
