/* summary.h: what the wrappers print when a job has ended. */
#pragma once

#include "base/error.h"

/* Writes the run's one-screen summary to stderr. */
int print_summary(const char *run_folder, struct error *err);
