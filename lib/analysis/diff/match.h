/* match.h: tells which rows of the trials' tables are the same thing, across rebuilds too. */
#pragma once

#include "analysis/table.h"
#include "base/hash.h"
#include "base/strbuf.h"

struct matched_row {
	const struct cell *cells; /* in the last table that has it */
	const char *name; /* its first key, without what a rebuild changes */
	uint32_t parent; /* in a tree; it precedes its children */
	bool in_side[2];
};

struct matching {
	VEC(struct matched_row) rows;
	double *values; /* for each row, its main column in each table; 0 where it is absent */
	struct strtab strings;
};

/*
 * The first `a_count` tables are side A's. `rebuilt` names the binaries that differ; lines may have
 * shifted only if `lines_may_shift`. The result borrows from the tables.
 */
void match_rows(struct matching *matching, const struct table *tables, size_t count, size_t a_count,
		const struct strtab *rebuilt, bool lines_may_shift);
void matching_release(struct matching *matching);

/* Takes off a function's name what a rebuild changes: compilers' suffixes, and addresses. */
void match_plain_name(struct strbuf *name, const struct strtab *rebuilt);

/* Before matching: if the sides' communicators differ, renames "split-3fa2" to "split-...". */
void match_pool_communicators(struct table *tables, size_t count, size_t a_count);
