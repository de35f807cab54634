/* instrument.h: turns a compiler's command line into one that instruments functions. */
#pragma once

#include "compile/arguments.h"
#include "format/select.h"

struct instrument_options {
	struct select *select; /* NULL if there is none */
	bool system_headers;
	const char *include_option; /* that finds hpcprof.h, or NULL */
};

/* `command` ends with NULL, and borrows from `words`, the options and the arena. */
int instrument_command(char *const *words, const struct instrument_options *options,
		       word_list *command, struct arena *arena, struct error *err);

/*
 * Appends the rejected functions of the sources, split by commas, as far as GCC can be told of
 * them: it also leaves out every function whose name contains one that it is given.
 */
void gcc_rejected_functions(const struct compilation *compilation,
			    const struct instrument_options *options, struct strbuf *list);
