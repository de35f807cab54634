/* link.h: turns a process's own ids into those of a run's catalog. For run.c alone. */
#pragma once

#include "model/run.h"

struct linker *linker_new(struct catalog *catalog, struct resolver resolver);
void linker_free(struct linker *linker);

/* Sets node_of_path, renumbers every record, and drops those outside the selected threads or
 * region. */
void linker_link(struct linker *linker, struct process *process, const struct selection *selection);
