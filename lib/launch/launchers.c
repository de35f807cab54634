#include "launch/launchers.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "collect/proc.h"
#include "launch/program.h"
#include "launch/system.h"

enum { SCRIPT_SEARCHED_BYTES = 1 << 16, WORDS_SEARCHED = 8 };

/* Lists of words have a space before and after each. */
static const char launchers[] =
	" mpirun mpiexec srun orterun prterun prun oshrun mpirun_rsh aprun jsrun ibrun ";
static const char daemons[] =
	" orted prted prte hydra_pmi_proxy hydra_bstrap_proxy pmi_proxy mpispawn "
	"slurmstepd palsd flux-shell ";
static const char prefixes[] =
	" env timeout time nice ionice nohup setsid stdbuf taskset numactl chrt ";

static const char srun_flags[] =
	" -l --label -u --unbuffered -v -vv -vvv --verbose -Q --quiet -O --overcommit -s "
	"--oversubscribe --overlap --exact --exclusive -K --kill-on-bad-exit -k --no-kill -X "
	"--disable-status --pty -E --preserve-env --contiguous --spread-job --use-min-nodes "
	"--propagate -I --immediate --quit-on-interrupt ";
static const char srun_letters_with_value[] = "ABbCcDdeGiJLMmNnopqrSTtWwx";
static const char srun_options_with_value[] =
	" --ntasks --nodes --cpus-per-task --ntasks-per-node --ntasks-per-socket --ntasks-per-core "
	"--tasks-per-node --partition --time --account --mpi --cpu-bind --cpu_bind --mem-bind "
	"--gpu-bind --distribution --output --error --input --job-name --nodelist --exclude --mem "
	"--mem-per-cpu --gres --gpus --gpus-per-task --gpus-per-node --constraint --qos --hint "
	"--export --chdir --jobid --threads-per-core --reservation --wait ";
static const char hydra_flags[] =
	" -l -prepend-rank -genvall -genvnone -envall -envnone -verbose -v "
	"-print-all-exitcodes -disable-auto-cleanup -enable-x -disable-x -pmi-port ";
static const char hydra_options_with_value[] =
	" -n -np -ppn -f -hostfile -machinefile -hosts -host -wdir -launcher -launcher-exec "
	"-bootstrap -bootstrap-exec -rmk -bind-to -map-by -membind -genvlist -envlist -iface "
	"-localhost -usize -prepend-pattern -outfile-pattern -errfile-pattern ";

static bool is_listed(const char *list, const char *word, size_t length)
{
	for (const char *at = list; length && (at = memmem(at + 1, strlen(at + 1), word, length));)
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

static bool word_is_listed(const char *list, const char *word)
{
	return is_listed(list, word, strlen(word));
}

bool launcher_is(const char *path)
{
	static const char scripts[] = " sh bash py pl csh ksh zsh slurm sbatch ";
	const char *name = basename(path), *suffix = strrchr(name, '.');

	/* Distributions add to the name: mpirun.openmpi, mpiexec.hydra, mpirun-mpich-mp. */
	if (has_prefix(name, "mpirun") || has_prefix(name, "mpiexec"))
		return !(suffix && word_is_listed(scripts, suffix + 1)) &&
		       is_listed(launchers, name, strcspn(name, ".-"));
	return word_is_listed(launchers, name) || word_is_listed(daemons, name);
}

bool launcher_owns(pid_t pid)
{
	struct strbuf words = {0};
	bool found = false;

	for (; !found && pid > 1 && pid != getpid(); pid = proc_parent(pid))
		found = launcher_is(system_read(&words, "/proc/%d/cmdline", pid));
	strbuf_release(&words);
	return found;
}

size_t command_past_prefixes(char *const *argv)
{
	size_t command = 0;

	for (size_t i = 1; argv[i] && word_is_listed(prefixes, basename(argv[command])); i++) {
		char *path = argv[i][0] == '-' ? NULL : program_find(argv[i], false);

		if (path)
			command = i;
		free(path);
	}
	return command;
}

static bool text_mentions_launcher(const char *text)
{
	for (size_t length; *text; text += MAX(length, 1)) {
		for (length = 0; isalnum((unsigned char)text[length]) || text[length] == '_';)
			length++;
		if (is_listed(launchers, text, length))
			return true;
	}
	return false;
}

static bool text_mentions_mpi4py(const char *text)
{
	return strstr(text, "mpi4py");
}

static bool script_mentions(const char *path, bool (*mentions)(const char *text))
{
	struct stat file;

	if (!path || stat(path, &file) < 0 || !S_ISREG(file.st_mode))
		return false;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[16];
	ssize_t length = read(fd, start, sizeof(start));
	bool found = false;

	/* A binary shows itself by a NUL, and need not be read. */
	if (fd >= 0 && !memchr(start, '\0', MAX(length, 0))) {
		char *text = xcalloc(SCRIPT_SEARCHED_BYTES + 1, 1);

		found = pread(fd, text, SCRIPT_SEARCHED_BYTES, 0) > 0 && mentions(text);
		free(text);
	}
	if (fd >= 0)
		close(fd);
	return found;
}

/* Searches the words after the program, and the scripts among them. */
static bool command_mentions(char *const *argv, bool (*mentions)(const char *text))
{
	static const char interpreters[] = " sh bash dash ksh zsh csh tcsh python perl ";
	const char *name = basename(argv[0]);
	bool interprets = is_listed(interpreters, name, strcspn(name, "0123456789"));
	char *path = program_find(argv[0], false);
	bool found = script_mentions(path, mentions);

	for (size_t i = 1; !found && i < WORDS_SEARCHED && argv[i]; i++)
		found = mentions(argv[i]) || (interprets && script_mentions(argv[i], mentions));
	free(path);
	return found;
}

bool command_mentions_launcher(char *const *argv)
{
	argv += command_past_prefixes(argv);
	const char *name = basename(argv[0]);

	return launcher_is(name) || word_is_listed(" ctest make flux ", name) ||
	       command_mentions(argv, text_mentions_launcher);
}

bool command_mentions_mpi4py(char *const *argv)
{
	return command_mentions(argv + command_past_prefixes(argv), text_mentions_mpi4py);
}

/* These give the number of words that an option takes up, or 0 if they do not know it. */
static size_t srun_option_words(char *const *words)
{
	const char *word = words[0];

	/* These run another file than the one named, or on another file system. */
	if (has_prefix(word, "--mu") || has_prefix(word, "--bc") || has_prefix(word, "--container"))
		return 0;
	if (word_is_listed(srun_flags, word) || (word[1] == '-' && strchr(word, '=')))
		return 1;
	if (word[1] && strchr(srun_letters_with_value, word[1]))
		return word[2] ? 1 : 2;
	return word_is_listed(srun_options_with_value, word) ? 2 : 0;
}

static size_t hydra_option_words(char *const *words)
{
	const char *word = words[0] + (words[0][1] == '-');

	if (word_is_listed(" -genv -env ", word))
		return words[1] && strchr(words[1], '=') ? 2 : 3;
	if (word_is_listed(hydra_options_with_value, word))
		return 2;
	return word_is_listed(hydra_flags, word);
}

static bool is_hydra(const char *command)
{
	char *path = program_find(command, false), real[PATH_MAX];
	bool hydra = path && realpath(path, real) && !strcmp(basename(real), "mpiexec.hydra");

	free(path);
	return hydra;
}

char **launcher_insert(char *const *argv, char *const *wrapper)
{
	size_t at = command_past_prefixes(argv), count = 0;
	size_t (*option_words)(char *const *) = !strcmp(basename(argv[at]), "srun")
							? srun_option_words
						: is_hydra(argv[at]) ? hydra_option_words
								     : NULL;
	VEC(char *) words = {0};

	while (argv[count])
		count++;
	/* Each turn takes one program, and starts on the launcher or on the colon before it. */
	for (size_t copied = 0; option_words && at < count;) {
		size_t taken = 1;

		for (at++; at < count && argv[at][0] == '-' && (taken = option_words(argv + at));)
			at += taken;
		if (at >= count || !taken) {
			vec_release(&words);
			return NULL;
		}
		while (copied < at)
			*vec_add(&words) = argv[copied++];
		for (char *const *word = wrapper; *word; word++)
			*vec_add(&words) = *word;
		while (at < count && strcmp(argv[at], ":") != 0)
			*vec_add(&words) = argv[at++];
		copied = at;
	}
	if (words.count)
		vec_add(&words);
	return words.at;
}
