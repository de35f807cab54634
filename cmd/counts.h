/* counts.h: the tables of counters that the wrappers print on stderr when a job has ended. */
#pragma once

#include "base/error.h"

/* For stat: all counters, over the repeats if there are some, and the ranks if they are few. */
int print_counts(const char *run_folder, struct error *err);
/* For run and record: the summary, and then the events of -e. */
int print_summary_and_events(const char *run_folder, struct error *err);
