/* tau_file.h: the rows of one of TAU's profile.N.C.T files, as they are written. */
#pragma once

#include "format/import/text.h"
#include "model/process.h"

struct tau_row {
	struct text name;
	int64_t calls, self, total; /* time in nanoseconds */
	bool mpi, parameter; /* from its groups */
};

struct tau_file {
	const char *metric;
	bool is_time;
	struct text metadata;
	VEC(struct tau_row) rows;
	VEC(struct user_event) events;
	bool cut, had_negative; /* negative values are read as 0 */
	struct arena arena;
};

/* False unless it is a profile's first line. */
bool tau_parse_banner(struct text line, int64_t *rows, struct text *metric);
bool tau_metric_is_time(struct text metric);

/* Release the result in any case. */
int tau_file_read(struct tau_file *tau, struct lines *file, struct error *err);
void tau_file_release(struct tau_file *tau);

/* A value from the metadata, in the arena; NULL if it is absent. */
const char *tau_attribute(const struct tau_file *tau, const char *name, struct arena *arena);
