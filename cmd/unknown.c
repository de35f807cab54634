/* Guesses what was meant by words that start with no command. */
#include <unistd.h>

#include "base/escape.h"
#include "command.h"
#include "format/input.h"

static bool is_program(const char *name)
{
	char *folders = xstrdup(getenv("PATH") ? getenv("PATH") : ""), *rest = folders;
	bool found = strchr(name, '/') && access(name, X_OK) == 0;

	for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
		char *path = xformat("%s/%s", folder, name);

		found = access(path, X_OK) == 0;
		free(path);
	}
	free(folders);
	return found;
}

/* The command that the user left out before these words, if they show which. */
static const char *forgotten_command(const char *word)
{
	const struct cli_option *option;

	if (word[0] != '-') {
		if (strstr(word, DEFAULT_COLLECTION))
			return "report";
		if (access(word, R_OK) == 0 && !is_program(word))
			return "report";
		return strchr(word, '/') || is_program(word) ? "run" : NULL;
	}
	for (const char *const *name = (const char *const[]){"run", "report", NULL}; *name;
	     name++) {
		const struct command *command = command_find(*name);

		for (size_t i = 0; command && (option = cli_option_at(command->options, i)); i++)
			if (word[1] == '-' ? has_prefix(word + 2, option->name)
					   : word[1] && word[1] == option->letter)
				return *name;
	}
	return NULL;
}

int command_unknown(char *const *words)
{
	struct suggestion suggestion = {words[0]};
	const char *forgotten = forgotten_command(words[0]);
	struct strbuf line = {0};

	registry_each(command, command)
		if (command->summary)
			suggestion_offer(&suggestion, command->name);
	if (forgotten && (!suggestion.best || suggestion.distance > 1 || strchr(words[0], '/'))) {
		for (char *const *word = words; *word; word++) {
			strbuf_char(&line, ' ');
			escape_shell(&line, *word);
		}
		say("'%s' is not a command; did you mean 'hpcprof %s%s'?", words[0], forgotten,
		    strbuf_text(&line));
	} else if (suggestion.best) {
		say("'%s' is not a command; did you mean '%s'?", words[0], suggestion.best);
	} else {
		say("'%s' is not a command; 'hpcprof help' lists them", words[0]);
	}
	strbuf_release(&line);
	return EXIT_READER_FAILED;
}
