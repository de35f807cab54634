/*
 * debug_info.h: the functions, inlined calls and lines at an address, from DWARF.
 *
 * A compilation unit is read only when an address falls in it.
 */
#pragma once

#include "base/hash.h"
#include "symbols/elf_file.h"
#include "symbols/libdw.h"

struct debug_info;

/* A function at an address, and the line in it. `file` is interned; "" if unknown. */
struct scope {
	Dwarf_Die die;
	const char *file;
	uint32_t line;
};

struct location {
	/* The real function, then those inlined in it. Empty if only the line is known. */
	VEC(struct scope) scopes;
	const char *file; /* of the innermost */
	uint32_t line;
	int language;
	bool unoptimised;
};

/* NULL if the file has none that can be trusted. The file and the strings are borrowed. */
struct debug_info *debug_info_new(const struct elf_file *file, struct strtab *strings);
void debug_info_free(struct debug_info *info);

/* libdw keeps all that it has read. Once that is much, this forgets it and returns true. */
bool debug_info_trim(struct debug_info *info);

/* NULL if no unit holds the address. Valid until the next call. */
const struct location *debug_info_locate(struct debug_info *info, uint64_t address);

/* Where a function of the last location is defined. */
struct scope debug_info_definition(struct debug_info *info, Dwarf_Die *function);

/* If a function of the last location is the body of an OpenMP construct, the one it is from. */
bool debug_info_openmp_parent(struct debug_info *info, Dwarf_Die *body, Dwarf_Die *parent);
