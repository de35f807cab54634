/*
 * runs.h: collections and the run folders in them. formats/run.md is the specification.
 *
 * A folder is a run if it holds a `run` file. It appears whole, by one rename, so any number of
 * hosts may race to create it.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "format/lease.h"

#define RUN_FILE "run"

struct run_entry {
	char *folder;
	/* "" if absent. */
	const char *job, *tool, *label, *command;
	int64_t start_unix_ns;
	bool damaged; /* in a list: its `run` file could not be read, or only in part */
	struct arena arena;
};

struct run_list {
	struct run_entry *at;
	size_t count, capacity;
};

/* Whether the path is a run's folder, as opposed to a collection or anything else. */
bool run_folder_is(const char *path);

/*
 * Creates entry->folder with its `run` file and an empty folder for leases (see lease.h), and the
 * collection if need be. Returns 1, or 0 if the folder is there already, or -1.
 */
int run_folder_create(const struct run_entry *entry, struct error *err);

/* Oldest first. Links are not followed. A run whose `run` file is damaged is dated by that file. */
int runs_list(const char *collection, struct run_list *runs, struct error *err);
/* The same, but the path may also be one run's folder. */
int runs_in(const char *path, struct run_list *runs, struct error *err);
void runs_release(struct run_list *runs);
/* The newest run with this label, or else this job id or folder name. NULL if there is none. */
const struct run_entry *runs_find(const struct run_list *runs, const char *label);

/* Fails, with an explanation, if the folder holds HPCToolkit's measurements or database. */
int runs_refuse_hpctoolkit(const char *folder, struct error *err);
