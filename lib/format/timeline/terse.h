/*
 * terse.h: what a terse chunk leaves out, which its writer and its reader work out alike. See
 * formats/timeline.md.
 */
#pragma once

#include "model/timeline.h"

#define TERSE_WORD "terse"
#define FLAT_WORD "flat" /* a gap counts from the end of the span before it */

/* The actions of a span's line. */
struct action_run {
	uint32_t first;
	uint32_t count; /* 0 unless their numbers are consecutive */
};

/* The last line with actions that came after one that began with a certain action. */
struct sequel {
	uint32_t path;
	struct action_run actions;
};

struct sequels {
	struct sequel *at; /* one for each action, and one for the start of the chunk */
	struct sequel *expected;
};

/* The caller frees `at`. */
static inline struct sequels sequels_new(size_t action_count)
{
	struct sequel *at = xcalloc(action_count + 1, sizeof(*at));

	return (struct sequels){at, at + action_count};
}

/* What a span of that path has if its line names no actions. */
static inline struct action_run sequels_imply(const struct sequels *sequels, uint32_t path)
{
	return sequels->expected->path == path ? sequels->expected->actions
					       : (struct action_run){0};
}

/* For each span that has actions, named or implied. */
static inline void sequels_follow(struct sequels *sequels, uint32_t path, struct action_run actions)
{
	*sequels->expected = (struct sequel){path, actions};
	sequels->expected = &sequels->at[actions.first];
}

/* For a span whose line says that it has none. */
static inline void sequels_refute(struct sequels *sequels)
{
	sequels->expected->actions.count = 0;
}

/* `index` counts the actions of the line. */
static inline void action_run_add(struct action_run *run, size_t index, uint32_t number)
{
	if (!index)
		*run = (struct action_run){number, 1};
	else
		run->count = run->count && number == run->first + index ? run->count + 1 : 0;
}

/* Gives the previous action of a kind a new count, and as many bytes for each as it had. */
static inline void action_recount(struct action *action, uint64_t count)
{
	if (action->count && count != action->count) {
		action->bytes = action->bytes / action->count * count;
		action->bytes_in = action->bytes_in / action->count * count;
	}
	action->count = count;
}
