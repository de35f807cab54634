/* symtab.h: a binary's functions as its symbol table, its unwind table and its stubs tell them. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/extents.h"
#include "symbols/libdw.h"

struct symbol {
	const char *name; /* in the file's memory */
	bool is_local, is_sized;
};

struct symtab {
	VEC(struct symbol) symbols;
	struct extents extents; /* one for each start; the values index the symbols */
	bool has_fortran;

	const struct elf_file *binary;
	Dwarf_CFI *unwind_rules;
	const int32_t (*unwind_index)[2]; /* each function's start, and where its rules are */
	size_t unwind_count;
	uint64_t unwind_base;
};

/* Both files are borrowed; `debug` may be closed. */
void symtab_init(struct symtab *symtab, const struct elf_file *binary,
		 const struct elf_file *debug);
void symtab_release(struct symtab *symtab);

/* The symbol that holds the address, or NULL. Sets *start in any case: at worst, to the address. */
const char *symtab_find(const struct symtab *symtab, uint64_t address, uint64_t *start);

/* If the address is in a stub of the procedure linkage table, the symbol that it leads to. */
const char *symtab_stub_target(const struct symtab *symtab, uint64_t address);
