/*
 * text.h: what the parts of the timeline's reader share.
 *
 * A timeline is read twice. The first pass (index.c) looks only at the heads of chunks, to learn
 * where they lie, when the spans end that outlast them, and how far they are out of order. The
 * second (events.c, open_chunk.c) can then give every span whole, in time order, holding only
 * chunks that overlap.
 */
#pragma once

#include "format/timeline.h"
#include "format/timeline/terse.h"
#include "format/timeline/writer.h"

enum { CHUNK_LIMIT_BYTES = 16 << 20, THREAD_LIMIT = 1 << 20 };
#define TIME_LIMIT_NS (INT64_C(1) << 59)

/* A span that outlasts its chunk. */
struct long_span {
	int64_t end_ns;
	uint32_t later_actions; /* an array of struct action in `action_lists`, or NONE */
	bool unfinished;
};

enum chunk_store { CHUNK_IN_PLAIN_FILE, CHUNK_IN_GZIP_FILE, CHUNK_SET_ASIDE };

/* Where a chunk lies, and what must be known of it before it is read. */
struct chunk_place {
	int64_t start_ns;
	int64_t earliest_ns; /* the earliest start of it and all later ones */
	uint64_t offset, aside_offset;
	uint32_t bytes, head_bytes; /* without its closing line; before its events */
	uint32_t first_long_span;
	uint8_t store;
	bool in_older, may_have_samples;
};

struct text_timeline {
	struct timeline timeline;
	char *name; /* for messages */
	char *path;
	char *older_path; /* the first half, which a killed --keep-last leaves apart; or NULL */
	uint64_t offset;
	uint64_t first_line; /* in the file `name`, if `path` is a copy of a part of that; else 0 */
	struct strbuf text; /* if it has no file */

	bool indexed;
	bool suits_crowd; /* it is not gzip, or has been indexed for a crowd */
	VEC(struct chunk_place) chunks; /* those that have events */
	VEC(struct long_span) long_spans;
	struct strtab action_lists, types;
};

struct text_timeline *text_timeline_new(const char *name, const char *path, uint64_t offset);

static inline const char *timeline_path(const struct text_timeline *timeline, bool older)
{
	return older ? timeline->older_path : timeline->path;
}

/* Goes through a timeline's records: single lines, and whole chunks. */
struct record_reader {
	const struct text_timeline *timeline;
	struct lines own, *lines;
	bool in_older;
	/* The record: whole lines. A chunk lacks its closing line. Valid until the next. */
	const char *text, *end;
	uint64_t offset;
	bool is_chunk;
	bool ended; /* the record is the closing line */
};

int records_open(struct record_reader *reader, const struct text_timeline *timeline,
		 struct error *err);
/* 1, or 0 after the closing line or at a cut, or -1. */
int records_next(struct record_reader *reader, struct error *err);
void records_close(struct record_reader *reader);

/* Reads the text of indexed chunks. Set `timeline`, and leave the rest zero. */
struct chunk_reader {
	const struct text_timeline *timeline;
	struct lines *unpacker; /* of a gzip file */
	int fd;
	bool has_fd, in_older;
};

/* Copies bytes from that far into the chunk. In a compressed one, going back is slow. */
int chunk_read(struct chunk_reader *reader, const struct chunk_place *place, size_t skipped,
	       char *to, size_t bytes, struct error *err);
/*
 * Copies a chunk of a gzip file to a temporary one, as a crowd cannot afford an unpacker for each
 * process. If there is no room, it is left where it is.
 */
void chunk_set_aside(struct chunk_place *place, const char *text);
/* Lets go of the file. Reading may go on. */
void chunk_reader_rest(struct chunk_reader *reader);
int timeline_changed(const struct text_timeline *timeline, struct error *err);

/* A place in a record's text. Once something was not as expected, it stays there. */
struct scanner {
	const char *at, *end;
	const char *expected; /* NULL while all is well */
	const char *text;
	uint64_t offset; /* of `text` in the file */
	const struct text_timeline *timeline;
	bool in_older;
};

struct scanner scanner_of(const struct record_reader *reader);
/* Passes over the word, if it is the whole first field. */
bool scan_kind(struct scanner *scan, const char *word);
bool scan_has_field(struct scanner *scan);
uint64_t scan_number(struct scanner *scan, uint64_t most, const char *what);
/* NONE for "-". */
uint32_t scan_id(struct scanner *scan, uint32_t most, const char *what);
/* Also passes over empty lines after it. */
void scan_line_end(struct scanner *scan);
void scan_expect(struct scanner *scan, const char *what);
/* 0, or -1 with the file, the line and what was expected. */
int scan_check(const struct scanner *scan, struct error *err);

static inline int64_t scan_time(struct scanner *scan)
{
	return (int64_t)scan_number(scan, TIME_LIMIT_NS, "a time in nanoseconds");
}

struct action_list {
	struct action *at;
	size_t count, capacity;
};

struct chunk_head {
	uint32_t thread, left_open;
	int64_t start_ns, end_ns;
	struct action_list actions;
	bool is_terse, is_flat;
};

/* Reads a chunk's first line and its actions, whose types go to `types`. */
void scan_chunk_head(struct scanner *scan, struct chunk_head *head, struct strtab *types);
/* Appends the actions that the rest of the line names. */
struct action_run scan_actions(struct scanner *scan, const struct chunk_head *head,
			       struct action_list *list);

int timeline_index(struct text_timeline *timeline, bool for_crowd, struct error *err);
struct event_source *timeline_events(struct timeline *timeline, const struct process *process,
				     struct read_options options, struct error *err);
