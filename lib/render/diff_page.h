/* diff_page.h: a comparison as one HTML page: its table, and a flame graph coloured by change. */
#pragma once

#include "analysis/diff/setup.h"
#include "analysis/view.h"

/*
 * Appends the page. The table is shown in its order, with its headings and notes; a column named
 * "verdict" is coloured. The graph compares the means of the sides' trials; without one, the page
 * says why.
 */
void diff_page_write(struct strbuf *out, const struct table *table, const struct pair *pair,
		     const struct view_options *viewing);
