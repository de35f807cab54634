/* Pauses for 0.3 s and later for 0.7 s. Prints its age at a moment before each pause. */
#include <hpcprof.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void pause_for(useconds_t us, double start)
{
	usleep(200000);
	printf("%.3f\n", seconds() - start);
	usleep(400000);
	hpcprof_disable();
	usleep(us);
	hpcprof_enable();
}

int main(void)
{
	double start = seconds();

	usleep(100000);
	hpcprof_enable();
	pause_for(300000, start);
	pause_for(700000, start);
	return 0;
}
