/* Matches a selection's patterns against functions and files. */
#include <ctype.h>

#include "format/select.h"

/* `any` stands for any run of characters, and ? for one. At worst it is quadratic. */
static bool glob(const char *pattern, const char *text, char any)
{
	const char *after_any = NULL, *retry = NULL;

	while (*text) {
		if (*pattern == any) {
			after_any = ++pattern;
			retry = text;
		} else if (*pattern == '?') {
			pattern++;
			while ((*++text & 0xc0) == 0x80)
				continue;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (after_any) {
			pattern = after_any;
			text = ++retry;
		} else {
			return false;
		}
	}
	while (*pattern == any)
		pattern++;
	return !*pattern;
}

/* The ways in which a pattern may spell one function. */
struct spellings {
	const char *symbol, *name;
	char *compact; /* the name without spaces */
	char *bare; /* the name without parameters */
	char *capitals; /* as TAU writes Fortran's names; NULL in other languages */
};

static size_t length_before_parameters(const char *name)
{
	const char *at = strrchr(name, ')');

	if (!at || strstr(at, "::"))
		return strlen(name);
	for (int depth = 0; at > name; at--)
		if (!(depth += (*at == ')') - (*at == '(')))
			break;
	return at - name;
}

static bool is_fortran(const char *symbol, const char *name)
{
	return strcmp(symbol, name) != 0 && !has_prefix(symbol, "_Z") &&
	       (has_suffix(symbol, "_") || strstr(symbol, "_MOD_") || has_prefix(symbol, "_Q"));
}

static struct spellings spell(const char *symbol, const char *name)
{
	struct spellings spellings = {symbol, name, xstrdup(name), xstrdup(name),
				      is_fortran(symbol, name) ? xstrdup(name) : NULL};
	char *end = spellings.compact;

	spellings.bare[length_before_parameters(name)] = '\0';
	for (const char *at = name; *at; at++)
		if (*at != ' ')
			*end++ = *at;
	*end = '\0';
	for (char *at = spellings.capitals; at && *at; at++)
		*at = (char)toupper((unsigned char)*at);
	return spellings;
}

static bool matches_function(const struct select_pattern *pattern, const void *subject)
{
	const struct spellings *function = subject;
	bool has_parameters = strcmp(function->bare, function->name) != 0;

	if (glob(pattern->text, function->name, '#') ||
	    (*function->symbol && glob(pattern->text, function->symbol, '#')) ||
	    (has_parameters && glob(pattern->text, function->bare, '#')) ||
	    (function->capitals && glob(pattern->text, function->capitals, '#')))
		return true;
	if (!pattern->signature)
		return false;
	return has_parameters ? glob(pattern->signature, function->compact, '#')
			      : glob(pattern->bare_name, function->name, '#');
}

/* A relative pattern matches the end of a path, since compilers record files in either way. */
static bool matches_file(const struct select_pattern *pattern, const void *subject)
{
	const char *path = subject,
		   *text = pattern->text + (has_prefix(pattern->text, "./") ? 2 : 0);

	if (!strchr(text, '/'))
		return glob(text, basename(path), '*');
	for (const char *at = path; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL)
		if (glob(text, at, '*'))
			return true;
	return false;
}

static enum select_verdict judge(struct select *select, enum select_list excludes,
				 enum select_list includes,
				 bool (*matches)(const struct select_pattern *, const void *),
				 const void *subject)
{
	bool is_listed[SELECT_LISTS] = {0};

	vec_each(pattern, &select->patterns)
		if ((pattern->list == excludes || pattern->list == includes) &&
		    matches(pattern, subject))
			is_listed[pattern->list] = pattern->has_matched = true;
	if (is_listed[excludes])
		return SELECT_REJECTS;
	if (is_listed[includes])
		return SELECT_NAMES;
	return select->has_list[includes] ? SELECT_REJECTS : SELECT_ALLOWS;
}

enum select_verdict select_function(struct select *select, const char *symbol, const char *name)
{
	struct spellings spellings = spell(symbol, name);
	enum select_verdict verdict =
		judge(select, SELECT_EXCLUDE, SELECT_INCLUDE, matches_function, &spellings);

	free(spellings.compact);
	free(spellings.bare);
	free(spellings.capitals);
	return verdict;
}

enum select_verdict select_file(struct select *select, const char *path)
{
	return judge(select, SELECT_FILE_EXCLUDE, SELECT_FILE_INCLUDE, matches_file, path);
}
