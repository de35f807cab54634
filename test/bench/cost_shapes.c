/* Cost of an instrumented call in programs of awkward shapes: argv[1] is wide, scattered, direct or
 * mutual, and argv[2] the number of calls. */
#include <string.h>

#include "cost.h"

enum { FUNCTIONS = 4096, DEPTH = 1000 };

static volatile long sink;

#define TIMES_4(DO, n) DO(n##0) DO(n##1) DO(n##2) DO(n##3)
#define TIMES_16(DO, n) TIMES_4(DO, n##0) TIMES_4(DO, n##1) TIMES_4(DO, n##2) TIMES_4(DO, n##3)
#define TIMES_64(DO, n) TIMES_16(DO, n##0) TIMES_16(DO, n##1) TIMES_16(DO, n##2) TIMES_16(DO, n##3)
#define TIMES_256(DO, n) TIMES_64(DO, n##0) TIMES_64(DO, n##1) TIMES_64(DO, n##2) TIMES_64(DO, n##3)
#define TIMES_1024(DO, n) \
	TIMES_256(DO, n##0) TIMES_256(DO, n##1) TIMES_256(DO, n##2) TIMES_256(DO, n##3)
#define EACH(DO) TIMES_1024(DO, 1) TIMES_1024(DO, 2) TIMES_1024(DO, 3) TIMES_1024(DO, 4)

#define DEFINE(n) \
	static __attribute__((noinline)) void small_##n(void) \
	{ \
		sink = n; \
	}
#define LIST(n) small_##n,
#define CALL(n) small_##n();
EACH(DEFINE)

static void (*const functions[FUNCTIONS])(void) = {EACH(LIST)};

/* The store after each call keeps it from becoming a tail call. */
static __attribute__((noinline)) void direct(int depth)
{
	if (depth > 1)
		direct(depth - 1);
	sink = depth;
}

static void pong(int depth);

static __attribute__((noinline)) void ping(int depth)
{
	pong(depth - 1);
	sink = depth;
}

static __attribute__((noinline)) void pong(int depth)
{
	if (depth > 1)
		ping(depth - 1);
	sink = -depth;
}

static const char *shape;

static void call(long calls)
{
	unsigned long long random = (unsigned long long)sink;

	if (!strcmp(shape, "wide")) {
		for (long i = 0; i < calls; i += FUNCTIONS) {
			EACH(CALL)
		}
	} else if (!strcmp(shape, "scattered")) {
		for (long i = 0; i < calls; i++)
			functions[(random = random * 6364136223846793005ULL + 1) >> 52]();
	} else {
		for (long i = 0; i < calls; i += DEPTH)
			(!strcmp(shape, "direct") ? direct : ping)(DEPTH);
	}
}

int main(int argc, char **argv)
{
	shape = argc > 1 ? argv[1] : "wide";
	report_cost(0, call, argc > 2 ? atol(argv[2]) : 10000000, 1);
	return 0;
}
