/*
 * importer.h: another tool's format. Each is a REGISTER(importer, NAME) in import/.
 *
 * Files are first identified, then grouped into processes, and then read, several processes at
 * once. So an importer never sees more than one process's files together.
 */
#pragma once

#include "base/lines.h"
#include "base/registry.h"
#include "model/process.h"

enum {
	IMPORT_PEEK_BYTES = 256 << 10,
	IMPORT_DEPTH_LIMIT = 100000, /* frames in one stack */
};

/* Where a file belongs. */
struct import_identity {
	int64_t rank; /* -1 if it has none */
	int64_t context; /* tells apart the processes of a rank */
	/* Files of one job have the same origin: their path without the rank. Owned. */
	char *origin;
	/* A process's files are read in order of `part` and `thread`. Owned; may be NULL. */
	char *part;
	int64_t thread;
};

/* From one time up to another, both since the start of the process. */
struct time_range {
	int64_t from_ns, to_ns;
};

static inline bool time_range_has(struct time_range range, int64_t time_ns)
{
	return time_ns >= range.from_ns && time_ns < range.to_ns;
}

/* The reading of one process. */
struct import {
	struct process *process; /* its rank is set */
	const struct import_identity *identity; /* of the file at hand */
	const void *shared; /* what survey() gathered, or NULL */
	bool wants_timeline;
	struct time_range window; /* for records that cannot be worked out from the timeline */
};

struct importer {
	const char *name;
	bool has_timeline;
	bool last_resort; /* its format is so loose that the others must be asked first */
	/* Judges by the file's name and first bytes, uncompressed. */
	bool (*recognises)(const char *name, const char *start, size_t length);
	/* May read from the file. */
	int (*identify)(struct lines *file, struct import_identity *identity, struct error *err);
	/* Adds one file to the process. */
	int (*read)(struct lines *file, struct import *import, struct error *err);
	/* Optional. If a job has several files, sees each first. *shared starts NULL. */
	int (*survey)(struct lines *file, void **shared, struct error *err);
	void (*release_shared)(void *shared);
};
REGISTRY(importer);

/* NULL if no importer knows the file. */
const struct importer *importer_find(const char *name, const char *start, size_t length);

/* An empty process of that format, with every string of its head set. */
struct process *importer_new_process(const struct importer *importer,
				     const struct import_identity *identity);
void import_identity_release(struct import_identity *identity);

/* For formats that hold no rank: takes it from a name like perf.rank3.txt, if there is one. */
int importer_identify_by_name(struct lines *file, struct import_identity *identity,
			      struct error *err);

/*
 * Call it when a file of lines has been read. It marks the process as cut if the file surely was,
 * and warns if the file only lacks its last line end.
 */
void importer_note_end(const struct lines *file, struct import *import, bool last_line_broken);
