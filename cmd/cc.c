/* hpcprof cc: compiles with instrumentation. */
#include <errno.h>
#include <libgen.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/output.h"
#include "command.h"
#include "compile/instrument.h"
#include "launch/child.h"

static const char *select_path;
static bool system_headers, dry_run;

static const struct cli_option options[] = {
	CLI_FILE(0, "select", &select_path, "FILE",
		 "instrument only what a TAU selection file takes"),
	CLI_FLAG(0, "system-headers", &system_headers,
		 "instrument functions of system headers too"),
	CLI_FLAG('n', "dry-run", &dry_run, "print the command and do not run it"),
	CLI_END,
};

/* The folder beside our own bin. NULL if hpcprof.h is not there. */
static const char *include_option(struct arena *arena)
{
	char *program = xstrdup(environment_binary());
	const char *option = arena_format(arena, "-I%s/include", dirname(dirname(program)));

	free(program);
	return access(arena_format(arena, "%s/hpcprof.h", option + 2), R_OK) == 0 ? option : NULL;
}

static int print_command(const word_list *command, struct error *err)
{
	struct output out;

	if (output_open(&out, "-", err) < 0)
		return cli_fail(err);
	for (const char *const *word = command->at; *word; word++) {
		escape_shell(&out.text, *word);
		strbuf_char(&out.text, word[1] ? ' ' : '\n');
	}
	return output_commit(&out, err) < 0 ? cli_fail(err) : EXIT_SUCCESS;
}

static int run_command(const word_list *command)
{
	execvp(command->at[0], (char *const *)command->at);
	return child_cannot_start(command->at[0], errno);
}

static int cc(const struct cli_args *args)
{
	struct select select = {0};
	struct arena arena = {0};
	struct instrument_options asked = {select_path ? &select : NULL, system_headers,
					   include_option(&arena)};
	word_list command = {0};
	struct error err;
	int status = -1;

	if (!args->count)
		error_set(&err, "name a compiler, as in 'hpcprof cc gcc -O2 app.c -o app'");
	else if (!select_path || select_load(&select, select_path, &err) == 0)
		status = instrument_command(args->operand, &asked, &command, &arena, &err);
	vec_each(note, &select.notes)
		say("%s", *note);
	if (status < 0)
		status = cli_fail(&err);
	else
		status = dry_run ? print_command(&command, &err) : run_command(&command);
	vec_release(&command);
	select_release(&select);
	arena_release(&arena);
	return status;
}

REGISTER(command, cc) = {
	.name = "cc",
	.operands = "COMPILER [ARG...]",
	.summary = "compile with instrumentation, for exact calls and times",
	.description =
		"Runs gcc, g++, gfortran, clang or an MPI wrapper with -g and a hook in each "
		"function. 'hpcprof run' then counts and times every call. The program needs no "
		"library, and runs without hpcprof as before. A command that only links is passed "
		"on unchanged, so this can stand for the compiler in any build.\n\n"
		"A selection file is built into the program: runs obey it without being told.",
	.options = options,
	.examples =
		(const struct example[]){
			{"hpcprof cc mpicc -O2 app.c -o app", "Build one file."},
			{"make CC='hpcprof cc gcc' FC='hpcprof cc gfortran'", "Build a project."},
			{"hpcprof cc --select quiet.tau g++ -O2 -c solver.cpp",
			 "Leave out what 'report --suggest-select' found too small."},
			{0}},
	.wraps = true,
	.run = cc,
};
