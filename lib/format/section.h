/*
 * section.h: hpcprof's files laid end to end, as in a merged file. Each begins at a line that
 * starts with "hpcprof ", which no record does.
 */
#pragma once

#include "base/lines.h"
#include "base/strbuf.h"

enum section {
	SECTION_NONE, /* the file ends, perhaps within a banner */
	SECTION_FOREIGN, /* no banner */
	SECTION_MERGED,
	SECTION_NAMES,
	SECTION_PROFILE,
	SECTION_TIMELINE,
	SECTION_END, /* the closing line of a merged file */
	SECTION_OTHER,
};

enum { SECTION_LIMIT_BYTES = 1 << 30 };

/* Passes over blank lines, and tells what begins at lines->next. -1 on an error. */
int section_peek(struct lines *lines, struct error *err);
/* Goes to the next banner, or the end. Appends what it passes to `text`, unless that is NULL. */
int section_pass(struct lines *lines, struct strbuf *text, struct error *err);
