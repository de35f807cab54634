#include "base/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

#include "base/strbuf.h"

static const struct cli_option *option_at(const struct cli_option *option, size_t *index)
{
	for (; option && option->type != CLI_TYPE_END; option++) {
		const struct cli_option *found = option;

		if (option->type == CLI_TYPE_GROUP
			    ? (found = option_at(option->value, index)) != NULL
			    : (*index)-- == 0)
			return found;
	}
	return NULL;
}

const struct cli_option *cli_option_at(const struct cli_option *options, size_t index)
{
	return option_at(options, &index);
}

enum { LONGEST_SUGGESTED = 48 };

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b);
	unsigned char cost[LONGEST_SUGGESTED + 1][LONGEST_SUGGESTED + 1];

	if (a_length > LONGEST_SUGGESTED || b_length > LONGEST_SUGGESTED)
		return LONGEST_SUGGESTED;
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = (unsigned char)(i + j);
				continue;
			}
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best,
				   cost[i - 1][j - 1] + !!strncasecmp(a + i - 1, b + j - 1, 1));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (unsigned char)best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t typed = strlen(suggestion->typed);
	size_t distance = edit_distance(suggestion->typed, candidate);

	if (typed >= 3 && !strncmp(candidate, suggestion->typed, typed))
		distance = MIN(distance, 1);
	if (distance <= (typed > 4 ? 2 : typed > 1) &&
	    (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

static int store_choice(const struct cli_option *option, const char *text, struct error *err)
{
	struct suggestion suggestion = {text};
	struct strbuf all = {0};
	const char *choice;

	for (size_t i = 0; (choice = option->choice(i)); i++) {
		if (!strcasecmp(choice, text)) {
			*(const char **)option->value = choice;
			strbuf_release(&all);
			return 0;
		}
		suggestion_offer(&suggestion, choice);
		strbuf_format(&all, "%s%s", i ? ", " : "", choice);
	}
	if (suggestion.best)
		error_set(err, "--%s has no '%s'; did you mean '%s'?", option->name, text,
			  suggestion.best);
	else
		error_set(err, "--%s has no '%s'; choose from %s", option->name, text,
			  strbuf_text(&all));
	strbuf_release(&all);
	return -1;
}

static int store_size(const struct cli_option *option, const char *text, struct error *err)
{
	static const char prefixes[] = "kmgt";
	char *unit;
	double bytes = strtod(text, &unit);
	const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;

	if (prefix) {
		bool binary = *++unit == 'i';

		bytes *= pow(binary ? 1024 : 1000, (double)(prefix - prefixes + 1));
		unit += binary;
	}
	if (!(bytes >= 1 && bytes < 1e18) || (*unit && strcasecmp(unit, "B") != 0))
		return error_set(err, "--%s needs a size such as 500k, 10M or 2GiB, not '%s'",
				 option->name, text);
	*(uint64_t *)option->value = (uint64_t)bytes;
	return 0;
}

static int store_number(const struct cli_option *option, const char *text, struct error *err)
{
	bool whole = option->type == CLI_TYPE_INTEGER;
	char *end;

	errno = 0;
	long integer = strtol(text, &end, 10);
	double number = whole ? (double)integer : strtod(text, &end);

	if (end != text && *end == '%' && !strcmp(option->metavar, "PERCENT"))
		end++;
	if (end == text || *end || errno || !(number >= option->min && number <= option->max)) {
		if (option->max >= 1e9 && number <= option->max)
			return error_set(err, "--%s needs a %snumber, %.15g or more, not '%s'",
					 option->name, whole ? "whole " : "", option->min, text);
		return error_set(err, "--%s needs a %snumber from %.15g to %.15g, not '%s'",
				 option->name, whole ? "whole " : "", option->min, option->max,
				 text);
	}
	if (whole)
		*(long *)option->value = integer;
	else
		*(double *)option->value = number;
	return 0;
}

static int store(const struct cli_option *option, const char *text, struct error *err)
{
	switch (option->type) {
	case CLI_TYPE_INTEGER:
	case CLI_TYPE_NUMBER:
		return store_number(option, text, err);
	case CLI_TYPE_SIZE:
		return store_size(option, text, err);
	case CLI_TYPE_CHOICE:
		return store_choice(option, text, err);
	case CLI_TYPE_LIST:
		*vec_add((struct cli_list *)option->value) = text;
		return 0;
	default:
		*(const char **)option->value = text;
		return 0;
	}
}

/* `attached` is a value within the option's own word; *words is the word that follows. */
static int take(const struct cli_option *option, const char *attached, char ***words,
		struct error *err)
{
	if (option->type == CLI_TYPE_FLAG) {
		*(bool *)option->value = true;
		return attached ? error_set(err, "--%s takes no value", option->name) : 0;
	}
	if (!attached && !**words)
		return error_set(err, "--%s needs a value: %s", option->name, option->metavar);
	return store(option, attached ? attached : *(*words)++, err);
}

const struct cli_option *cli_find_option(const struct cli_option *options, char letter,
					 const char *name, size_t length)
{
	const struct cli_option *option;

	for (size_t i = 0; (option = cli_option_at(options, i)); i++)
		if (name ? !strncmp(option->name, name, length) && !option->name[length]
			 : option->letter == letter)
			break;
	return option;
}

static int unknown_option(const struct cli_option *options, const char *word, struct error *err)
{
	char *name = xstrdup(word + strspn(word, "-"));
	struct suggestion suggestion = {name};
	const struct cli_option *option;

	name[strcspn(name, "=")] = '\0';
	for (size_t i = 0; (option = cli_option_at(options, i)); i++)
		suggestion_offer(&suggestion, option->name);
	free(name);
	if (suggestion.best)
		return error_set(err, "unknown option '%s'; did you mean '--%s'?", word,
				 suggestion.best);
	return error_set(err, "unknown option '%s'; --help lists them", word);
}

static int parse_long(const struct cli_option *options, const char *word, char ***words,
		      struct error *err)
{
	size_t length = strcspn(word + 2, "=");
	const struct cli_option *option = cli_find_option(options, 0, word + 2, length);

	if (!option)
		return unknown_option(options, word, err);
	return take(option, word[2 + length] ? word + 3 + length : NULL, words, err);
}

static int parse_letters(const struct cli_option *options, const char *word, char ***words,
			 struct error *err)
{
	/* -rate is a slip for --rate, and not -r with the value "ate". */
	if (word[2] && cli_find_option(options, 0, word + 1, strcspn(word + 1, "=")))
		return unknown_option(options, word, err);
	for (const char *letter = word + 1; *letter; letter++) {
		const struct cli_option *option = cli_find_option(options, *letter, NULL, 0);

		if (!option)
			return unknown_option(options, word, err);
		if (option->type != CLI_TYPE_FLAG)
			return take(option, letter[1] ? letter + 1 : NULL, words, err);
		take(option, NULL, words, err);
	}
	return 0;
}

int cli_parse(const struct cli_option *options, enum cli_mode mode, char **words,
	      struct cli_args *args, struct error *err)
{
	const struct cli_option *versus = cli_find_option(options, 0, "vs", 2);
	bool options_ended = false;
	size_t total = 0;

	while (words[total])
		total++;
	*args = (struct cli_args){.operand = xcalloc(total + 1, sizeof(char *)),
				  .count_before_vs = SIZE_MAX};
	while (*words) {
		char *word = *words++;

		if (versus && args->count_before_vs == SIZE_MAX && !strcmp(word, "--vs")) {
			args->count_before_vs = args->count;
			*(bool *)versus->value = true;
		} else if (options_ended || word[0] != '-' || !word[1]) {
			args->operand[args->count++] = word;
			options_ended |= mode == CLI_STOP_AT_OPERAND;
		} else if (!strcmp(word, "--")) {
			options_ended = true;
		} else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
			args->help = true;
		} else if ((word[1] == '-' ? parse_long : parse_letters)(options, word, &words,
									 err)) {
			return -1;
		}
	}
	args->count_before_vs = MIN(args->count_before_vs, args->count);
	return 0;
}
