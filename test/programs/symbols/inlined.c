/* Nearly all the time is two inlined calls deep. */
#include <time.h>

#ifndef HOT
#define HOT hot
#endif

static volatile double sink;

static inline __attribute__((always_inline)) void innermost(void)
{
	/* clang-format off */
	for (int i = 0; i < 1000000; i++) sink += i; /* the hot line */
	/* clang-format on */
}

static inline __attribute__((always_inline)) void middle(void)
{
	innermost(); /* calls innermost */
}

static __attribute__((noinline)) void HOT(double seconds)
{
	while ((double)clock() < seconds * CLOCKS_PER_SEC)
		middle(); /* calls middle */
}

/* With an argument, it goes on until it is killed. */
int main(int argc, char **argv)
{
	(void)argv;
	HOT(argc > 1 ? 60 : 0.3);
	return 0;
}
