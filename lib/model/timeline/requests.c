/*
 * requests.c: follows requests from their start to their end.
 *
 * Equal handles form a ring, of which the map holds the newest: MPI gives one handle to all the
 * sends that finish at once, and a thread may get a handle before another's wait has returned.
 */
#include "model/timeline/matcher.h"

void request_open(struct matcher *matcher, struct operation *operation)
{
	void **slot = keymap_place(&matcher->requests, request_key(matcher, matcher->step));
	struct operation *newest = *slot ? *slot : operation;

	operation->same_request = *slot ? newest->same_request : operation;
	newest->same_request = operation;
	operation->references++;
	*slot = operation;
}

static bool completes(const struct step *end, const struct operation *start)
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

struct operation *request_take(struct matcher *matcher)
{
	enum { SEARCH_LIMIT = 16 };
	void **slot = keymap_find(&matcher->requests, request_key(matcher, matcher->step));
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
		return operation;
	}
	return NULL;
}

void requests_finish(struct matcher *matcher)
{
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
