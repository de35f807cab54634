/* run_list.h: the runs of a collection, as a table. */
#pragma once

#include "analysis/table.h"

/* Initialises the table; release it in any case. Only the heads of the profiles are read. */
int run_list_table(const char *collection, struct table *table, struct error *err);
