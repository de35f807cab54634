/* Known counts: `tiny` is called argv[1] times, half of them through `middle`. */
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

static volatile long sink;

static inline void inlined(void)
{
	sink++;
}

KEPT void tiny(void)
{
	sink++;
}

/* Its name contains another's, which GCC's own option for excluding cannot tell apart. */
KEPT void tiny_but_wanted(void)
{
	sink++;
}

KEPT void leaf(void)
{
	spin(0.02);
}

KEPT void helper(void)
{
	spin(0.01);
	leaf();
}

KEPT void middle(long calls)
{
	for (long i = 0; i < calls; i++)
		tiny();
	for (int i = 0; i < 5; i++)
		helper();
}

KEPT void never_called(void)
{
	sink++;
}

int main(int argc, char **argv)
{
	long calls = argc > 1 ? atol(argv[1]) : 1000;

	middle(calls / 2);
	for (long i = 0; i < calls / 2; i++)
		tiny();
	for (int i = 0; i < 7; i++) {
		inlined();
		tiny_but_wanted();
	}
	printf("%ld\n", sink);
	return 3;
}
