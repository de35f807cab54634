/* scenario.h: a main() that runs the scenario named by its argument, between Init and Finalize. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) \
	((condition) ? (void)0 \
		     : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), \
			(void)MPI_Abort(WORLD, 99)))

static int rank, ranks;
static char **arguments;

static const struct scenario {
	const char *name;
	void (*run)(void);
} * chosen;

#define SCENARIO(name) \
	static void name(void); \
	__attribute__((constructor)) static void offer_##name(int argc, char **argv) \
	{ \
		static const struct scenario scenario = {#name, name}; \
\
		if (argc > 1 && !strcmp(argv[1], #name)) \
			chosen = &scenario; \
	} \
	static void name(void)

int main(int argc, char **argv)
{
	int level;

	if (!chosen)
		return 2;
	arguments = argv;
	if (strstr(chosen->name, "threads"))
		MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
	else
		MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &ranks);
	chosen->run();
	return MPI_Finalize();
}
