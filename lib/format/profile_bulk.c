/* The NUL after the buffered bytes matches nothing here, and so ends every scan. */
#include "format/profile_bulk.h"

#include <string.h>

enum { MOST_DECIMAL_DIGITS = 18, MOST_HEX_DIGITS = 16 };

/* These take a field and the character after it, and return false if either is not there. */
static inline bool take_word(char **at, const char *end, const char *word)
{
	if ((size_t)(end - *at) < strlen(word) || memcmp(*at, word, strlen(word)) != 0)
		return false;
	*at += strlen(word);
	return true;
}

static inline bool take_number(char **at, char after, uint64_t *value)
{
	char *first = *at, *next = first;
	uint64_t sum = 0;

	for (unsigned digit; (digit = (unsigned)(*next - '0')) < 10; next++)
		sum = sum * 10 + digit;
	*value = sum;
	*at = next + 1;
	return *next == after && (size_t)(next - first - 1) < MOST_DECIMAL_DIGITS;
}

static inline bool take_id(char **at, char after, size_t limit, uint32_t *id)
{
	uint64_t value;
	bool taken = take_number(at, after, &value);

	*id = (uint32_t)value;
	return taken && value < limit;
}

static inline bool take_own_id(char **at, size_t expected)
{
	uint64_t value;

	return take_number(at, '\t', &value) && value == expected;
}

static inline bool take_address(char **at, uint64_t *value)
{
	char *first = *at, *next = first;
	uint64_t sum = 0;

	for (; (unsigned)(*next - '0') < 10 || (unsigned)(*next - 'a') < 6; next++)
		sum = sum << 4 | (uint64_t)((*next & 15) + (*next >> 6) * 9);
	*value = sum;
	*at = next + 1;
	return *next == '\n' && (size_t)(next - first - 1) < MOST_HEX_DIGITS;
}

#define append(vec, item) \
	(*((vec)->count < (vec)->capacity ? &(vec)->at[(vec)->count++] : vec_add(vec)) = (item))

static inline bool take_frame(char **at, const char *end, struct process *process)
{
	struct frame frame = {FRAME_CODE, .name = "", .file = "", .library = ""};

	if (!take_word(at, end, "frame\t") || !take_own_id(at, process->frames.count) ||
	    !take_word(at, end, "code\t") ||
	    !take_id(at, '\t', process->modules.count, &frame.module) ||
	    !take_address(at, &frame.address))
		return false;
	append(&process->frames, frame);
	return true;
}

static inline bool take_path(char **at, const char *end, struct process *process)
{
	struct path path;

	if (!take_word(at, end, "path\t") || !take_own_id(at, process->paths.count) ||
	    !take_id(at, '\t', process->paths.count, &path.parent) ||
	    !take_id(at, '\n', process->frames.count, &path.frame))
		return false;
	append(&process->paths, path);
	return true;
}

static inline bool take_cost(char **at, const char *end, struct process *process)
{
	struct cost cost;
	uint64_t self;

	if (!take_word(at, end, "cost\t") ||
	    !take_id(at, '\t', process->threads.count, &cost.thread) ||
	    !take_id(at, '\t', process->metrics.count, &cost.metric) ||
	    !take_id(at, '\t', process->paths.count, &cost.path) ||
	    !take_number(at, '\t', &cost.count) || !take_number(at, '\n', &self))
		return false;
	cost.self = (int64_t)self;
	append(&process->costs, cost);
	return true;
}

size_t profile_read_bulk(struct lines *lines, struct process *process)
{
	const char *end = lines->end;
	char *at = lines->next;
	size_t count = 0;

	for (; *at == 'p'   ? take_path(&at, end, process)
	       : *at == 'c' ? take_cost(&at, end, process)
			    : take_frame(&at, end, process);
	     count++)
		lines->next = at;
	lines->number += count;
	return count;
}
