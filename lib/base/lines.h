/*
 * lines.h: reads a file, plain or gzip alike, by lines or by bytes, in bounded memory.
 *
 * A byte order mark and the CR of CRLF are dropped. A gzip stream that stops short reads as a cut
 * file.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

enum {
	LINE_LIMIT_BYTES = 16 << 20,
	/* Past the first 64 MiB, text may be this many times the size of its gzip. */
	GZIP_EXPANSION_LIMIT = 500,
};

struct lines {
	const char *name; /* for messages */
	uint64_t number; /* of the line last returned */
	bool cut; /* the last line had no line end, or the gzip stream no trailer */
	bool unterminated; /* the line last returned had no line end */
	bool compressed;
	char *next, *end; /* buffered bytes not yet returned */
	struct lines_source *source;
};

/* "-" is standard input. The path is borrowed. */
int lines_open(struct lines *lines, const char *path, struct error *err);
/* Reads bytes in memory, which are borrowed. */
void lines_open_memory(struct lines *lines, const char *name, const void *bytes, size_t length);
void lines_close(struct lines *lines);

/* 1 with a NUL-terminated line, the caller's until the next call; 0 at the end; or -1. */
int lines_next(struct lines *lines, char **line, size_t *length, struct error *err);
/* The same, but it passes over lines of blanks. */
int lines_next_filled(struct lines *lines, char **line, struct error *err);
/* Buffers at least `wanted` bytes at lines->next, or up to the end. Returns how many, or -1. */
long lines_peek(struct lines *lines, size_t wanted, struct error *err);

/* The offset of lines->next in the uncompressed text, and going to one (slow in gzip). */
uint64_t lines_tell(const struct lines *lines);
int lines_seek(struct lines *lines, uint64_t offset, uint64_t lines_before, struct error *err);

/* Sets "NAME:LINE: message" and returns -1. */
PRINTF_LIKE(3)
int lines_fail(const struct lines *lines, struct error *err, const char *format, ...);
#ifdef __clang_analyzer__
#define lines_fail(...) (lines_fail(__VA_ARGS__), -1)
#endif
