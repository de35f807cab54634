/*
 * sys.h: system calls that bypass the C library. They leave errno alone, are no cancellation
 * points, and cannot be intercepted by a sanitizer or another tool. A failure returns -errno.
 */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

static inline long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
	long result;

	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return result;
#else
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
#endif
}

#define SYS_CALL_PADDED(number, a, b, c, d, e, f, ...) \
	sys_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* SYS(close, fd) */
#define SYS(name, ...) SYS_CALL_EXPANDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_CALL_EXPANDED(...) SYS_CALL_PADDED(__VA_ARGS__)

static inline long sys_thread_id(void)
{
	return SYS(gettid);
}

/* The kernel's signal set is one word. */
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* Returns the mask from before. */
static inline uint64_t sys_mask_signals(int how, uint64_t signals)
{
	uint64_t old = 0;

	SYS(rt_sigprocmask, how, &signals, &old, sizeof(old));
	return old;
}

static inline int64_t sys_clock_ns(clockid_t clock)
{
	struct timespec now = {0};

	SYS(clock_gettime, clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline void sys_sleep_ns(long nanoseconds)
{
	SYS(nanosleep, &(struct timespec){.tv_nsec = nanoseconds});
}
