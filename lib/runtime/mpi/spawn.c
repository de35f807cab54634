#include "runtime/mpi/spawn.h"

#include <unistd.h>

#include "runtime/layout/place.h"

enum { WORDS_ADDED = 4 };

/* A command that the launcher would search for, or not find, is left to it. */
static void wrap_command(char **command, char ***arguments)
{
	char *binary = environment_find(environ, SPAWN_VARIABLE);
	char *plan = environment_find(environ, PLAN_VARIABLE), **words;
	size_t count = 0;

	if (!binary || !plan || !*command || !strchr(*command, '/') || access(*command, X_OK) < 0)
		return;
	while (*arguments && (*arguments)[count])
		count++;
	if (!(words = new_block((WORDS_ADDED + count + 1) * sizeof(*words))))
		return;
	memcpy(words, (char *[WORDS_ADDED]){"rank", plan, "-", *command},
	       WORDS_ADDED * sizeof(*words));
	for (size_t i = 0; i < count; i++)
		words[WORDS_ADDED + i] = (*arguments)[i];
	*command = binary;
	*arguments = words;
}

static void wrap_one(struct call *call)
{
	char *command = (char *)call->arg.a, **arguments = (char **)call->arg.b;

	wrap_command(&command, &arguments);
	call->arg.a = (word)command;
	call->arg.b = (word)arguments;
}

static void wrap_several(struct call *call)
{
	size_t count = count_of(call->function, call->arg.a);
	char **commands = count ? new_block(count * sizeof(*commands)) : NULL;
	char ***arguments = count ? new_block(count * sizeof(*arguments)) : NULL;
	static char *none[1];

	if (!commands || !arguments || !call->arg.b)
		return;
	for (size_t i = 0; i < count; i++) {
		commands[i] = ((char **)call->arg.b)[i];
		arguments[i] = call->arg.c ? ((char ***)call->arg.c)[i] : none;
		wrap_command(&commands[i], &arguments[i]);
	}
	call->arg.b = (word)commands;
	call->arg.c = (word)arguments;
}

void spawn_through_wrapper(struct call *call)
{
	KEEP_ERRNO;
	bool is_one = call->function->id == MPI_ID_Comm_spawn;
	int rank;

	if ((!is_one && call->function->id != MPI_ID_Comm_spawn_multiple) ||
	    !call->operation.comm || environment_find(environ, PLACE_VARIABLE))
		return;
	/* The commands mean something at the root alone. */
	if (mpi.Comm_rank(call->arg.comm, &rank) ||
	    rank != (int)(is_one ? call->arg.d : call->arg.e))
		return;
	if (is_one)
		wrap_one(call);
	else
		wrap_several(call);
}
