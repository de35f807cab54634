/* Where the wrapper goes in srun's command lines, and which names are launchers'. */
#include <stdio.h>

#include "base/memory.h"
#include "base/strbuf.h"
#include "launch/launchers.h"

/* W stands where the wrapper belongs. A line without one must be left alone. */
static const char *const lines[] = {
	"srun W ./app -n 2",
	"srun -n 4 W ./app",
	"srun -n4 -N2 -l --mpi=pmix W app in",
	"srun -J app --ntasks 4 --exclusive W app",
	"srun -n 1 W a x : -n 2 W b",
	"srun --unheard-of app b",
	"srun --multi-prog list",
	"srun --bcast=/tmp/a app",
	"srun -lu app",
	"srun -n 4",
	"srun -n",
	"srun --help",
	"srun -n 1 a : -n",
	"other -n 4 app",
};

static bool inserts_rightly(const char *line)
{
	char *copy = xstrdup(line), *rest = copy, *argv[32] = {0};
	struct strbuf result = {0};

	for (char **word = argv; (*word = strsep(&rest, " "));)
		word += strcmp(*word, "W") != 0;
	char **inserted = launcher_insert(argv, (char *[]){"W", NULL});

	for (char **word = inserted ? inserted : argv; *word; word++)
		strbuf_format(&result, "%s%s", result.length ? " " : "", *word);
	bool right = !strcmp(strbuf_text(&result), line);

	if (!right)
		fprintf(stderr, "expected '%s', got '%s'\n", line, strbuf_text(&result));
	strbuf_release(&result);
	free(inserted);
	free(copy);
	return right;
}

int main(void)
{
	bool right = launcher_is("/usr/bin/mpirun.openmpi") && launcher_is("mpiexec.hydra") &&
		     launcher_is("srun") && launcher_is("mpirun_rsh") &&
		     !launcher_is("mpirun.sh") && !launcher_is("mpirunner") &&
		     !launcher_is("run") && !launcher_is("");

	if (!right)
		fputs("a name was misjudged\n", stderr);
	for (size_t i = 0; i < COUNT_OF(lines); i++)
		right &= inserts_rightly(lines[i]);
	return !right;
}
