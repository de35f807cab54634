/* export.h: a run as a file for other tools or for the eye. Each is a REGISTER(exporter, NAME). */
#pragma once

#include "base/output.h"
#include "base/registry.h"
#include "model/run.h"

enum stack_split { SPLIT_NONE, SPLIT_BY_RANK, SPLIT_BY_THREAD };

struct export_options {
	const char *source; /* "samples", "calls" or NULL */
	const char *description; /* names the run, and the part of it that was selected */
	enum stack_split split; /* gives each rank or thread a tree of its own */
	bool fold_mpi; /* leaves out the frames below an MPI call */
};

struct exporter {
	const char *name;
	const char *suffix; /* of its files' names */
	bool reads_timeline;
	bool for_browser;
	int (*write)(const struct run *run, const struct export_options *options,
		     struct output *out, struct error *err);
};
REGISTRY(exporter);
