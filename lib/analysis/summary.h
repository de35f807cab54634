/* summary.h: further figures for the summary, each part in a file of its own. */
#pragma once

#include "analysis/view.h"

/* Figures are means over repeats, and a name ends in its unit (_s, _pct, _bytes). */
struct summary_part {
	void (*add)(const struct run *run, struct table *table);
};
REGISTRY(summary_part);

/* Adds nothing if the value is empty. The name is borrowed. */
void summary_add(struct table *table, const char *name, struct cell value);
