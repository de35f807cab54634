/* Regions that nest, overlap, recur, and begin or end in other functions. */
#include <errno.h>
#include <hpcprof.h>
#include <stdio.h>

#include "../instrument/spin.h"

KEPT void in_outer(void)
{
	spin(0.1);
}

KEPT void in_inner(void)
{
	spin(0.1);
}

KEPT void opens(void)
{
	hpcprof_region_begin("open-ended");
}

KEPT void closes(void)
{
	spin(0.05);
	hpcprof_region_end("open-ended");
	spin(0.1);
}

KEPT void recurs(int depth)
{
	hpcprof_region_begin("recursive");
	spin(0.01);
	if (depth > 1)
		recurs(depth - 1);
	hpcprof_region_end("recursive");
}

int main(int argc, char **argv)
{
	char name[32];

	errno = EDOM;
	hpcprof_region_begin("outer");
	if (errno != EDOM)
		return 1;
	in_outer();
	for (int i = 0; i < 2; i++) {
		hpcprof_region_begin("inner");
		in_inner();
		hpcprof_region_end("inner");
	}
	hpcprof_region_end("outer");

	opens();
	spin(0.05);
	closes();
	recurs(10);

	hpcprof_region_begin("first");
	hpcprof_region_begin("second");
	hpcprof_region_end("first");
	spin(0.1);
	hpcprof_region_end("second");

	/* One buffer holds different names in turn. */
	for (int i = 0; i < 30; i++) {
		snprintf(name, sizeof(name), "step %d", i % 3);
		hpcprof_region_begin(name);
		hpcprof_region_end(name);
	}
	for (int i = 1; i < argc; i++) {
		hpcprof_region_begin(argv[i]);
		hpcprof_region_end(argv[i][0] == '!' ? "never begun" : argv[i]);
	}
	puts("done");
	return 0;
}
