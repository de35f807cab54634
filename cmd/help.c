/* hpcprof help, and --help. */
#include "help.h"

#include "analysis/view.h"
#include "base/escape.h"

enum { WIDTH = 80, HELP_COLUMN = 26 };

/* Prints text from column `at`, wrapped to start at column `indent`. */
static void print_wrapped(FILE *stream, const char *text, size_t at, size_t indent)
{
	if (at && at + 2 > indent) {
		fputc('\n', stream);
		at = 0;
	}
	while (*text) {
		size_t length = strcspn(text, " \n");

		if (at > indent && at + 1 + length > WIDTH) {
			fputc('\n', stream);
			at = 0;
		}
		size_t gap = at > indent ? 1 : indent - at;

		fprintf(stream, "%*s%.*s", (int)gap, "", (int)length, text);
		at += gap + length;
		for (text += length; *text == ' ' || *text == '\n'; text++) {
			if (*text == '\n') {
				fputc('\n', stream);
				at = 0;
			}
		}
	}
	fputc('\n', stream);
}

static void print_entry(FILE *stream, const char *term, const char *text, size_t indent)
{
	print_wrapped(stream, text, (size_t)fprintf(stream, "  %s", term), indent);
}

const struct command *help_command_at(size_t index)
{
	static const char *const first[] = {"run",  "report", "record", "export",
					    "stat", "diff",   "merge"};

	if (index < COUNT_OF(first))
		return command_find(first[index]);
	index -= COUNT_OF(first);
	registry_each(command, command) {
		bool listed = !command->summary;

		for (size_t i = 0; i < COUNT_OF(first); i++)
			listed |= !strcmp(first[i], command->name);
		if (!listed && !index--)
			return command;
	}
	return NULL;
}

void help_overview(FILE *stream)
{
	const struct command *command;

	fputs("usage: hpcprof COMMAND [OPTIONS] ...\n\n"
	      "A profiler for MPI, OpenMP and task-based programs. To begin:\n\n"
	      "  hpcprof run mpirun -np 4 ./app\n"
	      "  hpcprof report\n\nCommands:\n",
	      stream);
	for (size_t i = 0; (command = help_command_at(i)); i++)
		print_entry(stream, command->name, command->summary, 12);
	fputs("\nMore: hpcprof help COMMAND, help views, help VIEW, help environment, --version\n",
	      stream);
}

void help_option_usage(const struct cli_option *option, struct strbuf *out)
{
	if (option->letter)
		strbuf_format(out, "-%c, ", option->letter);
	strbuf_format(out, "--%s", option->name);
	if (option->metavar)
		strbuf_format(out, " %s", option->metavar);
}

void help_option_text(const struct cli_option *option, struct strbuf *out)
{
	strbuf_add(out, option->help);
	for (size_t i = 0; option->choice && option->choice(i); i++)
		strbuf_format(out, "%s%s", i ? ", " : "; one of: ", option->choice(i));
}

int help_command(const struct command *command)
{
	const struct cli_option *option;
	struct strbuf usage = {0}, text = {0};

	printf("usage: hpcprof %s %s%s\n\n", command->name,
	       cli_option_at(command->options, 0) ? "[OPTIONS] " : "",
	       command->operands ? command->operands : "");
	print_wrapped(stdout,
		      command->description ? command->description : "For hpcprof's own use.", 0, 0);
	for (size_t i = 0; (option = cli_option_at(command->options, i)); i++) {
		usage.length = text.length = 0;
		strbuf_add(&usage, option->letter ? "" : "    ");
		help_option_usage(option, &usage);
		help_option_text(option, &text);
		fputs(i ? "" : "\nOptions:\n", stdout);
		print_entry(stdout, strbuf_text(&usage), strbuf_text(&text), HELP_COLUMN);
	}
	for (const struct example *example = command->examples; example && example->command;
	     example++) {
		printf("%s  %s\n", example == command->examples ? "\nExamples:\n" : "",
		       example->command);
		print_wrapped(stdout, example->purpose, 0, 6);
	}
	strbuf_release(&usage);
	strbuf_release(&text);
	return EXIT_SUCCESS;
}

static void help_view(const struct view *view)
{
	printf("hpcprof report --view %s\n\n", view->name);
	print_wrapped(stdout, view->summary, 0, 2);
	puts("\nColumns:");
	for (const struct column *column = view->columns; column->name; column++)
		print_entry(stdout, column->name, column->help ? column->help : "", 20);
}

static int unknown_topic(const char *topic)
{
	struct suggestion suggestion = {topic};

	for (size_t i = 0; help_command_at(i); i++)
		suggestion_offer(&suggestion, help_command_at(i)->name);
	suggestion_offer(&suggestion, "views");
	suggestion_offer(&suggestion, "environment");
	registry_each(view, view)
		suggestion_offer(&suggestion, view->name);
	if (suggestion.best)
		say("there is no help on '%s'; did you mean '%s'?", topic, suggestion.best);
	else
		say("there is no help on '%s'; name a command, a view, 'views' or 'environment'",
		    topic);
	return EXIT_READER_FAILED;
}

static int help(const struct cli_args *args)
{
	const char *topic = args->operand[0];

	if (!topic) {
		help_overview(stdout);
	} else if (command_find(topic)) {
		return help_command(command_find(topic));
	} else if (!strcmp(topic, "environment")) {
		registry_each(variable, variable)
			print_entry(stdout, variable->name, variable->help, HELP_COLUMN);
	} else if (!strcmp(topic, "views")) {
		for (size_t i = 0; view_choice(i); i++)
			print_entry(stdout, view_choice(i), view_find(view_choice(i))->summary, 18);
	} else if (view_find(topic)) {
		help_view(view_find(topic));
	} else {
		return unknown_topic(topic);
	}
	return EXIT_SUCCESS;
}

REGISTER(command, help) = {
	.name = "help",
	.operands = "[COMMAND | VIEW | views | environment]",
	.summary = "explain a command, a view or the environment variables",
	.description = "Explains a command and its options, a view and its columns, or the "
		       "environment variables that hpcprof reads.",
	.examples = (const struct example[]){{"hpcprof help run", "The options of run."},
					     {"hpcprof help views", "Every view of report."},
					     {"hpcprof help flat", "The columns of the flat view."},
					     {0}},
	.run = help,
};
