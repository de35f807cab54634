/* Recursion of several shapes, chosen by argv[1]; argv[2] is its size. */
#include <stdlib.h>
#include <string.h>

#include "spin.h"

static volatile long sink;
static unsigned long long state = 1;

KEPT void direct(int depth)
{
	spin(0.02);
	if (depth > 1)
		direct(depth - 1);
	sink++;
}

void pong(int depth);

KEPT void ping(int depth)
{
	spin(0.02);
	if (depth > 1)
		pong(depth - 1);
	sink++;
}

KEPT void pong(int depth)
{
	spin(0.02);
	if (depth > 1)
		ping(depth - 1);
	sink++;
}

KEPT long fibonacci(int n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

void odd(long depth);

KEPT void even(long depth)
{
	if (depth)
		odd(depth - 1);
	sink++;
}

KEPT void odd(long depth)
{
	if (depth)
		even(depth - 1);
	sink++;
}

/* Four functions that call each other at random, as an interpreter's do. */
static void (*const walkers[4])(int);

UNSEEN void walk(int depth)
{
	for (int i = 0; depth && i < 2; i++) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		walkers[state >> 62](depth - 1);
	}
	sink++;
}

#define WALKER(name) \
	KEPT void name(int depth) \
	{ \
		walk(depth); \
	}
WALKER(north)
WALKER(east)
WALKER(south)
WALKER(west)

static void (*const walkers[4])(int) = {north, east, south, west};

int main(int argc, char **argv)
{
	int size = argc > 2 ? atoi(argv[2]) : 0;

	if (!strcmp(argv[1], "direct"))
		direct(size);
	else if (!strcmp(argv[1], "mutual"))
		ping(size);
	else if (!strcmp(argv[1], "fibonacci"))
		sink = fibonacci(size);
	else if (!strcmp(argv[1], "deep"))
		even(size);
	else
		north(size);
	return 0;
}
