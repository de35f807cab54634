/* Preloaded, it makes all work look long: the coarse clock gains a second with each reading. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
	static _Atomic int gained;
	int result = (int)syscall(SYS_clock_gettime, clock, now);

	if (clock == CLOCK_MONOTONIC_COARSE)
		now->tv_sec += ++gained;
	return result;
}
