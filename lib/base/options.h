/* options.h: the option parser. Its rows also feed --help, the manual and the completions. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

enum cli_type {
	CLI_TYPE_END,
	CLI_TYPE_FLAG, /* bool */
	CLI_TYPE_TEXT, /* const char * */
	CLI_TYPE_FILE, /* const char *, completed as a path */
	CLI_TYPE_LIST, /* struct cli_list: one item each time that it is given */
	CLI_TYPE_INTEGER, /* long, from min to max */
	CLI_TYPE_NUMBER, /* double, from min to max; may end in % if its metavar is PERCENT */
	CLI_TYPE_SIZE, /* uint64_t bytes: 4096, 64k, 10M, 1GB, 2GiB */
	CLI_TYPE_CHOICE, /* const char *: one of choice(0), choice(1)..., which end with NULL */
	CLI_TYPE_GROUP, /* value is another table of options, shared between commands */
};

struct cli_list {
	const char **at;
	size_t count, capacity;
};

struct cli_option {
	enum cli_type type;
	char letter; /* 0 if it has none */
	const char *name;
	const void *value; /* keeps its initial value unless the option is given */
	const char *metavar, *help;
	double min, max;
	const char *(*choice)(size_t index);
};

/* clang-format off */
#define CLI_FLAG(letter, name, value, help) {CLI_TYPE_FLAG, letter, name, value, NULL, help}
#define CLI_TEXT(letter, name, value, metavar, help) {CLI_TYPE_TEXT, letter, name, value, metavar, help}
#define CLI_FILE(letter, name, value, metavar, help) {CLI_TYPE_FILE, letter, name, value, metavar, help}
#define CLI_LIST(letter, name, value, metavar, help) {CLI_TYPE_LIST, letter, name, value, metavar, help}
#define CLI_SIZE(letter, name, value, help) {CLI_TYPE_SIZE, letter, name, value, "SIZE", help}
#define CLI_INTEGER(letter, name, value, metavar, min, max, help) \
	{CLI_TYPE_INTEGER, letter, name, value, metavar, help, min, max}
#define CLI_NUMBER(letter, name, value, metavar, min, max, help) \
	{CLI_TYPE_NUMBER, letter, name, value, metavar, help, min, max}
#define CLI_CHOICE(letter, name, value, metavar, choice, help) \
	{CLI_TYPE_CHOICE, letter, name, value, metavar, help, 0, 0, choice}
#define CLI_GROUP(options) {CLI_TYPE_GROUP, 0, NULL, options}
#define CLI_END {CLI_TYPE_END}
/* clang-format on */

enum cli_mode {
	CLI_MIXED, /* options may follow operands */
	CLI_STOP_AT_OPERAND, /* the first operand starts another program's command line */
};

struct cli_args {
	char **operand; /* ends with NULL; the caller frees the array */
	size_t count;
	/* Operands before --vs, in a command that has that flag; otherwise count. */
	size_t count_before_vs;
	bool help; /* --help or -h was given */
};

/* words ends with NULL. Stores each option's value, and borrows the words. */
int cli_parse(const struct cli_option *options, enum cli_mode mode, char **words,
	      struct cli_args *args, struct error *err);

/* The index-th option with groups expanded, or NULL. */
const struct cli_option *cli_option_at(const struct cli_option *options, size_t index);

/* By the first `length` bytes of name, or by letter if name is NULL. NULL if there is none. */
const struct cli_option *cli_find_option(const struct cli_option *options, char letter,
					 const char *name, size_t length);

/* Finds the nearest spelling to a mistyped word: offer each candidate, then read best. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while none is near */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
