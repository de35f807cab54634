/*
 * input.h: from what the user names to a run. An input is a run's folder, a collection (its newest
 * run), a label, process files, a merged file, another tool's file, or "-".
 */
#pragma once

#include "model/run.h"

#define DEFAULT_COLLECTION "hpcprof.data"
/* The files of a run's folder: NAME.prof for each process, and NAME.trace if it has a timeline. */
#define PROFILE_SUFFIX ".prof"
#define TIMELINE_SUFFIX ".trace"

/* With no inputs, reads DEFAULT_COLLECTION. NULL on an error; the caller run_free()s the result. */
struct run *input_load(char *const *inputs, size_t count, const struct selection *selection,
		       struct error *err);

/* Fails if writing to the path would destroy one of the inputs, or other measurements. */
int input_spare(const char *path, char *const *inputs, size_t count, struct error *err);
