/*
 * launches.c: numbers the launches of a script in order of time. Their ranks know only the
 * launcher's id, which is new in each run, and so would match no world of another run or repeat.
 */
#include <inttypes.h>

#include "format/input/sources.h"

#define NUMBERED_PREFIX "launch-"

struct launch {
	const struct process_head *first; /* to start */
	uint32_t id;
};

static int by_start(const void *left, const void *right)
{
	const struct process_head *a = ((const struct launch *)left)->first,
				  *b = ((const struct launch *)right)->first;

	return COMPARE(a->repeat, b->repeat) ?:
	       COMPARE(a->start_unix_ns, b->start_unix_ns) ?: strcmp(a->world, b->world);
}

static bool is_launchers_id(const char *world)
{
	return *world && !has_prefix(world, NUMBERED_PREFIX) && !has_prefix(world, "spawn-");
}

/* Numbers the process whatever its world is called. */
static uint32_t process_id(struct strtab *ids, const struct process_head *head, struct strbuf *key)
{
	key->length = 0;
	strbuf_format(key, "%s\t%" PRIu64 "\t%" PRId64 "\t%" PRId64 "\t%s\t%" PRId64, head->job,
		      head->repeat, head->rank, head->start_unix_ns, head->host, head->pid);
	return strtab_intern(ids, key->data, key->length);
}

static uint32_t launch_id(struct strtab *ids, const struct process_head *head, struct strbuf *key)
{
	key->length = 0;
	strbuf_format(key, "%" PRIu64 "\t%s", head->repeat, head->world);
	return strtab_intern(ids, key->data, key->length);
}

void sources_recall_launches(struct sources *sources)
{
	struct strtab ids = {0};
	struct strbuf key = {0};
	const char **numbered = xcalloc(2 * sources->list.count, sizeof(*numbered)); /* by id */

	vec_each(source, &sources->list) {
		const struct process_head *head = &source->outline->head;

		if (source->container && has_prefix(head->world, NUMBERED_PREFIX))
			numbered[process_id(&ids, head, &key)] = head->world;
	}
	for (int pass = 0; pass < 2 && ids.strings.count; pass++)
		vec_each(source, &sources->list) {
			struct process *outline = source->outline;

			if (!is_launchers_id(outline->head.world))
				continue;
			const char **name = &numbered[launch_id(&ids, &outline->head, &key)];

			if (!pass)
				*name = *name ?: numbered[process_id(&ids, &outline->head, &key)];
			else if (*name)
				outline->head.world = arena_string(&outline->arena, *name);
		}
	strtab_release(&ids);
	strbuf_release(&key);
	free(numbered);
}

/* For each source, the number of its launch within its repeat, or 0. The caller frees them. */
static uint32_t *launch_numbers(const struct sources *sources)
{
	uint32_t *of_source = xcalloc(sources->list.count, sizeof(*of_source));
	uint32_t *of_id = xcalloc(sources->list.count + 1, sizeof(*of_id));
	struct idmap ids = {0}, numbered_repeats = {0}, repeats = {0};
	VEC(struct launch) launches = {0};
	struct strtab worlds = {0};

	for (size_t i = 0; i < sources->list.count; i++) {
		const struct process_head *head = &sources->list.at[i].outline->head;
		uint32_t repeat = idmap_intern(&repeats, head->repeat, repeats.count);

		if (has_prefix(head->world, NUMBERED_PREFIX))
			idmap_intern(&numbered_repeats, head->repeat, 0);
		if (!is_launchers_id(head->world))
			continue;
		uint32_t world = strtab_intern(&worlds, head->world, strlen(head->world));
		uint32_t index = idmap_intern(&ids, id_pair(repeat, world), launches.count);

		vec_resize(&launches, ids.count);
		struct launch *launch = &launches.at[index];

		if (!launch->first || head->start_unix_ns < launch->first->start_unix_ns)
			*launch = (struct launch){head, index + 1};
		of_source[i] = index + 1;
	}
	vec_sort(&launches, by_start);
	vec_each(launch, &launches) {
		bool follows =
			launch > launches.at && launch[-1].first->repeat == launch->first->repeat;

		if (idmap_get(&numbered_repeats, launch->first->repeat) == NONE)
			of_id[launch->id] = follows ? of_id[launch[-1].id] + 1 : 1;
	}
	for (size_t i = 0; i < sources->list.count; i++)
		of_source[i] = of_id[of_source[i]];
	strtab_release(&worlds);
	vec_release(&launches);
	idmap_release(&repeats);
	idmap_release(&numbered_repeats);
	idmap_release(&ids);
	free(of_id);
	return of_source;
}

bool sources_number_launches(struct sources *sources)
{
	/* Reading a merged file out of its order may take a pass over it for each launch. */
	enum { MOST_TO_REORDER = 8 };
	uint32_t *numbers = launch_numbers(sources), most = 0;
	bool in_repeats = false;

	for (size_t i = 0; i < sources->list.count; i++) {
		struct process *outline = sources->list.at[i].outline;

		if (!numbers[i])
			continue;
		outline->head.world =
			arena_format(&outline->arena, NUMBERED_PREFIX "%u", numbers[i]);
		in_repeats |= outline->head.repeat != 0;
		most = MAX(most, numbers[i]);
	}
	/* The spreads in the head of such a file took each repeat's ranks for further ones. */
	sources->selection.totals_suffice &= !in_repeats;
	free(numbers);
	return in_repeats || (most > 1 && most <= MOST_TO_REORDER);
}
