/* cost.h: times a workload's loop: once, or turn by turn if it has a seat (see turns.h). */
#pragma once

#include <time.h>

#include "turns.h"

enum { COST_TURNS = 8, SETTLING_US = 3000 };

static struct {
	void (*loop)(long iterations);
	long iterations;
	int operations;
} workload;

static double time_loop(void)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	workload.loop(workload.iterations);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
	       (double)(workload.iterations * workload.operations);
}

/* The copy that had the last turn has filled the caches, and its threads may still be spinning. */
static double time_turn(void)
{
	usleep(SETTLING_US);
	workload.loop(workload.iterations / 4);
	return time_loop();
}

/* Gives the time for one of the operations in an iteration. Python and Fortran call it too. */
void report_cost(int rank, void (*loop)(long iterations), long iterations, int operations);
void report_cost(int rank, void (*loop)(long iterations), long iterations, int operations)
{
	workload = (__typeof__(workload)){loop, iterations, operations};
	if (getenv("SEAT"))
		return take_turns(rank, COST_TURNS, time_turn);

	double ns = time_loop();

	if (rank == 0)
		printf("ns_per_op %.2f\n", ns);
}
