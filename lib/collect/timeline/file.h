/*
 * file.h: the file of a timeline that is being recorded, within its limit of size.
 *
 * With --keep-last it is written in halves: when STEM.trace has taken half the limit it becomes
 * STEM.trace.old, and a new one starts with a preamble, so that it can stand alone in its turn.
 */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"

enum file_state { FILE_WRITING, FILE_AT_LIMIT, FILE_FAILED };

/* Set the first three, and fd to -1. The file is made by the first write. */
struct timeline_file {
	const char *stem;
	uint64_t limit_bytes;
	bool keep_last;

	struct strbuf text; /* append whole records here, and then call timeline_file_admit() */
	size_t admitted; /* of the text */
	uint64_t written_bytes, preamble_bytes;
	unsigned halves; /* that have been completed */
	int fd;
	enum file_state state;
	struct error failure;
};

/* Keeps what was appended if it fits; else drops it, and all that follows. */
void timeline_file_admit(struct timeline_file *file);
void timeline_file_flush(struct timeline_file *file);

bool timeline_file_is_half_full(const struct timeline_file *file);
/* Between these two, append the preamble. */
void timeline_file_start_half(struct timeline_file *file);
void timeline_file_end_preamble(struct timeline_file *file);

/* Writes the closing line and joins the halves. Frees all but the state and the failure. */
void timeline_file_close(struct timeline_file *file);
/* Replaces the closed file with STEM.trace.gz, in the background if it is large. */
void timeline_file_compress(const char *stem);
