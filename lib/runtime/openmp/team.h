/*
 * team.h: a parallel region, whichever OpenMP runtime runs it.
 *
 * No runtime tells a worker when the closing barrier is passed: it sleeps on until it is needed
 * again. So the opener leaves the time of the end with each worker, who closes its spans later.
 */
#pragma once

#include "runtime/api/tasks.h"

struct team;

/* On the thread that meets the construct. `size` is the most threads that it may get. */
struct team *team_open(uintptr_t address, enum call_key key, uint32_t size);

/*
 * On each of its threads, before the body; the opener has index 0 and says how many there are.
 * Stack frames from `sp` up give way to the opener's. All of these accept a NULL team.
 */
void team_join(struct team *team, uint32_t index, uint32_t size, uintptr_t sp);

/* On the opener, once the closing barrier is passed. */
void team_close(struct team *team);

/* On a worker: closes the spans of its last region if that has ended, and says whether it has. */
bool team_leave_if_ended(void);
