#include "model/mpi.h"

#include <string.h>
#include <strings.h>

#include "model/records.h"

const char *const mpi_activity_words[] = {"outside", "inside", "polling", NULL};

static const struct {
	const char *name;
	enum mpi_class class;
} functions[] = {
#define ROW(name, class, ...) {"MPI_" #name, MPI_CLASS_##class},
#include "runtime/layout/mpi_functions.def"
};

const char *mpi_function_name(uint32_t id)
{
	return id < MPI_FUNCTIONS ? functions[id].name : NULL;
}

const char *mpi_name_of_binding(const char *symbol)
{
	const char *prefix = strcasestr(symbol, "mpi"), *name = strchr(symbol, '_');

	/* The prefixes are mpi_, pmpi_, pmpir_ and ompi_. */
	if (!prefix || prefix > symbol + 1 || !name++)
		return NULL;

	size_t length = (strstr(name, "_f08") ?: strchr(name, '\0')) - name;

	while (length && name[length - 1] == '_')
		length--;
	if (length > 2 && !strncmp(name + length - 2, "_f", 2))
		length -= 2;
	for (size_t id = 0; id < MPI_FUNCTIONS; id++) {
		const char *known = functions[id].name + strlen("MPI_");

		if (strlen(known) == length && !strncasecmp(known, name, length))
			return functions[id].name;
	}
	return NULL;
}

enum mpi_class mpi_class_of(const char *name)
{
	for (size_t id = 0; id < MPI_FUNCTIONS; id++)
		if (!strcmp(name, functions[id].name))
			return functions[id].class;
	return MPI_CLASS_LOCAL;
}

/* -1 if there is no number that fits. */
static int64_t parse_number(const char **text)
{
	char *end;
	int64_t number;

	if (**text < '0' || **text > '9')
		return -1;
	number = strtoll(*text, &end, 10);
	*text = end;
	return number <= INT32_MAX ? number : -1;
}

static bool skip(const char **text, char c)
{
	if (**text != c)
		return false;
	++*text;
	return true;
}

static bool parse_run(const char **text, mpi_members *members)
{
	int64_t first = MPI_PEER_OUTSIDE, step = 0, count;

	if (skip(text, '?')) {
		count = skip(text, '*') ? parse_number(text) : 1;
	} else {
		first = parse_number(text);
		int64_t last = skip(text, '-') ? parse_number(text) : first;

		step = skip(text, ':') ? parse_number(text) : 1;
		if (first < 0 || last < 0 || step < 1)
			return false;
		step = last < first ? -step : step;
		count = (last - first) / step + 1;
	}
	if (count < 1 || members->count + count > MPI_MOST_MEMBERS)
		return false;
	for (int64_t i = 0; i < count; i++)
		*vec_add(members) = (int32_t)(first + i * step);
	return true;
}

bool mpi_parse_members(const char *text, mpi_members *members)
{
	if (!*text)
		return true;
	do {
		if (!parse_run(&text, members))
			return false;
	} while (skip(&text, ','));
	return !*text;
}
