/* command.h: a subcommand. Its row drives dispatch, --help, the manual and the completions. */
#pragma once

#include "base/options.h"
#include "base/registry.h"

enum { EXIT_READER_FAILED = 2, EXIT_WRAPPER_FAILED = 125 };

struct example {
	const char *command, *purpose;
};

struct command {
	const char *name;
	const char *operands; /* as the usage line shows them */
	const char *summary; /* one line, lower case; NULL hides an internal command */
	const char *description; /* paragraphs split by a blank line, not wrapped */
	const struct cli_option *options;
	const struct example *examples; /* ends with an empty one */
	/* It starts another program: options stop at the first operand, and failures exit 125. */
	bool wraps;
	bool reads_default_options; /* from HPCPROF_OPTIONS */
	/* Returns the exit status. */
	int (*run)(const struct cli_args *args);
};
REGISTRY(command);

/* NULL if there is none. */
const struct command *command_find(const char *name);
/* Says what the words, which start with no command, may have meant. Returns the exit status. */
int command_unknown(char *const *words);

/* Prints the error, and returns the failure status of the command that is running. */
int cli_fail(const struct error *err);

/* A variable that users may set, for `help environment`. Register it where it is read. */
struct variable {
	const char *name, *help;
};
REGISTRY(variable);
