/* setup.h: what differs between two sides before any time is compared. */
#pragma once

#include "analysis/diff/side.h"
#include "analysis/table.h"

/* Adds the base name of each binary that both sides have, in different builds. */
void sides_find_rebuilt(const struct side *a, const struct side *b, struct strtab *rebuilt);
/* Adds headings that name the sides, say what differs in their set-up, and compare wall times. */
void sides_describe(const struct side *a, const struct side *b, struct table *table);

/* Whether `stat` made it. */
bool side_is_baseline(const struct side *side);

/* The threads that did some of the work, over all ranks: an MPI's idle helpers do not count. */
size_t run_workers(const struct run *run);
