#include "compile/arguments.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* `list` has a space before and after each word. */
static bool is_listed(const char *word, const char *list)
{
	size_t length = strlen(word);

	for (const char *at = list; length && (at = strstr(at + 1, word));)
		if (at[-1] == ' ' && at[length] == ' ' && !strchr(word, ' '))
			return true;
	return false;
}

static const char launchers[] = " ccache sccache distcc icecc ";
static const char cxx_suffixes[] = " cc cp cxx cpp CPP c++ C ii cppm ";
static const char other_suffixes[] = " c i f for ftn fpp f77 f90 f95 f03 f08 F FOR FTN FPP F77 F90 "
				     "F95 F03 F08 ";
static const char outputs_with_value[] = " -o -MF -MT -MQ -MJ ";
static const char others_with_value[] =
	" -I -J -L -D -U -l -B -T -u -z -include -imacros -isystem -iquote -idirafter -isysroot "
	"-Xlinker -Xassembler -Xpreprocessor -Xclang -mllvm -target --param --sysroot ";

static bool is_output_option(const char *word)
{
	return is_listed(word, " -c -S -MD -MMD -MP -save-temps ") || has_prefix(word, "-o") ||
	       has_prefix(word, "-MF") || has_prefix(word, "-MT") || has_prefix(word, "-MQ") ||
	       has_prefix(word, "-Wp,-M");
}

/* `language` is the value of the last -x. */
static bool is_source(struct compilation *compilation, const char *word, const char *language)
{
	const char *suffix = strrchr(word, '.') ? strrchr(word, '.') + 1 : "";
	bool is_named = strcmp(language, "none") != 0;

	compilation->has_cxx |=
		is_named ? has_prefix(language, "c++") : is_listed(suffix, cxx_suffixes);
	if (is_named)
		return !has_prefix(language, "assembler");
	return is_listed(suffix, cxx_suffixes) || is_listed(suffix, other_suffixes);
}

static void classify(struct compilation *compilation)
{
	const char *language = "none";

	for (size_t i = compilation->compiler_words; i < compilation->count; i++) {
		const char *word = compilation->words[i];
		bool has_next = i + 1 < compilation->count;

		compilation->roles[i] = WORD_OTHER;
		if (has_next && is_listed(word, outputs_with_value)) {
			compilation->roles[i++] = WORD_OUTPUT;
			compilation->roles[i] = WORD_OUTPUT;
		} else if (has_next &&
			   (is_listed(word, others_with_value) || !strcmp(word, "-x"))) {
			compilation->roles[++i] = WORD_OTHER;
			language = !strcmp(word, "-x") ? compilation->words[i] : language;
		} else if (has_prefix(word, "-x") && !has_prefix(word, "-xHost")) {
			language = word + 2;
		} else if (is_output_option(word)) {
			compilation->roles[i] = WORD_OUTPUT;
		} else if (!strcmp(word, "-") || *word == '@') {
			compilation->has_hidden_sources = true;
			is_source(compilation, word, language);
		} else if (*word != '-' && is_source(compilation, word, language)) {
			compilation->roles[i] = WORD_SOURCE;
			compilation->sources++;
		}
		compilation->only_preprocesses |= is_listed(word, " -E -M -MM -fsyntax-only ");
		compilation->has_lto |= has_prefix(word, "-flto");
	}
}

void compilation_init(struct compilation *compilation, char *const *words)
{
	*compilation = (struct compilation){words, .compiler_words = 1};
	while (words[compilation->count])
		compilation->count++;
	compilation->roles = xcalloc(compilation->count, sizeof(*compilation->roles));
	while (compilation->compiler_words < compilation->count &&
	       is_listed(basename(words[compilation->compiler_words - 1]), launchers))
		compilation->compiler_words++;
	compilation->has_cxx = strstr(basename(words[compilation->compiler_words - 1]), "++");
	classify(compilation);
}

void compilation_release(struct compilation *compilation)
{
	free(compilation->roles);
}

bool capture_output(word_list *command, struct strbuf *output)
{
	enum { CHUNK_BYTES = 64 << 10 };
	posix_spawn_file_actions_t actions;
	int ends[2], status = -1;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return false;
	*vec_add(command) = NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

	bool started = !posix_spawnp(&child, command->at[0], &actions, NULL, (char **)command->at,
				     environ);

	posix_spawn_file_actions_destroy(&actions);
	command->count--;
	close(ends[1]);
	for (ssize_t got; (got = read(ends[0], strbuf_room(output, CHUNK_BYTES), CHUNK_BYTES)) > 0;)
		output->length += got;
	close(ends[0]);
	return started && waitpid(child, &status, 0) == child && status == 0;
}

enum compiler_family compilation_family(const struct compilation *compilation)
{
	word_list command = {0};
	struct strbuf version = {0};

	*vec_add(&command) = compilation->words[compilation->compiler_words - 1];
	*vec_add(&command) = "--version";
	capture_output(&command, &version);

	const char *text = strbuf_text(&version);
	enum compiler_family family = strstr(text, "clang")                      ? COMPILER_CLANG
				      : strstr(text, "Free Software Foundation") ? COMPILER_GCC
										 : COMPILER_OTHER;

	strbuf_release(&version);
	vec_release(&command);
	return family;
}
