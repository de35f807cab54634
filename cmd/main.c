/* Finds the command, parses its options and runs it. */
#include <stdio.h>
#include <wordexp.h>

#include "base/escape.h"
#include "command.h"
#include "help.h"

static int failure_status = EXIT_READER_FAILED;

REGISTER(variable, options) = {"HPCPROF_OPTIONS",
			       "Default options for run, record and stat, split into words as a "
			       "shell would. Each command takes those that it knows, and the "
			       "command line overrides them."};

int cli_fail(const struct error *err)
{
	say("%s", err->message);
	return failure_status;
}

const struct command *command_find(const char *name)
{
	registry_each(command, command)
		if (!strcmp(command->name, name))
			return command;
	return NULL;
}

/* Options keep pointers into the words, so those are never freed. */
static int parse_default_options(const struct command *running, struct error *err)
{
	static wordexp_t words;
	const char *text = getenv("HPCPROF_OPTIONS");
	VEC(struct cli_option) all = {0};
	struct cli_args args = {0};

	if (!text)
		return 0;
	if (wordexp(text, &words, WRDE_NOCMD) != 0)
		return error_set(err,
				 "HPCPROF_OPTIONS: cannot split '%s' into words; check its quotes",
				 text);
	/* The variable serves all the wrappers, so an option of any of them is accepted. */
	*vec_add(&all) = (struct cli_option)CLI_GROUP(running->options);
	registry_each(command, command)
		if (command->reads_default_options)
			*vec_add(&all) = (struct cli_option)CLI_GROUP(command->options);
	vec_add(&all)->type = CLI_TYPE_END;
	int status = cli_parse(all.at, CLI_MIXED, words.we_wordv, &args, err);

	if (status == 0 && args.count)
		status = error_set(err, "'%s' is not an option", args.operand[0]);
	free(args.operand);
	vec_release(&all);
	return status < 0 ? error_prefix(err, "HPCPROF_OPTIONS") : 0;
}

static int run_command(const struct command *command, char **words)
{
	struct cli_args args = {0};
	struct error err;
	int status;

	if (command->wraps)
		failure_status = out_of_memory_status = EXIT_WRAPPER_FAILED;
	if ((command->reads_default_options && parse_default_options(command, &err) < 0) ||
	    cli_parse(command->options, command->wraps ? CLI_STOP_AT_OPERAND : CLI_MIXED, words,
		      &args, &err) < 0)
		status = cli_fail(&err);
	else
		status = args.help ? help_command(command) : command->run(&args);
	free(args.operand);
	return status;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		help_overview(stderr);
		return EXIT_READER_FAILED;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V") ||
	    !strcmp(argv[1], "version") || (argc == 2 && !strcmp(argv[1], "-v"))) {
		puts("hpcprof " HPCPROF_RELEASE);
		return EXIT_SUCCESS;
	}
	bool asks_help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
	const struct command *command = command_find(asks_help ? "help" : argv[1]);

	return command ? run_command(command, argv + 2) : command_unknown(argv + 1);
}
