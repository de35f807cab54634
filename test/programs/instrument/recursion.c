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

/*
 * Four functions that call each other at random, as an interpreter's do. Each walk ends in the
 * function set_N, where N has a bit for each of the four that is on the stack.
 */
/* clang-format off */
#define EACH_SET(DO) \
	DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) \
	DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)
/* clang-format on */
#define DEFINE_SET(bits) \
	KEPT void set_##bits(void) \
	{ \
		sink += bits; \
	}
#define LIST_SET(bits) set_##bits,
EACH_SET(DEFINE_SET)

static void (*const sets[])(void) = {EACH_SET(LIST_SET)};
static void (*const walkers[4])(int, int);

UNSEEN void walk(int depth, int bits)
{
	for (int i = 0; depth && i < 2; i++) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		walkers[state >> 62](depth - 1, bits);
	}
	if (!depth)
		sets[bits]();
	sink++;
}

#define WALKER(bit) \
	KEPT void walk_##bit(int depth, int bits) \
	{ \
		walk(depth, bits | bit); \
	}
WALKER(1)
WALKER(2)
WALKER(4)
WALKER(8)

static void (*const walkers[4])(int, int) = {walk_1, walk_2, walk_4, walk_8};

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
		walk_1(size, 0);
	return 0;
}
