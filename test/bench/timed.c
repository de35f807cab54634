/* timed FILE COMMAND...: runs the command, and writes its seconds and peak bytes to FILE. */
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

int main(int argc, char **argv)
{
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	struct rusage usage;
	int status;
	pid_t pid;

	if (argc < 3 || posix_spawnp(&pid, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
	    wait4(pid, &status, 0, &usage) < 0)
		return 127;
	double seconds = (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
	FILE *result = fopen(argv[1], "w");

	if (!result)
		return 127;
	fprintf(result, "%.6f %ld\n", seconds, usage.ru_maxrss * 1024);
	return fclose(result) != 0 || !WIFEXITED(status) ? 1 : WEXITSTATUS(status);
}
