/* help.h: the help texts, made from the command and option tables. */
#pragma once

#include <stdio.h>

#include "base/strbuf.h"
#include "command.h"

void help_overview(FILE *stream);
/* Returns the exit status. */
int help_command(const struct command *command);

/* The visible commands in the order that a newcomer needs them; NULL past the last. */
const struct command *help_command_at(size_t index);
/* Appends "-o, --output DIR". */
void help_option_usage(const struct cli_option *option, struct strbuf *out);
/* Appends the option's help, with its choices. */
void help_option_text(const struct cli_option *option, struct strbuf *out);
