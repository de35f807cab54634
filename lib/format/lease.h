/*
 * lease.h: how a run's folder shows that someone is still writing to it, with no file locks.
 *
 * Each wrapper holds a small file in the run's LEASE_FOLDER. On its own host it is known by its
 * process; from other hosts, by the age of that file.
 */
#pragma once

#include <stdbool.h>

#define LEASE_FOLDER ".live"

enum { LEASE_RENEW_SECONDS = 60, LEASE_EXPIRY_SECONDS = 300 };

/* Returns the lease's path for the caller to free, or NULL with errno: EEXIST if it is taken. */
char *lease_take(const char *run_folder, const char *name);
void lease_renew(const char *lease);
/* Ends the lease, but keeps its name taken. */
void lease_end(const char *lease);
/* Removes every lease, and their folder. Of several callers, one gets true. */
bool leases_remove(const char *run_folder);

bool run_folder_is_live(const char *run_folder);
