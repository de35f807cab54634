/*
 * libhpcprof-launch.so: puts a wrapper around each rank, wherever a launcher forwards the
 * environment. A process that finds itself in a new place of a job becomes `hpcprof rank`, which
 * starts it again as its child. The launcher then waits for that wrapper as it would for the rank.
 *
 * It is linked to run before every other constructor, libc's and a sanitizer's included, so it
 * calls nothing that they set up or intercept. It exports nothing.
 */
#include <stdbool.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/layout/place.h"

static bool same_text(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

static bool is_new_place(char *const *environment)
{
	const char *digits = environment_find(environment, PLACE_VARIABLE);
	uint32_t here = place_digest(environment), wrapped = 0;

	for (; digits && *digits; digits++)
		wrapped = wrapped * 10 + (*digits - '0');
	return here && here != wrapped;
}

__attribute__((constructor)) static void wrap_new_rank(int argc, char **argv, char **environment)
{
	char *binary = environment_find(environment, SPAWN_VARIABLE);
	char *plan = environment_find(environment, PLAN_VARIABLE);
	char *collector = environment_find(environment, COLLECTOR_VARIABLE);

	if (!binary || !plan || !is_new_place(environment))
		return;
	/* The runtime stays asleep in the wrapper. */
	if (collector)
		*collector = '\0';
	if (argc > 2 && same_text(argv[0], binary) && same_text(argv[1], "rank"))
		return;

	char **words = __builtin_alloca((argc + 5) * sizeof(*words));

	words[0] = binary;
	words[1] = "rank";
	words[2] = plan;
	words[3] = (char *)getauxval(AT_EXECFN);
	for (int i = 0; i <= argc; i++)
		words[4 + i] = argv[i];
	syscall(SYS_execve, binary, words, environment);
}
