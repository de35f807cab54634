/*
 * requests.c: follows requests from their start to their end.
 *
 * Most end soon and in order, so a process's newest are in a short queue, and only older ones in a
 * map. There, equal handles form a ring, of which the map holds the newest: MPI gives one handle to
 * all the sends that finish at once, and a thread may get a handle before another's wait has
 * returned.
 */
#include "model/timeline/matcher.h"

static void drop_first_recent(struct party *party)
{
	party->first_recent = --party->recent_count ? party->first_recent + 1 : 0;
}

static struct key key_of(const struct matcher *matcher, uint64_t handle)
{
	return (struct key){handle, matcher->step->call.process, matcher->party->era};
}

static __attribute__((noinline)) void move_oldest_to_map(struct matcher *matcher)
{
	const struct request *oldest = recent_at(matcher->party, 0);
	struct operation *operation = oldest->operation;
	void **slot = keymap_place(&matcher->requests, key_of(matcher, oldest->handle));
	struct operation *newest = *slot ? *slot : operation;

	operation->same_request = *slot ? newest->same_request : operation;
	newest->same_request = operation;
	*slot = operation;
	matcher->party->mapped_requests++;
	drop_first_recent(matcher->party);
}

void request_open(struct matcher *matcher, struct operation *operation)
{
	struct party *party = matcher->party;

	operation->references++;
	if (party->recent_count == RECENT_REQUESTS)
		move_oldest_to_map(matcher);
	*recent_at(party, party->recent_count++) =
		(struct request){matcher->step->request, operation};
}

void requests_forget(struct matcher *matcher)
{
	while (matcher->party->recent_count)
		move_oldest_to_map(matcher);
	matcher->party->era++;
	matcher->party->mapped_requests = 0;
}

static inline bool completes(const struct step *end, const struct operation *start)
{
	switch (end->kind) {
	case ACTION_SENT:
		return start->kind == ACTION_SEND;
	case ACTION_RECEIVED:
		return start->kind == ACTION_POST &&
		       receive_accepts(&start->envelope, &end->envelope);
	case ACTION_COLLECTED:
		return starts_collective(start->kind);
	default:
		return true;
	}
}

static __attribute__((noinline)) struct operation *take_from_map(struct matcher *matcher)
{
	enum { SEARCH_LIMIT = 16 };
	void **slot = keymap_find(&matcher->requests, key_of(matcher, matcher->step->request));
	struct operation *before = slot ? *slot : NULL;

	for (int i = 0; before && i < SEARCH_LIMIT; i++, before = before->same_request) {
		struct operation *operation = before->same_request;

		if (!completes(matcher->step, operation))
			continue;
		before->same_request = operation->same_request;
		if (before == operation)
			keymap_remove(&matcher->requests, slot);
		else if (*slot == operation)
			*slot = before;
		matcher->party->mapped_requests--;
		return operation;
	}
	return NULL;
}

struct operation *request_take(struct matcher *matcher)
{
	struct party *party = matcher->party;
	struct operation *operation = party->mapped_requests ? take_from_map(matcher) : NULL;

	for (size_t i = 0; !operation && i < party->recent_count; i++) {
		const struct request *request = recent_at(party, i);

		if (request->handle != matcher->step->request ||
		    !completes(matcher->step, request->operation))
			continue;
		operation = request->operation;
		for (; i; i--)
			*recent_at(party, i) = *recent_at(party, i - 1);
		drop_first_recent(party);
	}
	return operation;
}

void requests_finish(struct matcher *matcher)
{
	for (size_t i = 0; i < matcher->job->count; i++)
		for (size_t k = 0; k < matcher->parties[i].recent_count; k++)
			operation_drop(matcher, recent_at(&matcher->parties[i], k)->operation);
	for (size_t i = 0; i < matcher->requests.size; i++) {
		struct operation *newest = matcher->requests.entries[i].value;

		for (struct operation *next = newest ? newest->same_request : NULL, *at;
		     (at = next);) {
			next = at == newest ? NULL : at->same_request;
			operation_drop(matcher, at);
		}
	}
	free(matcher->requests.entries);
}
