/* profile.h: one process as text. formats/profile.md is the specification. */
#pragma once

#include "base/lines.h"
#include "base/strbuf.h"
#include "model/process.h"

/* Appends the first line of a file: "hpcprof KIND FORMAT RELEASE". */
void format_write_banner(struct strbuf *out, const char *kind, unsigned format);
/* Reads that line, and refuses another kind or a format later than `newest`. */
int format_read_banner(struct lines *lines, const char *kind, unsigned newest, struct error *err);

/* Appends a whole profile of a process that has not been linked, from banner to closing line. */
void profile_write(const struct process *process, struct strbuf *out);
/* Writes that to a file, which is replaced only once the new one is whole. */
int profile_save(const struct process *process, const char *path, struct error *err);
/* Reads from the banner to the closing line, or to a cut. NULL on an error. */
struct process *profile_read(struct lines *lines, struct error *err);
/* Reads only the banner and the head. */
struct process *profile_read_head(struct lines *lines, struct error *err);

/* The fields of a struct process_head. */
extern const struct field process_head_fields[];

/* One line of any kind of record, for other formats that have field tables. `id` may be NONE. */
void record_write(struct strbuf *out, const char *name, uint32_t id, const struct field *fields,
		  const void *record);
/* Parses the fields after a line's kind and its tab into a zeroed record. Strings go to the
 * process's arena; REFs are checked in it.
 */
int record_read(const struct lines *lines, char *text, const struct field *fields, void *record,
		struct process *process, struct error *err);
