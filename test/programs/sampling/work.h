/* work.h: what the sampler's test programs share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

#define APART __attribute__((noinline))
/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

static inline double clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Defines a function that itself uses the given CPU time, whatever the machine's load. */
#define WORKER(name) \
	void name(double ms); \
	APART void name(double ms) \
	{ \
		double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms; \
		while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < end) \
			for (int i = 0; i < 200000; i++) \
				__asm__ volatile("" : : "r"(#name)); \
	}

struct mode {
	const char *name;
	void (*run)(void);
};

/* Runs the mode that the first argument names, and prints "done". */
#define MODES(...) \
	int main(int argc, char **argv) \
	{ \
		static const struct mode modes[] = {__VA_ARGS__}; \
		for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) \
			if (!strcmp(argv[1], modes[i].name)) { \
				modes[i].run(); \
				return puts("done") < 0; \
			} \
		return 2; \
	}
