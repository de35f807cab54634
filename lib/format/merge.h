/* merge.h: writes any inputs as one merged file, or as one for each rank. */
#pragma once

#include <signal.h>

#include "model/run.h"

struct merge_options {
	char *const *inputs;
	size_t count;
	const char *output; /* "-" is standard output; a % stands for the rank */
	struct ranges ranks;
	bool as_repeats;
	/* If set, the file is a summary, and this appends the lines of the tables that it keeps. */
	void (*keep_tables)(const struct run *run, struct strbuf *out);

	/* Processes that run the same merge at once share it. The first writes the result. */
	size_t worker, workers;
	const char *launch; /* tells these workers from any others */
	int64_t patience_ns; /* a worker that shows no life for so long is taken for dead */

	const volatile sig_atomic_t *interrupted; /* ends the merge as a failure; may be NULL */
};

/*
 * After a failure there is no output, and an older file of that name is as it was. The message is
 * empty if another worker gives it.
 */
int merge_inputs(const struct merge_options *options, struct error *err);
