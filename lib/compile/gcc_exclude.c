/* Finds a source's functions by compiling it once without optimising, which emits them all. */
#include <ctype.h>

#include "base/hash.h"
#include "compile/instrument.h"
#include "symbols/spelling.h"

/* GCC hands all of its options on in one environment variable, which may hold 128 kB. */
enum { LIST_LIMIT_BYTES = 24 << 10 };

struct functions {
	struct strtab rejected; /* as GCC spells them */
	struct strbuf kept; /* their names, a line each */
};

static bool compile_to_text(const struct compilation *compilation, size_t source,
			    const char *include_option, struct strbuf *assembly)
{
	static const char *const options[] = {"-O0", "-g0", "-w", "-fno-lto", "-S", "-o", "-"};
	word_list command = {0};

	for (size_t i = compilation->compiler_words - 1; i < compilation->count; i++)
		if (i == source || compilation->roles[i] == WORD_COMPILER ||
		    compilation->roles[i] == WORD_OTHER)
			*vec_add(&command) = compilation->words[i];
	for (size_t i = 0; i < COUNT_OF(options); i++)
		*vec_add(&command) = options[i];
	if (include_option)
		*vec_add(&command) = include_option;

	bool succeeded = capture_output(&command, assembly);

	vec_release(&command);
	return succeeded;
}

/* GCC knows a C++ function without its parameters, and a Fortran one without its module. */
static void add_rejected(struct functions *functions, const char *symbol, const char *name)
{
	size_t length = strcspn(name, "(");

	if (!has_prefix(symbol, "_Z") && strrchr(name, ':')) {
		name = strrchr(name, ':') + 1;
		length = strlen(name);
	}
	for (size_t i = 0; i < length; i++)
		if (!isalnum((unsigned char)name[i]) && !strchr("_:.", name[i]))
			return;
	if (length && !strstr(name, "operator") && !strstr(name + length, ")::"))
		strtab_intern(&functions->rejected, name, length);
}

static void add_function(struct functions *functions, struct select *select, const char *symbol,
			 bool is_fortran)
{
	struct strbuf name = {0};

	spell_symbol(&name, symbol, is_fortran);
	if (select_function(select, symbol, strbuf_text(&name)) == SELECT_REJECTS)
		add_rejected(functions, symbol, strbuf_text(&name));
	else
		strbuf_format(&functions->kept, "%s\n", strbuf_text(&name));
	strbuf_release(&name);
}

/* Each has a line such as ".type NAME, @function". */
static void add_functions(struct functions *functions, struct select *select, char *assembly,
			  bool is_fortran)
{
	for (char *line; (line = strsep(&assembly, "\n"));) {
		if (!has_prefix(line, "\t.type\t") || !has_suffix(line, "function"))
			continue;

		char *symbol = line + strlen("\t.type\t");

		symbol[strcspn(symbol, ",")] = '\0';
		if (!strstr(symbol, "._omp_")) {
			symbol[symbol_stem_length(symbol)] = '\0';
			add_function(functions, select, symbol, is_fortran);
		}
	}
}

/* The symbol of a Fortran program, or of a procedure bound to C, is not the name that GCC knows. */
static bool keep_hidden_names(struct functions *functions, const char *source)
{
	struct lines lines;
	struct error ignored;
	char *line;
	size_t length;
	int status;

	if (lines_open(&lines, source, &ignored) < 0)
		return false;
	while ((status = lines_next(&lines, &line, &length, &ignored)) > 0) {
		for (char *at = line; *at; at++)
			*at = (char)tolower((unsigned char)*at);
		if (strstr(line, "program") || strstr(line, "bind"))
			strbuf_format(&functions->kept, "%s\n", line);
	}
	lines_close(&lines);
	return status == 0;
}

void gcc_rejected_functions(const struct compilation *compilation,
			    const struct instrument_options *options, struct strbuf *list)
{
	struct functions functions = {0};
	bool knows_all = !compilation->has_hidden_sources;

	for (size_t i = 0; knows_all && i < compilation->count; i++) {
		const char *suffix = strrchr(compilation->words[i], '.');
		bool is_fortran = suffix && tolower((unsigned char)suffix[1]) == 'f';
		struct strbuf assembly = {0};

		if (compilation->roles[i] != WORD_SOURCE)
			continue;
		knows_all = compile_to_text(compilation, i, options->include_option, &assembly) &&
			    (!is_fortran || keep_hidden_names(&functions, compilation->words[i]));
		add_functions(&functions, options->select, strbuf_text(&assembly), is_fortran);
		strbuf_release(&assembly);
	}
	vec_each(name, &functions.rejected.strings)
		if (knows_all && list->length + name->length < LIST_LIMIT_BYTES &&
		    !strstr(strbuf_text(&functions.kept), name->text))
			strbuf_format(list, "%s%s", list->length ? "," : "", name->text);
	strtab_release(&functions.rejected);
	strbuf_release(&functions.kept);
}
