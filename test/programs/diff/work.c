/* work STEPS: spends that many million steps in solve, and 40 million in prepare. */
#include <stdint.h>
#include <stdlib.h>

static volatile uint64_t sink;

static inline __attribute__((always_inline)) void spin(long millions, uint64_t x)
{
	for (long i = 0; i < millions * 1000000; i++)
		x = (x ^ (x >> 29)) * 0x9e3779b97f4a7c15u + 1;
	sink = x;
}

__attribute__((noinline)) static void prepare(void)
{
	spin(40, 1);
}

__attribute__((noinline)) static void solve(long millions)
{
	spin(millions, 2);
}

int main(int argc, char **argv)
{
	prepare();
	solve(argc > 1 ? atol(argv[1]) : 100);
	return 0;
}
