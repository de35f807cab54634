/* Unwinding and storing a stack 30 frames deep. Link it with the runtime's sources. */
#include <stdio.h>

#include "runtime/core/state.h"

enum { TURNS = 1000000, LEAVES = 2 };

static __attribute__((noinline)) long measure(long turns)
{
	ucontext_t places[LEAVES];
	int64_t start_ns = sys_clock_ns(CLOCK_MONOTONIC);
	long stored = 0;

	getcontext(&places[0]);
	getcontext(&places[1]);
	for (long i = 0; i < turns; i++)
		stored += !!sampler_locate(rt_thread(), &rt_local.store->sampler,
					   &places[i % LEAVES]);
	printf("ns_per_op %.1f\nframes %zu\n",
	       (double)(sys_clock_ns(CLOCK_MONOTONIC) - start_ns) / (double)stored,
	       rt_local.store->sampler.last_depth);
	return stored;
}

#define LINK(name, next) \
	static __attribute__((noinline)) long name(long turns) \
	{ \
		volatile long kept = __COUNTER__; \
		return next(turns) + kept; \
	}
#define FIVE_LINKS(name, next) \
	LINK(name##4, next) \
	LINK(name##3, name##4) LINK(name##2, name##3) LINK(name##1, name##2) LINK(name, name##1)

FIVE_LINKS(e, measure)
FIVE_LINKS(d, e)
FIVE_LINKS(c, d)
FIVE_LINKS(b, c)
FIVE_LINKS(a, b)

int main(void)
{
	if (!rt_thread())
		return 1;
	/* The signal's handler would use the same buffers. */
	sys_mask_signals(SIG_BLOCK, SIGNAL_BIT(SAMPLE_SIGNAL));
	return a(TURNS) < TURNS;
}
