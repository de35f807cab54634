/*
 * exclusion.h: decides which instrumented functions are left out: by --select, by a selection that
 * `hpcprof cc` built into their binary, and those of system headers.
 */
#pragma once

#include "collect/target.h"

/* If not, its functions called the hooks only as copies that were inlined from its headers. */
bool exclusion_is_instrumented(struct target *target, uint32_t module);

/* The address is an ELF address in that module of the target's process. */
bool exclusion_applies(struct target *target, uint32_t module, uint64_t address);

/* Warns of patterns that match nothing in these modules, and of sections that were skipped. */
void exclusion_warn(struct target *target, const uint32_t *modules, size_t count);
