/* arguments.h: what a compiler's command line asks for, and which compiler it is. */
#pragma once

#include "base/memory.h"
#include "base/strbuf.h"

typedef VEC(const char *) word_list;

enum word_role {
	WORD_COMPILER, /* or a launcher before it, such as ccache */
	WORD_SOURCE,
	WORD_OUTPUT, /* names or chooses what is written */
	WORD_OTHER,
};

struct compilation {
	char *const *words;
	size_t count, compiler_words;
	enum word_role *roles;
	size_t sources;
	bool has_hidden_sources; /* on standard input or in a response file */
	bool only_preprocesses;
	bool has_cxx, has_lto;
};

/* words ends with NULL, and is borrowed. */
void compilation_init(struct compilation *compilation, char *const *words);
void compilation_release(struct compilation *compilation);

enum compiler_family { COMPILER_GCC, COMPILER_CLANG, COMPILER_OTHER };

/* Asks the compiler, which may stand behind an MPI wrapper. */
enum compiler_family compilation_family(const struct compilation *compilation);

/* Runs a command for its standard output, hiding its errors. Returns whether it succeeded. */
bool capture_output(word_list *command, struct strbuf *output);
