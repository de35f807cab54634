/* phases START_MS SOLVE_MS: sleeps outside a region, and then inside it. */
#include <hpcprof.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	usleep(1000 * strtoul(argv[1], NULL, 10));
	hpcprof_region_begin("solve");
	usleep(1000 * strtoul(argv[2], NULL, 10));
	hpcprof_region_end("solve");
	return 0;
}
