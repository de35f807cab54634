/* Programs with many, short, small or blocked threads. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "work.h"

WORKER(work)
WORKER(more_work)

static void *work_for(void *ms)
{
	work(*(double *)ms);
	return NULL;
}

static void run_threads(int count, void *(*routine)(void *), double ms)
{
	pthread_t threads[16];

	for (int i = 0; i < count; i++)
		CHECK(pthread_create(&threads[i], NULL, routine, &ms) == 0);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void equal(void)
{
	run_threads(16, work_for, 100);
}

static int count_lines(const char *path, const char *holding)
{
	FILE *file = fopen(path, "r");
	int lines = 0;

	for (char line[PATH_MAX]; file && fgets(line, sizeof(line), file);)
		lines += strstr(line, holding) != NULL;
	if (file)
		fclose(file);
	return lines;
}

static _Atomic int found_us;

/* This clock of a thread moves only when one of the kernel's ticks finds it running. */
static void *count_ticks_in_work(void *ms)
{
	const clockid_t by_ticks = ~0 * 8 + 4;
	double before = clock_ms(by_ticks);

	work(*(double *)ms);
	found_us += (int)((clock_ms(by_ticks) - before) * 1000);
	return NULL;
}

static void short_lived(void)
{
	run_threads(4, work_for, 0.1);

	int timer_lines = count_lines("/proc/self/timers", "");
	int mappings = count_lines("/proc/self/maps", ""), free_fd = dup(0);

	close(free_fd);
	for (int i = 0; i < 2500; i++)
		run_threads(4, count_ticks_in_work, 0.2);
	CHECK(count_lines("/proc/self/timers", "") == timer_lines && dup(0) == free_fd);
	CHECK(count_lines("/proc/self/maps", "") < mappings + 20);
	printf("%.0f\n%d\n", clock_ms(CLOCK_PROCESS_CPUTIME_ID), found_us);
}

static void moves(void)
{
	cpu_set_t allowed, wanted, found;
	int moved = 0;

	CHECK(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
	for (int cpu = 0; moved < 2; cpu = (cpu + 1) % CPU_SETSIZE) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&wanted);
		CPU_SET(cpu, &wanted);
		CHECK(sched_setaffinity(0, sizeof(wanted), &wanted) == 0);
		(moved++ ? more_work : work)(200);
		CHECK(sched_getaffinity(0, sizeof(found), &found) == 0);
		CHECK(CPU_EQUAL(&wanted, &found));
	}
}

/* Leaves less of the stack than a signal frame needs. */
static void *fill_stack(void *unused)
{
	volatile char filler[10 << 10];

	filler[0] = 0;
	work(200 + filler[0]);
	STAY();
	return unused;
}

static void smallest_stack(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	work(0);
	pthread_attr_init(&attributes);
	CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
	CHECK(pthread_create(&thread, &attributes, fill_stack, NULL) == 0);
	pthread_join(thread, NULL);
}

static void *outlive_main(void *unused)
{
	work(300);
	puts("outlived");
	return unused;
}

static void main_leaves(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, outlive_main, NULL) == 0);
	pthread_exit(NULL);
}

static int work_and_return(void *unused)
{
	(void)unused;
	work(200);
	return -5;
}

static void c11(void)
{
	thrd_t thread;
	int result;

	CHECK(thrd_create(&thread, work_and_return, NULL) == thrd_success);
	CHECK(thrd_join(thread, &result) == thrd_success && result == -5);
}

static APART void *dozes(void *ms)
{
	CHECK(nanosleep(&(struct timespec){.tv_nsec = (long)(*(double *)ms * 1e6)}, NULL) == 0);
	return NULL;
}

static APART void joins(void)
{
	run_threads(1, dozes, 600);
	STAY();
}

static void waits(void)
{
	work(200);
	joins();
	STAY();
}

static APART void touches(size_t pages)
{
	size_t page = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	madvise(memory, pages * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * page] = 1;
}

static void faults(void)
{
	touches(10000);
	work(100);
}

static APART void in_kernel(double ms)
{
	static char block[1 << 18];
	double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;
	static int fd;

	fd = fd ? fd : open("/dev/urandom", O_RDONLY);
	while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < end)
		CHECK(read(fd, block, sizeof(block)) == sizeof(block));
}

static void half_in_kernel(void)
{
	for (int i = 0; i < 50; i++) {
		work(9);
		in_kernel(9);
	}
}

/* Runs for the same part of each of the kernel's ticks, and sleeps through the ticks themselves. */
static APART void between_ticks(double ms, double part)
{
	double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;
	struct timespec tick, now;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < end) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		CHECK(usleep((tick.tv_nsec - now.tv_nsec % tick.tv_nsec) / 1000) == 0);
		work((double)tick.tv_nsec * part * 0.5e-6);
		more_work((double)tick.tv_nsec * part * 0.5e-6);
	}
}

static void in_step(void)
{
	between_ticks(1000, 0.74);
}

static void *fall_in_step(void *ms)
{
	work(300);
	between_ticks(*(double *)ms, 0.3);
	return NULL;
}

static void falls_in_step(void)
{
	run_threads(1, fall_in_step, 500);
}

/* Prints whether a perf clock samples it after each part, and whether it then kept its core. */
static void leaves_step(void)
{
	between_ticks(300, 0.5);
	printf("%d\n", count_lines("/proc/self/maps", "[perf_event]"));

	double start = clock_ms(CLOCK_MONOTONIC);

	more_work(800);
	printf("%d\n%d\n", count_lines("/proc/self/maps", "[perf_event]"),
	       clock_ms(CLOCK_MONOTONIC) - start < 830);
}

/* Becomes ./next while the collector is prompting it. */
static void in_step_exec(void)
{
	between_ticks(16, 0.5);
	usleep(100000);
	CHECK(execl("./next", "next", "hosts", NULL) == 0);
}

/* Catches the sampler's signal, as valgrind does, by a handler that would crash. */
static void hosts(void)
{
	const uintptr_t action[4] = {2};

	CHECK(syscall(SYS_rt_sigaction, 32, action, NULL, sizeof(uint64_t)) == 0);
	work(400);
}

static void quick_exec(void)
{
	CHECK(execl("./next", "next", "hosts", NULL) == 0);
}

MODES({"in-step", in_step}, {"falls-in-step", falls_in_step}, {"leaves-step", leaves_step},
      {"in-step-exec", in_step_exec}, {"quick-exec", quick_exec}, {"hosts", hosts},
      {"equal", equal}, {"short", short_lived}, {"moves", moves}, {"smallest", smallest_stack},
      {"main-leaves", main_leaves}, {"c11", c11}, {"waits", waits}, {"faults", faults},
      {"kernel", half_in_kernel})
