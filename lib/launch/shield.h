/*
 * shield.h: keeps a rank's collector alive when the launcher kills the rank.
 *
 * Hydra ends a failed job by SIGKILL to each rank's process group, and Open MPI does so a second
 * after SIGTERM. So the launcher's child becomes a stand-in, which passes signals on and ends as
 * the program did, and the real wrapper is its child, in a process group of its own.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns only in the real wrapper. If it cannot split the process, that is the caller itself. */
void shield_raise(void);
bool shield_is_up(void);

/* The rest do nothing without a shield. */
void shield_program_started(pid_t program);
void shield_program_ended(int status);
/* A descriptor that polls as ready once the stand-in is dead, or -1. */
int shield_fd(void);
