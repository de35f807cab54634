/* tally.h: adds up a run's totals. */
#pragma once

#include "model/run.h"

/* Drops the costs of metrics that were not chosen, and sets the process's thread_times. */
void tally_choose_metrics(struct run *run, struct process *process);
/* Adds costs of a linked process. A rank's processes must come one after another. */
void tally_add(struct run *run, const struct process *process, const struct cost *costs,
	       size_t count);
/* Ends the last rank, and frees run->tally. */
void tally_finish(struct run *run);

/* Adds the spread over some further ranks. */
void spread_add(struct spread *spread, const struct spread *more);

/* A damaged file may hold any number, and must not cause undefined behaviour. */
static inline void add_saturating(int64_t *sum, int64_t value)
{
	if (__builtin_add_overflow(*sum, value, sum))
		*sum = value < 0 ? INT64_MIN : INT64_MAX;
}
