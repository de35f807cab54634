/* diff_page.h: a comparison as one HTML page: its table, and a flame graph coloured by change. */
#pragma once

#include "analysis/view.h"

/*
 * Appends the page. The table is shown in its order, with its headings and notes; a column named
 * "verdict" is coloured. The graph compares the mean of a's repeats with the mean of b's, and is
 * left out if either has no call paths. `source` is --source or NULL.
 */
int diff_page_write(struct strbuf *out, const struct table *table, const struct run *a,
		    const struct run *b, const char *source, struct error *err);
