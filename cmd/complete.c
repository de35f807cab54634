/*
 * hpcprof complete WORD...: serves the shells' completions from the command tables.
 *
 * The words follow "hpcprof", the last being the one under the cursor. Prints candidates as
 * WORD<tab>HELP, and then ":files", ":none", or ":command N" when another program's command line
 * starts at word N, counting from 1.
 */
#include <stdio.h>

#include "analysis/view.h"
#include "base/escape.h"
#include "format/input.h"
#include "format/runs.h"
#include "help.h"

static void offer(const char *typed, const char *lead, const char *word, const char *help)
{
	struct strbuf line = {0};

	strbuf_add(&line, lead);
	escape_terminal(&line, word);
	if (has_prefix(strbuf_text(&line), typed)) {
		strbuf_char(&line, '\t');
		escape_terminal(&line, help ? help : "");
		puts(strbuf_text(&line));
	}
	strbuf_release(&line);
}

static void offer_commands(const char *typed)
{
	const struct command *command;

	for (size_t i = 0; (command = help_command_at(i)); i++)
		offer(typed, "", command->name, command->summary);
}

static void offer_runs(const char *typed)
{
	struct run_list runs = {0};
	struct error ignored;

	runs_list(DEFAULT_COLLECTION, &runs, &ignored);
	vec_each(run, &runs) {
		if (*run->label && runs_find(&runs, run->label) == run)
			offer(typed, "", run->label, run->command);
		offer(typed, "", run->folder, run->command);
	}
	runs_release(&runs);
}

/* `lead` is "--name=" or "". */
static const char *offer_values(const struct cli_option *option, const char *lead,
				const char *typed)
{
	for (size_t i = 0; option->choice && option->choice(i); i++) {
		const struct view *view =
			option->choice == view_choice ? view_find(option->choice(i)) : NULL;

		offer(typed, lead, option->choice(i), view ? view->summary : NULL);
	}
	return !strcmp(option->metavar, "FILE") || !strcmp(option->metavar, "DIR") ? "files"
										   : "none";
}

/* The option that takes a value, if the word starts with one. */
static const struct cli_option *valued_option(const struct command *command, const char *word)
{
	const struct cli_option *option = NULL;

	if (has_prefix(word, "--"))
		option = cli_find_option(command->options, 0, word + 2, strcspn(word + 2, "="));
	else if (word[0] == '-' && word[1] && !word[2])
		option = cli_find_option(command->options, word[1], NULL, 0);
	return option && option->type != CLI_TYPE_FLAG ? option : NULL;
}

static const char *offer_word(const struct command *command, const char *typed)
{
	const struct cli_option *option = valued_option(command, typed);

	if (option && strchr(typed, '=')) {
		char *lead = xformat("--%s=", option->name);

		offer_values(option, lead, typed);
		free(lead);
	} else if (typed[0] == '-') {
		for (size_t i = 0; (option = cli_option_at(command->options, i)); i++)
			offer(typed, "--", option->name, option->help);
		offer(typed, "--", "help", "explain this command");
	} else if (!strcmp(command->name, "help")) {
		offer_commands(typed);
		offer(typed, "", "environment", "the variables that hpcprof reads");
		offer(typed, "", "views", "every view of report");
		registry_each(view, view)
			offer(typed, "", view->name, view->summary);
	} else {
		if (strcmp(command->name, "clean") != 0)
			offer_runs(typed);
		return "files";
	}
	return "none";
}

static int complete(const struct cli_args *args)
{
	size_t last = args->count ? args->count - 1 : 0, at = 1;
	const struct command *command = last ? command_find(args->operand[0]) : NULL;
	const char *typed = args->count ? args->operand[last] : "", *rest = "none";
	const struct cli_option *option = NULL;

	for (; command && at <= last; at++) {
		const char *word = args->operand[at];

		if (!option && command->wraps &&
		    (word[0] != '-' || (at < last && !strcmp(word, "--")))) {
			printf(":command %zu\n", at + 1 + (word[0] == '-'));
			return EXIT_SUCCESS;
		}
		if (at < last)
			option = option || strchr(word, '=') ? NULL : valued_option(command, word);
	}
	if (!last)
		offer_commands(typed);
	else if (command)
		rest = option ? offer_values(option, "", typed) : offer_word(command, typed);
	printf(":%s\n", rest);
	return EXIT_SUCCESS;
}

REGISTER(command, complete) = {.name = "complete", .run = complete};
