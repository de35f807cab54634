/*
 * kept.h: the tables that `merge --summarize` keeps, in place of the ranks' records that they came
 * from. formats/merged.md specifies the lines.
 */
#pragma once

#include "analysis/view.h"

/* Appends the table of each view whose rows are statistics over the ranks. */
void kept_tables_write(const struct run *run, struct strbuf *out);
/* Fills a table that has the view's columns. Fails if the summary lacks the view. */
int kept_table_read(const struct run *run, const struct view *view, struct table *table,
		    struct error *err);
