/*
 * A selection is built into the binary whole, and the collector applies it. So whatever the
 * compiler can be told to leave out only saves time, and what it cannot is still left out.
 */
#include "compile/instrument.h"

/* Linux takes 128 kB in one argument, and GCC joins all of its options into one. */
enum { ENCODED_LIMIT_BYTES = 80 << 10 };

struct builder {
	const struct compilation *compilation;
	const struct instrument_options *options;
	enum compiler_family family;
	word_list *command;
	struct arena *arena;
};

static void add(const struct builder *builder, const char *word)
{
	*vec_add(builder->command) = word;
}

static bool rejects_source(struct select *select, const char *source)
{
	char *path = realpath(source, NULL);

	if (!path)
		return false;
	/* CMake's Ninja generator compiles a preprocessed copy elsewhere: NAME.f90-pp.f90. */
	bool is_rejected = !strstr(basename(path), "-pp.") &&
			   select_file(select, path) == SELECT_REJECTS &&
			   select_file(select, source) == SELECT_REJECTS;

	free(path);
	return is_rejected;
}

static bool rejects_all_sources(const struct compilation *compilation, struct select *select)
{
	size_t rejected = 0;

	for (size_t i = 0; i < compilation->count; i++)
		rejected += compilation->roles[i] == WORD_SOURCE &&
			    rejects_source(select, compilation->words[i]);
	return rejected == compilation->sources && !compilation->has_hidden_sources;
}

static void add_gcc_exclusions(const struct builder *builder)
{
	static const char *const system_paths[] = {SYSTEM_HEADER_PATHS};
	struct select *select = builder->options->select;
	struct strbuf list = {0};

	strbuf_add(&list, "-finstrument-functions-exclude-file-list=" API_MODULE_FILE);
	for (size_t i = 0; !builder->options->system_headers && i < COUNT_OF(system_paths); i++)
		strbuf_format(&list, ",%s", system_paths[i]);
	add(builder, arena_string(builder->arena, strbuf_text(&list)));
	list.length = 0;
	if (select && (select->has_list[SELECT_EXCLUDE] || select->has_list[SELECT_INCLUDE]))
		gcc_rejected_functions(builder->compilation, builder->options, &list);
	if (list.length)
		add(builder,
		    arena_format(builder->arena, "-finstrument-functions-exclude-function-list=%s",
				 strbuf_text(&list)));
	strbuf_release(&list);
}

/* clang cannot leave out a header, and hooks in C++'s inline functions would swamp the rest. */
static void add_instrumentation(const struct builder *builder)
{
	bool after_inlining = builder->family == COMPILER_CLANG && builder->compilation->has_cxx &&
			      !builder->options->system_headers;

	add(builder,
	    after_inlining ? "-finstrument-functions-after-inlining" : "-finstrument-functions");
	if (builder->family == COMPILER_GCC)
		add_gcc_exclusions(builder);
}

/* The text is the value of an option that it does not disturb, so that the compiler records it. */
static int record_in_binary(const struct builder *builder, const char *text, struct error *err)
{
	if (builder->family == COMPILER_OTHER)
		return error_set(err,
				 "only gcc and clang can build a selection into a program; give "
				 "it to 'hpcprof run --select'");
	if (builder->family == COMPILER_CLANG) {
		add(builder, "-frecord-command-line");
		add(builder, arena_format(builder->arena, "-frandom-seed=%s", text));
		return 0;
	}
	add(builder, "-frecord-gcc-switches");
	add(builder,
	    arena_format(builder->arena, "-finstrument-functions-exclude-file-list=%s", text));
	/* The link would record its own options in place of these. */
	if (builder->compilation->has_lto)
		add(builder, "-fno-lto");
	return 0;
}

static int add_own_options(const struct builder *builder, struct error *err)
{
	const struct select *select = builder->options->select;
	struct strbuf text = {0};
	int status = 0;

	if (select && select->patterns.count)
		select_encode(select, &text);
	if (builder->options->system_headers)
		strbuf_add(&text, ":" SELECT_SYSTEM_HEADERS);
	if (select && text.length > ENCODED_LIMIT_BYTES)
		status = error_set(err,
				   "%s is too large to build into a program (about %d kB); use "
				   "wildcards, or give it to 'hpcprof run --select'",
				   select->name, ENCODED_LIMIT_BYTES >> 10);
	else if (text.length)
		status = record_in_binary(builder, strbuf_text(&text), err);
	strbuf_release(&text);
	return status;
}

static int add_options(const struct builder *builder, struct error *err)
{
	struct select *select = builder->options->select;

	if (builder->family == COMPILER_CLANG)
		add(builder, "-Qunused-arguments");
	if (!select || !rejects_all_sources(builder->compilation, select))
		add_instrumentation(builder);
	return add_own_options(builder, err);
}

int instrument_command(char *const *words, const struct instrument_options *options,
		       word_list *command, struct arena *arena, struct error *err)
{
	struct compilation compilation;
	struct builder builder = {&compilation, options, .command = command, .arena = arena};
	int status = 0;

	compilation_init(&compilation, words);

	bool has_sources = compilation.sources || compilation.has_hidden_sources;
	bool compiles = has_sources && !compilation.only_preprocesses;

	for (size_t i = 0; i < compilation.count; i++) {
		/* It goes first, so that the user's own -g0 or -g3 wins. */
		if (i == compilation.compiler_words && compiles)
			add(&builder, "-g");
		add(&builder, words[i]);
	}
	if (has_sources && options->include_option)
		add(&builder, options->include_option);
	if (compiles) {
		builder.family = compilation_family(&compilation);
		status = add_options(&builder, err);
	}
	add(&builder, NULL);
	compilation_release(&compilation);
	return status;
}
