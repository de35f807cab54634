/* regions.h: a process's region records, which restate its measured costs. */
#pragma once

#include "model/process.h"

/* Works their calls and times out anew, before the process is linked. Team sizes are kept. */
void process_sum_regions(struct process *process);
