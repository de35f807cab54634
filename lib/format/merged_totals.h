/* merged_totals.h: what merged.c and merged_totals.c share. */
#pragma once

#include "format/merged.h"

void merged_write_totals(const struct run *run, const char *tables, struct strbuf *out);
/* Splits the head's next record at its first tab. A cut is an error. */
int merged_next_line(struct lines *lines, char **kind, char **fields, struct error *err);
