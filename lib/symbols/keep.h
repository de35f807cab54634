/*
 * keep.h: keeps the user's binaries in a run's folder until their names are saved, so that the run
 * outlives a rebuild. The system's binaries are left where they are.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Inside a run's folder. It holds only plain files, named ID, ID.debug or either with .part. */
#define KEPT_FOLDER "binaries"

enum { BINARY_ID_BYTES = 2 * 64 + 1 };

struct kept_binary {
	/* For struct module: the build id or its stand-in; "" if neither could be had. */
	char id[BINARY_ID_BYTES];
	bool has_lines; /* it has line information, or a separate debug file that does */
};

/*
 * For the collector, the first time that it sees a module of process `pid`. `build_id` is what the
 * loaded image holds, in lower-case hex, or "". However many ranks call it, one copy is made. It
 * returns within milliseconds: a large file is linked at once and copied in the background. If
 * keeping fails, names come from the original for as long as its id matches.
 */
void keep_binary(const char *run_folder, pid_t pid, const char *path, const char *build_id,
		 struct kept_binary *kept);

/* Deletes the kept binaries and their folder. It follows no link, and spares other files. */
void keep_drop(const char *run_folder);
