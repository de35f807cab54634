/* hpcprof manual [COMMAND]: writes a manual page from the command tables, or lists the pages. */
#include <stdio.h>

#include "analysis/view.h"
#include "help.h"

static void print_roff(const char *text)
{
	fputs("\\&", stdout);
	for (; *text; text++) {
		if (*text == '\n')
			fputs(text[1] == '\n' ? "\n.PP" : "\n\\&", stdout);
		else if (*text == '\\')
			fputs("\\e", stdout);
		else if (*text == '-')
			fputs("\\-", stdout);
		else if (*text == '\'')
			fputs("\\(aq", stdout);
		else
			putchar(*text);
	}
	putchar('\n');
}

static void print_entry(const char *term, const char *text)
{
	fputs(".TP\n\\fB", stdout);
	print_roff(term);
	fputs("\\fR", stdout);
	print_roff(text);
}

static void print_title(const char *command, const char *summary)
{
	printf(".TH hpcprof%s%s 1 \"\" \"hpcprof %s\" \"hpcprof manual\"\n.nh\n.ad l\n"
	       ".SH NAME\nhpcprof%s%s \\- ",
	       *command ? "-" : "", command, HPCPROF_RELEASE, *command ? "-" : "", command);
	print_roff(summary);
}

static void print_views(void)
{
	puts(".SH VIEWS");
	for (size_t i = 0; view_choice(i); i++) {
		const struct view *view = view_find(view_choice(i));

		printf(".SS %s\n", view->name);
		print_roff(view->summary);
		for (const struct column *column = view->columns; column->name; column++)
			print_entry(column->name, column->help ? column->help : "");
	}
}

static void print_command(const struct command *command)
{
	const struct cli_option *option;
	struct strbuf usage = {0}, text = {0};

	print_title(command->name, command->summary);
	printf(".SH SYNOPSIS\n.B hpcprof %s\n%s", command->name,
	       command->options ? "[OPTIONS]\n" : "");
	print_roff(command->operands ? command->operands : "");
	puts(".SH DESCRIPTION");
	print_roff(command->description);
	for (size_t i = 0; (option = cli_option_at(command->options, i)); i++) {
		usage.length = text.length = 0;
		help_option_usage(option, &usage);
		help_option_text(option, &text);
		fputs(i ? "" : ".SH OPTIONS\n", stdout);
		print_entry(strbuf_text(&usage), strbuf_text(&text));
	}
	if (!strcmp(command->name, "report"))
		print_views();
	puts(".SH EXAMPLES");
	for (const struct example *example = command->examples; example->command; example++)
		print_entry(example->command, example->purpose);
	puts(".SH SEE ALSO\n.BR hpcprof (1)");
	strbuf_release(&usage);
	strbuf_release(&text);
}

static void print_overview(void)
{
	const struct command *command;

	print_title("", "profile MPI, OpenMP and task-based programs");
	puts(".SH SYNOPSIS\n.B hpcprof\nCOMMAND [OPTIONS] ...\n.SH DESCRIPTION");
	print_roff(
		"Put 'hpcprof run' in front of the command line that you already use, and read the "
		"result with 'hpcprof report'. The program needs no rebuild. Runs are folders of "
		"text files in hpcprof.data, and they survive a crash or a kill.\n\n"
		"The guides are in share/doc/hpcprof of the installation; start with tutorial.md.");
	puts(".SH COMMANDS");
	for (size_t i = 0; (command = help_command_at(i)); i++) {
		printf(".TP\n.BR hpcprof\\-%s (1)\n", command->name);
		print_roff(command->summary);
	}
	puts(".SH ENVIRONMENT");
	registry_each(variable, variable)
		print_entry(variable->name, variable->help);
	puts(".SH EXIT STATUS");
	print_roff("run, record and stat end as the program did. Their own failures exit 125; 126 "
		   "means that the program cannot be executed, and 127 that it was not found. The "
		   "other commands exit 0, or 2 on an error; diff also exits 1 if B is slower than "
		   "the gate, and 3 if the data cannot tell.");
	puts(".SH SEE ALSO\n.BR hpcprof\\-profile (5)");
}

static int manual(const struct cli_args *args)
{
	const struct command *command;

	if (!args->count) {
		for (size_t i = 0; (command = help_command_at(i)); i++)
			puts(command->name);
	} else if (!strcmp(args->operand[0], "hpcprof")) {
		print_overview();
	} else if ((command = command_find(args->operand[0])) && command->summary) {
		print_command(command);
	} else {
		return command_unknown(args->operand);
	}
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_READER_FAILED;
}

REGISTER(command, manual) = {.name = "manual", .run = manual};
