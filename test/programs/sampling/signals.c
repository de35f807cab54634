/* Programs that would notice a profiler's signals. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "work.h"

WORKER(work)
WORKER(handler_work)

static atomic_bool stop;
static int channel[2];

static void *feed(void *unused)
{
	while (!stop) {
		work(2);
		CHECK(write(channel[1], "x", 1) == 1);
	}
	return unused;
}

static void sleeps(void)
{
	pthread_t feeder;
	char byte;

	CHECK(pipe(channel) == 0 && pthread_create(&feeder, NULL, feed, NULL) == 0);
	for (int i = 0; i < 200; i++) {
		double start = clock_ms(CLOCK_MONOTONIC);

		work(0.5);
		CHECK(nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL) == 0);
		CHECK(poll(NULL, 0, 1) == 0);
		CHECK(clock_ms(CLOCK_MONOTONIC) - start >= 2.5);
		CHECK(read(channel[0], &byte, 1) == 1);
		/* Most ticks now land inside a call that a pending signal would fail. */
		for (int j = 0; j < 3000; j++)
			CHECK(poll(NULL, 0, 0) == 0);
	}
	stop = 1;
	pthread_join(feeder, NULL);
}

static void *return_at_once(void *unused)
{
	return unused;
}

static void keeps_errno(void)
{
	struct sigaction action;
	pthread_t thread;

	CHECK(errno == 0);
	for (int i = 0; i < 100; i++) {
		errno = 1000 + i;
		work(3);
		CHECK(sigaction(SIGUSR1, NULL, &action) == 0);
		CHECK(pthread_create(&thread, NULL, return_at_once, NULL) == 0);
		pthread_join(thread, NULL);
		CHECK(errno == 1000 + i);
	}
}

static volatile sig_atomic_t own_signals, other_signals;

static void count(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (number == SIGPROF && info->si_code == SI_KERNEL)
		own_signals++;
	else
		other_signals++;
}

static void own_sigprof(void)
{
	struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO};

	for (int number = 1; number <= SIGRTMAX; number++)
		sigaction(number, &action, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
	work(400);
	CHECK(own_signals >= 5 && own_signals <= 25 && !other_signals);
}

static void check_none_pending(void)
{
	sigset_t all;

	sigfillset(&all);
	CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
}

static void blocks_all(void)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	work(400);
	check_none_pending();
}

static void blocks_in_kernel(void)
{
	uint64_t all = UINT64_MAX, old;

	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &old, sizeof(all));
	work(400);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, NULL, sizeof(old));
	check_none_pending();
}

static char *alternate_stack;
static size_t alternate_bytes = 1 << 16;

static void on_alternate_stack(int number)
{
	char here;

	CHECK((size_t)(&here - alternate_stack) < alternate_bytes && number == SIGUSR1);
	handler_work(30);
}

static void use_alternate_stack(char *memory)
{
	alternate_stack = memory;
	CHECK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = alternate_bytes}, NULL) == 0);
	raise(SIGUSR1);
}

/* The stack holds one signal frame and little more; below it is a page that faults. */
static void tiny_alternate_stack(void)
{
	struct sigaction action = {.sa_handler = on_alternate_stack, .sa_flags = SA_ONSTACK}, seen;
	size_t page = sysconf(_SC_PAGESIZE), least = MINSIGSTKSZ;
	char *memory = mmap(NULL, page + alternate_bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	stack_t current;

	CHECK(sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_DISABLE);
	CHECK(mprotect(memory, page, PROT_NONE) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
	handler_work(0);
	alternate_bytes = least + 1024;
	use_alternate_stack(memory + page);
	work(300);
	CHECK(sigaltstack(NULL, &current) == 0 && current.ss_sp == alternate_stack);
	CHECK(sigaction(SIGUSR1, NULL, &seen) == 0);
	CHECK(!memcmp(&seen.sa_mask, &action.sa_mask, sizeof(uint64_t)));
}

static void report_crash(int number)
{
	_exit(write(STDOUT_FILENO, "caught\n", 7) == 7 ? number + 30 : 1);
}

static void own_crash_handler(void)
{
	volatile int *nowhere = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	signal(SIGSEGV, report_crash);
	work(200);
	*nowhere = 1;
}

static void note_cleanup(void *flag)
{
	*(int *)flag = 1;
}

static void *wait_for_cancel(void *flag)
{
	pthread_cleanup_push(note_cleanup, flag);
	pause();
	pthread_cleanup_pop(0);
	return NULL;
}

static void cancels(void)
{
	for (int i = 0; i < 3; i++) {
		pthread_t thread;
		int cleaned = 0;
		void *result;

		CHECK(pthread_create(&thread, NULL, wait_for_cancel, &cleaned) == 0);
		work(100);
		CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
		CHECK(result == PTHREAD_CANCELED && cleaned);
	}
}

MODES({"sleeps", sleeps}, {"errno", keeps_errno}, {"sigprof", own_sigprof},
      {"blocks-all", blocks_all}, {"blocks-in-kernel", blocks_in_kernel},
      {"alternate-stack", tiny_alternate_stack}, {"crash-handler", own_crash_handler},
      {"cancels", cancels})
