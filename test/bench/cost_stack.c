/* Cost of stack sampling: CPU-bound work under main -> f01 -> ... -> f30 (build -O2, no frame
 * pointers); argv[1] iterations of 10000 steps. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile uint64_t sink;

__attribute__((noinline)) uint64_t f30(uint64_t x)
{
	for (int i = 0; i < 10000; i++)
		x = (x ^ (x >> 29)) * 0x9e3779b97f4a7c15u + 1;
	return x;
}

/* The volatile local gives each link a real frame and rules out a tail call. */
#define LINK(name, next, k) \
	__attribute__((noinline)) uint64_t name(uint64_t x) \
	{ \
		volatile uint64_t keep = k; \
		x = next(x); \
		return x + keep; \
	}
/* clang-format off */
LINK(f29, f30, 29) LINK(f28, f29, 28) LINK(f27, f28, 27) LINK(f26, f27, 26) LINK(f25, f26, 25)
LINK(f24, f25, 24) LINK(f23, f24, 23) LINK(f22, f23, 22) LINK(f21, f22, 21) LINK(f20, f21, 20)
LINK(f19, f20, 19) LINK(f18, f19, 18) LINK(f17, f18, 17) LINK(f16, f17, 16) LINK(f15, f16, 15)
LINK(f14, f15, 14) LINK(f13, f14, 13) LINK(f12, f13, 12) LINK(f11, f12, 11) LINK(f10, f11, 10)
LINK(f09, f10, 9) LINK(f08, f09, 8) LINK(f07, f08, 7) LINK(f06, f07, 6) LINK(f05, f06, 5)
LINK(f04, f05, 4) LINK(f03, f04, 3) LINK(f02, f03, 2) LINK(f01, f02, 1)
	/* clang-format on */

	int main(int argc, char **argv)
{
	long n = argc > 1 ? atol(argv[1]) : 100000;
	struct timespec t0, t1;

	clock_gettime(CLOCK_MONOTONIC, &t0);
	for (long i = 0; i < n; i++)
		sink = f01(sink);
	clock_gettime(CLOCK_MONOTONIC, &t1);

	double ns = (t1.tv_sec - t0.tv_sec) * 1e9 + (t1.tv_nsec - t0.tv_nsec);
	printf("ns_per_op %.2f\n", ns / n);
	return 0;
}
