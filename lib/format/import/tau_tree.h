/*
 * tau_tree.h: TAU's rows as call paths. Its flat rows and its call paths restate each other; here
 * each unit of cost stands once, on the longest path that is known for it.
 */
#pragma once

#include "format/import/tau_file.h"

/* Adds the file's timers and samples to the thread, and with `clock` its MPI calls and wall time.
 */
void tau_add_costs(const struct tau_file *tau, struct process *process, uint32_t thread,
		   bool clock);
