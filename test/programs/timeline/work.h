/* Work that takes a known CPU time, and so at least that long on a busy machine. */
#include <time.h>

__attribute__((no_instrument_function)) static inline double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define WORK(name) \
	__attribute__((noinline)) static void name(double seconds) \
	{ \
		static volatile int own; \
\
		for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) \
			for (int i = 0; i < 50000; i++) \
				own = i; \
		(void)own; \
	}
