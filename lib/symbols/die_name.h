/* die_name.h: a function's full name from its entry in the debug information. */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"
#include "symbols/libdw.h"

/* Deeper nesting than this, of scopes or of types, is taken for damage. */
enum { DIE_DEPTH_LIMIT = 200 };

bool is_fortran(int language);
bool is_cxx(int language);

/* These look through to the declaration. NULL and 0 if the attribute is absent. */
const char *die_string(Dwarf_Die *die, unsigned attribute);
uint64_t die_number(Dwarf_Die *die, unsigned attribute);
/* The linker's name, which compilers record only where it differs and is visible. */
const char *die_symbol(Dwarf_Die *die);

/* The function that this entry is nested in, if any. */
bool die_enclosing_function(Dwarf_Die *die, Dwarf_Die *function);

/* Appends the name with its scopes, and in C++ its parameters' types as a demangler spells them. */
void die_spell_function(struct strbuf *out, Dwarf_Die *function, int language);
