/* job.h: facts of a run as a whole, which several views need. */
#pragma once

#include "model/run.h"

/* How it ended, or that it has not. */
enum process_state job_state(const struct run *run);
/* Whether it has several launches or spawned worlds, so that a number names no one rank. */
bool job_has_worlds(const struct run *run);
/* Whether the selection takes only part of each rank: some threads, a region or a window. */
bool job_is_partial(const struct run *run);
/* The wall time without pauses, averaged over repeats. */
int64_t job_measured_ns(const struct run *run);

/*
 * Of the time in which its threads wanted a core, the share in which they had none. 0 for a run so
 * brief that starting it would set the figure.
 */
double job_core_wait_share(const struct run *run);
/* From this share on, the times say more about the host than about the program. */
#define NOTABLE_CORE_WAIT 0.2

static inline int64_t figure_or_zero(const struct process *process, const char *name)
{
	const struct figure *figure = process_figure(process, name);

	return figure ? figure->value : 0;
}
