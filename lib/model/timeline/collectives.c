/* collectives.c: brings together the members' parts in the n-th collective on each communicator. */
#include "model/timeline/matcher.h"

struct collective {
	struct key key;
	struct collective *older, *newer;
	struct operation *members; /* the last to enter is first */
	struct operation *root;
	int64_t entered;
};

/* How many collectives the rank being read has entered on the step's communicator. */
static uint64_t *counter_of(struct matcher *matcher)
{
	struct party *party = matcher->party;
	uint64_t comm = matcher->step->envelope.comm;

	if (party->last_counter && party->last_comm == comm)
		return party->last_counter;

	void **slot =
		keymap_place(&matcher->counters, (struct key){comm, matcher->step->call.process});

	if (!*slot)
		*slot = memset(pool_take(&matcher->counter_pool, sizeof(uint64_t)), 0,
			       sizeof(uint64_t));
	party->last_comm = comm;
	return party->last_counter = *slot;
}

static void tell_of_gathering(struct matcher *matcher, const struct collective *collective)
{
	matcher->gathering.count = 0;
	for (const struct operation *member = collective->members; member; member = member->next) {
		if (!member->blocks)
			return;
		*vec_add(&matcher->gathering) = member->start;
	}
	matcher->handlers.gathering(matcher->handlers.context, matcher->gathering.at,
				    matcher->gathering.count);
}

/* Who was last is known only if every member was recorded. */
static void blame(struct matcher *matcher, const struct collective *collective, bool whole)
{
	const struct operation *last = collective->members;
	enum action_kind kind = last->kind;

	for (struct operation *member = collective->members; member; member = member->next) {
		if (member->kind != kind)
			continue;
		if (kind == ACTION_FROM_ROOT && collective->root)
			operation_blame(member, WAIT_COLLECTIVE, &collective->root->start);
		else if (whole && (kind == ACTION_ALL_TO_ALL || member == collective->root))
			operation_blame(member, WAIT_COLLECTIVE, &last->start);
	}
	if (whole && kind == ACTION_ALL_TO_ALL && matcher->handlers.gathering)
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
	pool_put(&matcher->collective_pool, collective);
}

static struct collective *collective_at(struct matcher *matcher, struct key key)
{
	void **slot = keymap_place(&matcher->collectives, key);

	if (!*slot) {
		struct collective *collective = *slot =
			pool_take(&matcher->collective_pool, sizeof(*collective));

		*collective = (struct collective){.key = key, .older = matcher->newest};
		*(matcher->newest ? &matcher->newest->newer : &matcher->oldest) = collective;
		matcher->newest = collective;
	}
	return *slot;
}

void collective_enter(struct matcher *matcher)
{
	const struct party *party = matcher->party;
	const struct step *step = matcher->step;
	int32_t root = step->envelope.peer, size = step->envelope.tag;

	if (size < 2 || !step->envelope.comm)
		return;

	uint64_t number = (*counter_of(matcher))++;

	/* Which members wait for which depends on a topology that is not recorded. */
	if (step->kind == ACTION_AMONG_SOME)
		return;
	while (matcher->oldest && matcher->operation_count > matcher->operation_limit / 2)
		conclude(matcher, matcher->oldest, false);

	struct collective *collective =
		collective_at(matcher, (struct key){step->envelope.comm, number, party->world});
	struct operation *member = operation_new(matcher);

	member->blocks = !step->request;
	operation_track(matcher, member);
	member->next = collective->members;
	collective->members = member;
	if (step->kind != ACTION_ALL_TO_ALL && root == party->rank)
		collective->root = member;
	if (++collective->entered >= size)
		conclude(matcher, collective, true);
}

void collectives_unseen(struct matcher *matcher, uint64_t count)
{
	*counter_of(matcher) += count;
}

void collectives_finish(struct matcher *matcher)
{
	while (matcher->oldest)
		conclude(matcher, matcher->oldest, false);
	pool_release(&matcher->counter_pool);
	pool_release(&matcher->collective_pool);
	vec_release(&matcher->gathering);
	free(matcher->counters.entries);
	free(matcher->collectives.entries);
}
