/*
 * select.h: TAU's selection files, which say what functions to measure. See
 * share/doc/instrumentation.md for their syntax.
 */
#pragma once

#include "base/lines.h"
#include "base/strbuf.h"

enum { SELECT_LINE_LIMIT_BYTES = 16 << 10, SELECT_PATTERN_LIMIT = 100000 };

enum select_list {
	SELECT_EXCLUDE,
	SELECT_INCLUDE,
	SELECT_FILE_EXCLUDE,
	SELECT_FILE_INCLUDE,
	SELECT_LISTS
};

/* As they stand after BEGIN_ and END_. */
extern const char *const select_list_names[SELECT_LISTS];

struct select_pattern {
	enum select_list list;
	const char *text;
	/* If the text is a declaration: it without result type and spaces, and its name alone. */
	const char *signature, *bare_name;
	uint64_t line;
	bool has_matched;
};

/* All zeros selects everything. */
struct select {
	const char *name;
	VEC(struct select_pattern) patterns;
	bool has_list[SELECT_LISTS];
	VEC(const char *) notes; /* what was left unread, each with its file and line */
	struct arena arena;
};

/* Release the selection in any case. */
int select_read(struct select *select, struct lines *lines, struct error *err);
int select_load(struct select *select, const char *path, struct error *err);
/* Fails as select_load() would. */
int select_check(const char *path, struct error *err);
void select_release(struct select *select);

enum select_verdict { SELECT_REJECTS, SELECT_ALLOWS, SELECT_NAMES /* by an include list */ };

/* These mark the patterns that match. The symbol may be "". */
enum select_verdict select_function(struct select *select, const char *symbol, const char *name);
enum select_verdict select_file(struct select *select, const char *path);

/*
 * `hpcprof cc` builds its options into a binary as words in the compiler's record of its command
 * line, which is the one place that every compiler and language can write to.
 */
#define SELECT_SECTION ".GCC.command.line"
#define SELECT_SYSTEM_HEADERS "hpcprof-keeps-system-headers"

/* Appends the word for a selection and its marks: letters, digits and a few harmless signs. */
void select_encode(const struct select *select, struct strbuf *word);

/* Adds the distinct selections in the section's bytes, with the marks of all their copies. */
typedef VEC(struct select) select_set;
void select_decode(select_set *set, const char *name, const char *bytes, size_t length);

/* A source file whose path holds one of these is the system's. */
#define SYSTEM_HEADER_PATHS \
	"/usr/include/", "/usr/local/include/", "/usr/lib/", "/usr/lib64/", "/include/c++/", \
		"/lib/gcc/", "/lib/clang/"
/* The API's Fortran module, which is never measured. */
#define API_MODULE_FILE "hpcprof.f90"
