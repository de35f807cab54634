#include "symbols/spelling.h"

#include <ctype.h>

#include "base/lazy.h"
#include "base/memory.h"

#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789_"

static struct lazy_library cxx_runtime = {"libstdc++.so.6"};

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

static bool is_compiler_suffix(const char *text)
{
	static const char *const suffixes[] = {
		"isra",       "constprop",   "cold",         "part",
		"lto_priv",   "localalias",  "clone",        "_omp_fn",
		"_omp_cpyfn", "_loopfn",     "simdclone",    "llvm",
		"__uniq",     "specialized", "omp_outlined", "omp_outlined_debug__",
		"DIR",        "extracted",   "default",      "avx",
		"avx2",       "avx512f",     "resolver",
	};
	size_t length = strcspn(text, ".@");

	if (length && strspn(text, "0123456789") == length)
		return true;
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (strlen(suffixes[i]) == length && !memcmp(text, suffixes[i], length))
			return true;
	return has_prefix(text, "arch_");
}

size_t symbol_stem_length(const char *symbol)
{
	size_t length = strcspn(symbol, "@");

	for (size_t i = 1; i < length; i++)
		if (symbol[i] == '.' && symbol[0] != '.' && is_compiler_suffix(symbol + i + 1))
			return i;
	return length ? length : strlen(symbol);
}

bool symbol_is_orphan_body(const char *symbol)
{
	return has_prefix(symbol, ".omp_");
}

static bool is_operator(const char *word)
{
	size_t end = strlen("operator");

	return has_prefix(word, "operator") && !isalnum((unsigned char)word[end]) &&
	       word[end] != '_';
}

/* A template function's name comes after its return type, which no other function's has. */
static const char *skip_return_type(const char *name)
{
	static const char anonymous[] = "(anonymous namespace)";
	const char *start = name;
	int depth = 0;

	for (const char *at = name; *at; at++) {
		bool starts_word = at == name || at[-1] == ' ' || at[-1] == ':';

		if (has_prefix(at, anonymous))
			at += strlen(anonymous) - 1;
		else if (!depth && (starts_word ? is_operator(at) : *at == '('))
			return start;
		else if (!depth && *at == '(' && (at[1] == '*' || at[1] == '&'))
			return name;
		else if (strchr("<({", *at))
			depth++;
		else if (strchr(">)}", *at))
			depth--;
		else if (!depth && *at == ' ')
			start = at + 1;
	}
	return name;
}

static bool spell_cxx(struct strbuf *out, const char *symbol)
{
	struct error ignored;
	int status;

	if (!has_prefix(symbol, "_Z") || lazy_load(&cxx_runtime, &ignored) < 0)
		return false;

	char *name = LAZY(cxx_runtime, __cxa_demangle)(symbol, NULL, NULL, &status);

	if (!name)
		return false;

	/* Thunks and the like begin with a few words of English. */
	const char *at = strchr("TG", symbol[2]) ? name : skip_return_type(name);

	for (const char *tag; (tag = strstr(at, "[abi:")) && strchr(tag, ']');) {
		strbuf_bytes(out, at, tag - at);
		at = strchr(tag, ']') + 1;
	}
	strbuf_add(out, at);
	free(name);
	return true;
}

/* gfortran: __module_MOD_name, or __module.submodule_MOD_name. */
static bool spell_gfortran(struct strbuf *out, const char *symbol)
{
	const char *mark = strstr(symbol, "_MOD_");

	if (!mark || !has_prefix(symbol, "__") ||
	    symbol + strspn(symbol, LOWER_CASE_NAME ".") != mark + 1)
		return false;
	for (const char *at = symbol + 2; at < mark; at++) {
		if (*at == '.')
			strbuf_add(out, "::");
		else
			strbuf_char(out, *at);
	}
	strbuf_add(out, "::");
	strbuf_add(out, mark + strlen("_MOD_"));
	return true;
}

/* flang: _Q, then a capital before each of the module, submodules, host and procedure. */
static bool spell_flang(struct strbuf *out, const char *symbol)
{
	if (!has_prefix(symbol, "_Q") || !strchr(symbol, 'P') || !strchr("MFP", symbol[2]) ||
	    symbol[2 + strspn(symbol + 2, LOWER_CASE_NAME "MSFP")])
		return false;

	size_t start = out->length;

	for (const char *at = symbol + 2; *at; at++) {
		if (!isupper((unsigned char)*at))
			strbuf_char(out, *at);
		else if (out->length > start)
			strbuf_add(out, "::");
	}
	return true;
}

/* name_ from any compiler, and Intel's module_mp_name_. */
static bool spell_external(struct strbuf *out, const char *symbol)
{
	size_t length = strlen(symbol);
	const char *mark = strstr(symbol, "_mp_");

	if (!islower((unsigned char)symbol[0]) || strspn(symbol, LOWER_CASE_NAME) != length ||
	    symbol[length - 1] != '_')
		return false;
	if (mark && mark[4] && mark[5]) {
		strbuf_format(out, "%.*s::", (int)(mark - symbol), symbol);
		symbol = mark + 4;
	}
	strbuf_bytes(out, symbol, strlen(symbol) - 1);
	return true;
}

void spell_symbol(struct strbuf *out, const char *symbol, bool maybe_fortran)
{
	char *stem = xformat("%.*s", (int)symbol_stem_length(symbol), symbol);

	/* Only debug information knows what the main program was called. */
	if (!strcmp(stem, "MAIN__") || !strcmp(stem, "_QQmain"))
		strbuf_add(out, "MAIN");
	else if (!spell_cxx(out, stem) && !spell_gfortran(out, stem) && !spell_flang(out, stem) &&
		 !(maybe_fortran && spell_external(out, stem)))
		strbuf_add(out, stem);
	free(stem);
}
