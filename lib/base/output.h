/*
 * output.h: writes a file under a temporary name and renames it when whole, so that a failure
 * leaves nothing. "-" is standard output; a name that ends in .gz is compressed.
 */
#pragma once

#include "base/strbuf.h"

struct output {
	struct strbuf text; /* append here, and call output_flush() now and then */
	char *path, *temporary;
	struct gzFile_s *gzip;
	int fd, failure; /* failure is the errno of the first failed write */
};

int output_open(struct output *out, const char *path, struct error *err);
/* Likewise, but whatever its name, it gets the bytes as they are. */
int output_open_raw(struct output *out, const char *path, struct error *err);
/* Takes an open descriptor in place of a path; the name is for messages. */
int output_adopt(struct output *out, const char *name, int fd, bool compressed, struct error *err);
/* Writes the text if much has gathered. A failure is reported by output_commit(). */
void output_flush(struct output *out);
/* Either of these ends the output and frees it. */
int output_commit(struct output *out, struct error *err);
void output_abandon(struct output *out);

/* Writes every byte, or returns -1 with errno set. */
int write_all(int fd, const void *bytes, size_t length);

/* Whether the path ends in the suffix, or in it and ".gz". */
bool output_has_suffix(const char *path, const char *suffix);
