/* merged.h: the head of a merged file. formats/merged.md is the specification. */
#pragma once

#include "base/lines.h"
#include "model/run.h"

struct roster {
	VEC(struct process *) outlines;
	bool is_summary;
};

/*
 * Appends the head: the roster and the totals of a finished run. `tables` is NULL, or makes it a
 * summary with those lines.
 */
void merged_write_head(const struct run *run, const char *tables, struct strbuf *out);
/* The file's last line. It tells a whole file from one that was cut, or that others follow. */
char *merged_closing_line(struct process *const *processes, size_t count);
/* That line as a gzip stream of its own, the same whatever zlib wrote it. */
void merged_closing_gzip(const char *line, struct strbuf *out);

/* Reads from the banner to the end of the roster. Release the roster in any case. */
int merged_read_roster(struct lines *lines, struct roster *roster, struct error *err);
void roster_release(struct roster *roster);

/* Reads the rest of the head, and adds it to the run's catalog and totals. */
int merged_add_totals(struct lines *lines, struct run *run, struct error *err);
