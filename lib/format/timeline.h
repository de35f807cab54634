/* timeline.h: a process's events as text. formats/timeline.md is the specification. */
#pragma once

#include "base/lines.h"
#include "base/output.h"
#include "model/timeline.h"

/* While --keep-last records, the timeline starts in this file and goes on in STEM.trace. */
#define TIMELINE_OLDER_SUFFIX ".trace.old"

/* The timeline beside the profile STEM.prof[.gz], or NULL if there is none. Nothing is read yet. */
struct timeline *timeline_beside(const char *profile_path);

/*
 * Appends a timeline to a larger file, from its banner to a closing line that is there even if the
 * timeline was cut. Its events name the ids of the process's own profile, which must be kept.
 */
int timeline_copy(struct timeline *timeline, struct output *out, struct error *err);

/*
 * Passes over such a copy, whose banner is at lines->next, and returns a timeline that will read it
 * from `path`. If that is NULL, as for a pipe, or the file is gzip, the text is set aside in a
 * temporary file. NULL on an error.
 */
struct timeline *timeline_embedded(struct lines *lines, const char *path, struct error *err);

/* For importers. Times count from the start of the process. */
struct span {
	int64_t start_ns, end_ns;
	int64_t submit_ns; /* if `submitted` */
	uint32_t thread, path;
	uint32_t submit_thread; /* if `submitted`; NONE if unknown */
	bool submitted;
};

/* The spans may come in any order and overlap. They are sorted in place, and not kept. */
struct timeline *timeline_from_spans(struct span *spans, size_t count);
