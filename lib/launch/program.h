/* program.h: finding the program to start, and what its file says about preloading. */
#pragma once

#include <stdbool.h>

/*
 * Searches as a shell does, and then in the current folder if `as_launcher`. Returns a path for the
 * caller to free, or NULL with errno set as exec would.
 */
char *program_find(const char *name, bool as_launcher);

bool program_is_script(const char *path);

struct program_traits {
	const char *obstacle; /* why nothing can be preloaded into it, as "is ...", or NULL */
	bool foreign; /* the loader would complain of our libraries */
	bool links_mpi; /* itself or through its libraries */
	bool probes_mpi; /* it has a weak reference to MPI_Init, and must not find ours */
};

/* All false for a script. */
struct program_traits program_inspect(const char *path);
