/* selection.h: the options that the readers share. */
#pragma once

#include "analysis/view.h"
#include "render/render.h"

/* --rank, --thread, --from, --to, --region, --metric, --source and --fold-mpi. */
extern const struct cli_option selection_options[];
/* --filter, --exclude and --by. */
extern const struct cli_option filter_options[];
/* --sort, --top, --columns and --no-header. */
extern const struct cli_option table_options[];

/* What the first two groups were given. Call it once; the results last until exit. */
int selection_from_options(struct selection *selection, struct view_options *options,
			   struct error *err);
/* "rank", "thread", "host" or NULL. */
const char *selection_by(void);
/* What the third was given, for standard output. */
struct render_options render_from_options(const char *format);

/* A line that names the run, and the part of it that was selected. The caller frees it. */
char *selection_describe(const struct run *run);
/* Writes the table's notes to stderr, unless the format has included them. */
void print_notes(const struct table *table, const char *format);
