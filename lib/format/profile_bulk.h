/* profile_bulk.h: a short cut through the frames, paths and costs that are most of any profile. */
#pragma once

#include "base/lines.h"
#include "model/process.h"

/*
 * Reads such records for as long as they are buffered and just as hpcprof writes them, and returns
 * how many. Any other line, right or wrong, is left to record_read().
 */
size_t profile_read_bulk(struct lines *lines, struct process *process);
