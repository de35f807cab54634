/* Watches the clock for a second, 30 frames deep, and adds up the moments that it was kept from it.
 */
#include <stdio.h>

#include "base/clock.h"

/* A shorter gap is the loop itself; a longer one is another process. */
enum { SHORTEST_GAP_NS = 400, LONGEST_GAP_NS = 300000 };

static __attribute__((noinline)) int64_t watch(int depth)
{
	volatile int64_t lost_ns = 0;

	if (depth) {
		lost_ns = watch(depth - 1);
		return lost_ns;
	}
	for (int64_t last = clock_ns(CLOCK_MONOTONIC), end = last + NS_PER_SECOND, now; last < end;
	     last = now) {
		now = clock_ns(CLOCK_MONOTONIC);
		if (now - last > SHORTEST_GAP_NS && now - last < LONGEST_GAP_NS)
			lost_ns += now - last;
	}
	return lost_ns;
}

int main(void)
{
	printf("lost_us %.1f\n", (double)watch(25) / 1000);
	return 0;
}
