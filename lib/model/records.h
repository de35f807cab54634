/*
 * records.h: the kinds of record that a process holds. One entry in the records/ folder gives the
 * struct, the array in struct process, the line in a file, its checks, and its linking into a run.
 *
 *   RECORD(kind, array, NUMBERED or PLAIN, fields)   a NUMBERED line carries its index, for REFs
 *   COUNT(name), HEX(name)   a uint64_t
 *   INTEGER(name)            an int64_t
 *   REAL(name)               a double
 *   TEXT(name)               a string; NULL is written as ""
 *   WORD(type, name)         an enum, spelt by type_words[]
 *   REF(kind, name)          an earlier record, or NONE
 *   OPTIONAL                 later fields are left off the end of a line while zero or empty
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

enum frame_kind {
	FRAME_CODE, /* a function */
	FRAME_MPI, /* the MPI function `name`; the address is its call site */
	FRAME_REGION, /* a named region */
	FRAME_PARALLEL, /* an OpenMP region; with no name, it is named after its address's line */
	FRAME_TASK, /* a kind of task, named likewise */
	FRAME_WAIT, /* waiting at a barrier or for tasks */
	FRAME_GAP, /* stands for what is not known: [broken stack], [not sampled] */
};

#define KIND_BIT(kind) (1u << (kind))
/* The frames that views of functions show. */
#define CODE_KINDS (KIND_BIT(FRAME_CODE) | KIND_BIT(FRAME_MPI) | KIND_BIT(FRAME_GAP))

enum frame_flag {
	FRAME_THROTTLED = 1, /* counted but no longer timed */
	FRAME_NO_DEBUG_INFO = 2,
	FRAME_UNOPTIMISED = 4,
	FRAME_INLINED = 8,
	FRAME_ENTRY = 16, /* the address stands for its whole function, whatever is inlined there */
};

enum source {
	SOURCE_SAMPLES, /* of running threads */
	SOURCE_BLOCKED, /* samples of threads that were not running */
	SOURCE_CALLS, /* measured: instrumented functions, MPI calls, regions and tasks */
	SOURCE_COUNT,
};

enum mpi_activity {
	MPI_ACTIVITY_OUTSIDE,
	MPI_ACTIVITY_INSIDE,
	MPI_ACTIVITY_POLLING, /* keeps testing or probing, and finds nothing */
};

/* Each ends with NULL. */
extern const char *const mpi_activity_words[];
extern const char *const frame_kind_words[], *const source_words[];

#define FIELD(kind, type, name, detail) type name;
#define RECORD(name, array, numbering, fields) \
	struct name { \
		fields \
	};
#include "model/records/all.def"

enum record_kind {
#define RECORD(name, array, numbering, fields) RECORD_##name,
#include "model/records/all.def"
	RECORD_KINDS
};

enum field_kind {
	FIELD_END,
	FIELD_COUNT,
	FIELD_INTEGER,
	FIELD_HEX,
	FIELD_REAL,
	FIELD_TEXT,
	FIELD_WORD,
	FIELD_REF,
	FIELD_OPTIONAL,
};

struct field {
	enum field_kind kind;
	const char *name;
	size_t offset;
	const char *const *words;
	enum record_kind target;
};

struct record_type {
	const char *name;
	bool numbered;
	size_t size;
	size_t array_offset; /* in struct process */
	const struct field *fields;
};

const struct record_type *record_type(enum record_kind kind);
