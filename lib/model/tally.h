/* tally.h: adds linked processes' costs to a run's totals. For run.c alone. */
#pragma once

#include "model/run.h"

/* Drops the costs of metrics that were not chosen, and sets the process's thread_times. */
void tally_choose_metrics(struct run *run, struct process *process);
/* A rank's processes must come one after another. */
void tally_add(struct run *run, const struct process *process);
/* Ends the last rank, and frees run->tally. */
void tally_finish(struct run *run);
