/*
 * Watches the clock, 30 frames deep, and adds up the moments that it was kept from it. Prints that
 * time per second, from the calmer of many short windows, so that a noisy neighbour hardly shows.
 */
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"

/* A shorter gap is the loop itself. */
enum { SHORTEST_GAP_NS = 400, WINDOWS = 125, WINDOW_NS = NS_PER_SECOND / WINDOWS };

static __attribute__((noinline)) int64_t watch(int depth)
{
	volatile int64_t lost_ns = 0;

	if (depth) {
		lost_ns = watch(depth - 1);
		return lost_ns;
	}
	for (int64_t last = clock_ns(CLOCK_MONOTONIC), end = last + WINDOW_NS, now; last < end;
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

int main(void)
{
	int64_t lost_ns[WINDOWS];

	for (int i = 0; i < WINDOWS; i++)
		lost_ns[i] = watch(25);
	qsort(lost_ns, WINDOWS, sizeof(*lost_ns), by_value);

	int64_t calm_ns = lost_ns[WINDOWS / 5];

	printf("lost_us %.1f\n", (double)calm_ns * WINDOWS / 1000);
	return 0;
}
