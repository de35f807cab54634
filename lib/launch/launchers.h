/* launchers.h: knowing launchers by name, and the place of the program in their command lines. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Whether the program is a launcher or one of their daemons. */
bool launcher_is(const char *path);
/* Whether the process is one of those, or was started by one that descends from this process. */
bool launcher_owns(pid_t pid);

/* The index of the real command, past prefixes such as `timeout 10` and `env A=B`. */
size_t command_past_prefixes(char *const *argv);
/* Whether a word of the command, or a script that it names, mentions a launcher. */
bool command_mentions_launcher(char *const *argv);
/* The same for mpi4py, which loads MPI too late for the program's file to show it. */
bool command_mentions_mpi4py(char *const *argv);

/*
 * A copy of a command line of srun or Hydra's mpiexec, with the wrapper's words before each
 * program. NULL for other commands, and where there is any doubt. The caller frees the array.
 */
char **launcher_insert(char *const *argv, char *const *wrapper);
