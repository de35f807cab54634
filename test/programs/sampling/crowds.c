/* Programs whose threads work in equal quarters of a step, and leave their core between steps. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "work.h"

/* They read no clock, as that gives the kernel a chance to switch threads between its ticks. */
#define QUARTER(name) \
	void name(long rounds); \
	APART void name(long rounds) \
	{ \
		double value = 1; \
		for (long i = 0; i < rounds; i++) \
			value = value * 0.5 + 1; \
		CHECK(value > 0 && #name); \
	}

QUARTER(first)
QUARTER(second)
QUARTER(third)
QUARTER(fourth)

enum { CROWD = 4 };

static double rounds_a_ms, tick_ms;
static pthread_barrier_t barrier;

static void calibrate(void)
{
	const long rounds = 200000;
	struct timespec tick;

	for (int i = 0; i < 10; i++) {
		double start = clock_ms(CLOCK_THREAD_CPUTIME_ID);

		first(rounds);

		double speed = (double)rounds / (clock_ms(CLOCK_THREAD_CPUTIME_ID) - start);

		rounds_a_ms = speed > rounds_a_ms ? speed : rounds_a_ms;
	}
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	tick_ms = (double)tick.tv_nsec / 1e6;
}

static void take_steps(double total_ms, double step_ms, void (*wait)(void))
{
	long rounds = (long)(step_ms / 4 * rounds_a_ms);

	for (int step = 0; step < total_ms / step_ms; step++) {
		first(rounds);
		second(rounds);
		third(rounds);
		fourth(rounds);
		wait();
	}
}

static APART void yield_for_all(void)
{
	static atomic_long arrivals;
	long all = (arrivals++ / CROWD + 1) * CROWD;

	while (arrivals < all)
		CHECK(sched_yield() == 0);
	STAY();
}

static void sleep_for_all(void)
{
	pthread_barrier_wait(&barrier);
}

static void run_crowd(void *(*routine)(void *))
{
	pthread_t threads[CROWD];
	cpu_set_t one;

	calibrate();
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	CHECK(sched_setaffinity(0, sizeof(one), &one) == 0);
	CHECK(pthread_barrier_init(&barrier, NULL, CROWD) == 0);
	for (int i = 0; i < CROWD; i++)
		CHECK(pthread_create(&threads[i], NULL, routine, &threads[i]) == 0);
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
}

/* Ticks count nearly all the time of such steps, but find it all in the last quarter. */
static void take_long_steps(void (*wait)(void))
{
	take_steps(600, tick_ms * 1.05, wait);
}

static void *yield_after_long_steps(void *unused)
{
	take_long_steps(yield_for_all);
	return unused;
}

static void *sleep_after_long_steps(void *unused)
{
	take_long_steps(sleep_for_all);
	return unused;
}

static atomic_int looks, looks_at_perf_clock;

static bool has_perf_clock(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	bool found = false;

	CHECK(maps);
	for (char line[512]; fgets(line, sizeof(line), maps);)
		found |= strstr(line, "[perf_event]") != NULL;
	fclose(maps);
	return found;
}

static void *yield_after_short_steps(void *unused)
{
	for (int i = 0; i < 10; i++) {
		take_steps(60, 0.037, yield_for_all);
		looks++;
		looks_at_perf_clock += has_perf_clock();
	}
	return unused;
}

static void *lengthen_steps(void *unused)
{
	take_steps(100, 0.037, yield_for_all);
	take_long_steps(yield_for_all);
	return unused;
}

static void yields(void)
{
	run_crowd(yield_after_long_steps);
}

static void sleeps(void)
{
	run_crowd(sleep_after_long_steps);
}

static void lengthens(void)
{
	run_crowd(lengthen_steps);
}

/* Prints the percentage of the time for which some thread had a perf clock. */
static void yields_often(void)
{
	run_crowd(yield_after_short_steps);
	printf("%d\n", 100 * looks_at_perf_clock / looks);
}

static void sleep_to_next_beat(void)
{
	long beat_ns = (long)(2e6 * tick_ms);
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	long long next_ns = ((now.tv_sec * 1000000000LL + now.tv_nsec) / beat_ns + 1) * beat_ns;

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){next_ns / 1000000000, next_ns % 1000000000}, NULL);
}

static void paced(void)
{
	calibrate();
	take_steps(1200, tick_ms * 1.05, sleep_to_next_beat);
}

static long waited_for_core_ms(void)
{
	FILE *file = fopen("/proc/self/schedstat", "r");
	char line[128];

	CHECK(file && fgets(line, sizeof(line), file));
	fclose(file);
	return strtol(line + strcspn(line, " "), NULL, 10) / 1000000;
}

/* Prints whether it got a perf clock, and how long it had waited for a core until then. */
static void naps(void)
{
	long before_ms = waited_for_core_ms();

	calibrate();
	for (int i = 0; i < 30 && !has_perf_clock(); i++) {
		first((long)(12 * tick_ms * rounds_a_ms));
		usleep(5000 + i * 370);
	}
	printf("%d\n%ld\n", has_perf_clock(), waited_for_core_ms() - before_ms);
}

#define WATCHER(name) \
	void name(double until_ms); \
	APART void name(double until_ms) \
	{ \
		while (clock_ms(CLOCK_MONOTONIC) < until_ms) \
			__asm__ volatile("" : : "r"(#name)); \
	}

WATCHER(one_part)
WATCHER(three_parts)

/* It never leaves its core, and each step lasts just one tick. */
static void watches_clock(void)
{
	calibrate();

	double start = clock_ms(CLOCK_MONOTONIC);

	for (int step = 0; step < 400; step++) {
		one_part(start + (step + 0.25) * tick_ms);
		three_parts(start + (step + 1) * tick_ms);
	}
}

MODES({"watches-clock", watches_clock}, {"naps", naps}, {"yields", yields}, {"sleeps", sleeps},
      {"lengthens", lengthens}, {"yields-often", yields_often}, {"paced", paced})
