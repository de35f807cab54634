/* Busy waiting that adds no instrumented call, for tests of times. */
#pragma once

#include <time.h>

#define UNSEEN static inline __attribute__((no_instrument_function, always_inline))
#define KEPT __attribute__((noinline))

UNSEEN double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

UNSEEN void spin(double duration)
{
	for (double end = seconds() + duration; seconds() < end;)
		for (volatile int i = 0; i < 2000; i++)
			continue;
}
