/* collectives.c: brings together the members' parts in the n-th collective on each communicator. */
#include "model/timeline/matcher.h"

struct collective {
	struct key key;
	struct collective *older, *newer;
	struct operation *members; /* the last to enter is first */
	struct operation *root;
	int64_t entered;
};

/* How many collectives the rank being read has entered on the communicator. */
static uint64_t *counter_of(struct matcher *matcher, uint64_t comm)
{
	void **slot = keymap_place(&matcher->counters, (struct key){comm, matcher->party});

	if (!*slot)
		*slot = xcalloc(1, sizeof(uint64_t));
	return *slot;
}

static void tell_of_gathering(struct matcher *matcher, const struct collective *collective)
{
	matcher->gathering.count = 0;
	for (const struct operation *member = collective->members; member; member = member->next) {
		if (member->action.request)
			return;
		*vec_add(&matcher->gathering) = member->start;
	}
	matcher->handlers->gathering(matcher->handlers->matches.context, matcher->gathering.at,
				     matcher->gathering.count);
}

/* Who was last is known only if every member was recorded. */
static void blame(struct matcher *matcher, const struct collective *collective, bool whole)
{
	const struct operation *last = collective->members;
	enum action_kind kind = last->action.kind;

	for (struct operation *member = collective->members; member; member = member->next) {
		if (member->action.kind != kind)
			continue;
		if (kind == ACTION_FROM_ROOT && collective->root)
			operation_blame(member, WAIT_COLLECTIVE, &collective->root->start);
		else if (whole && (kind == ACTION_ALL_TO_ALL || member == collective->root))
			operation_blame(member, WAIT_COLLECTIVE, &last->start);
	}
	if (whole && kind == ACTION_ALL_TO_ALL && matcher->handlers->gathering)
		tell_of_gathering(matcher, collective);
}

static void conclude(struct matcher *matcher, struct collective *collective, bool whole)
{
	blame(matcher, collective, whole);
	for (struct operation *member; (member = collective->members);) {
		collective->members = member->next;
		operation_drop(matcher, member);
	}
	*(collective->older ? &collective->older->newer : &matcher->oldest) = collective->newer;
	*(collective->newer ? &collective->newer->older : &matcher->newest) = collective->older;
	keymap_remove(&matcher->collectives, keymap_find(&matcher->collectives, collective->key));
	free(collective);
}

static struct collective *collective_at(struct matcher *matcher, struct key key)
{
	void **slot = keymap_place(&matcher->collectives, key);

	if (!*slot) {
		struct collective *collective = *slot = xrealloc(NULL, 1, sizeof(*collective));

		*collective = (struct collective){.key = key, .older = matcher->newest};
		*(matcher->newest ? &matcher->newest->newer : &matcher->oldest) = collective;
		matcher->newest = collective;
	}
	return *slot;
}

void collective_enter(struct matcher *matcher, const struct action *action)
{
	const struct party *party = &matcher->parties[matcher->party];

	if (action->tag < 2 || !action->comm)
		return;

	uint64_t number = (*counter_of(matcher, action->comm))++;

	/* Which members wait for which depends on a topology that is not recorded. */
	if (action->kind == ACTION_AMONG_SOME)
		return;
	while (matcher->oldest && matcher->operation_count > matcher->operation_limit / 2)
		conclude(matcher, matcher->oldest, false);

	struct collective *collective =
		collective_at(matcher, (struct key){action->comm, number, party->world});
	struct operation *member = operation_new(matcher, action);

	operation_track(matcher, member);
	member->next = collective->members;
	collective->members = member;
	if (action->kind != ACTION_ALL_TO_ALL && action->peer == party->process->head.rank)
		collective->root = member;
	if (++collective->entered >= action->tag)
		conclude(matcher, collective, true);
}

void collectives_unseen(struct matcher *matcher, const struct action *action, uint64_t count)
{
	*counter_of(matcher, action->comm) += count;
}

void collectives_finish(struct matcher *matcher)
{
	while (matcher->oldest)
		conclude(matcher, matcher->oldest, false);
	for (size_t i = 0; i < matcher->counters.size; i++)
		free(matcher->counters.entries[i].value);
	free(matcher->counters.entries);
	free(matcher->collectives.entries);
}
