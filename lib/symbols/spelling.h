/* spelling.h: from the linker's name for a function to its author's. */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"

/* The length of a symbol without its version and what the compiler added, such as .isra.0. */
size_t symbol_stem_length(const char *symbol);

/* Whether it is clang's name for an OpenMP body, which says nothing of the function around it. */
bool symbol_is_orphan_body(const char *symbol);

/* Appends the name. `maybe_fortran` lets a plain `name_` lose its underscore. */
void spell_symbol(struct strbuf *out, const char *symbol, bool maybe_fortran);
