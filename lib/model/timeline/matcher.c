/* matcher.c: reads the MPI calls of a job, and follows requests from their start to their end. */
#include "model/timeline/matcher.h"

enum { RANK_LIMIT = 1 << 24, LEAST_OPERATION_LIMIT = 150 * 1000, OPERATIONS_PER_RANK = 100 };

struct operation *operation_new(struct matcher *matcher, const struct action *action)
{
	struct operation *operation = matcher->spare_operations;

	if (operation)
		matcher->spare_operations = operation->next;
	else
		operation = xcalloc(1, sizeof(*operation));
	operation->next = operation->same_request = operation->receive = NULL;
	operation->waiter = NULL;
	operation->start = call_of(matcher->event);
	operation->action = *action;
	operation->state = POST_OPEN;
	operation->wildcard = operation->numbered = false;
	operation->posted = 0;
	operation->channel = NULL;
	operation->references = 1;
	matcher->operation_count++;
	return operation;
}

static void drop_waiter(struct matcher *matcher, struct waiter *waiter)
{
	const struct match_handlers *handlers = &matcher->handlers->matches;

	if (!waiter || --waiter->references)
		return;
	if (waiter->wait.cause.process && handlers->wait)
		handlers->wait(handlers->context, &waiter->wait);
	if (matcher->spare_waiters.count < matcher->spare_waiters.capacity)
		matcher->spare_waiters.at[matcher->spare_waiters.count++] = waiter;
	else
		*vec_add(&matcher->spare_waiters) = waiter;
}

void operation_drop(struct matcher *matcher, struct operation *operation)
{
	if (--operation->references)
		return;
	drop_waiter(matcher, operation->waiter);
	if (operation->receive)
		operation_drop(matcher, operation->receive);
	operation->next = matcher->spare_operations;
	matcher->spare_operations = operation;
	matcher->operation_count--;
}

void operation_complete(struct matcher *matcher, struct operation *operation)
{
	if (!matcher->waiter) {
		matcher->waiter =
			matcher->spare_waiters.count
				? matcher->spare_waiters.at[--matcher->spare_waiters.count]
				: xcalloc(1, sizeof(struct waiter));
		matcher->waiter->wait.call = call_of(matcher->event);
		matcher->waiter->wait.cause.process = NULL;
		matcher->waiter->references = 1;
	}
	matcher->waiter->references++;
	operation->waiter = matcher->waiter;
}

static struct key request_key(const struct matcher *matcher, const struct action *action)
{
	return (struct key){action->request, matcher->party, matcher->parties[matcher->party].era};
}

/*
 * Equal handles form a ring, of which the map holds the newest: MPI gives one handle to all the
 * sends that finish at once, and a thread may get a handle before another's wait has returned.
 */
void operation_track(struct matcher *matcher, struct operation *operation)
{
	if (!operation->action.request) {
		operation_complete(matcher, operation);
		return;
	}

	void **slot = keymap_place(&matcher->requests, request_key(matcher, &operation->action));
	struct operation *newest = *slot ? *slot : operation;

	operation->same_request = *slot ? newest->same_request : operation;
	newest->same_request = operation;
	operation->references++;
	*slot = operation;
}

static bool completes(const struct action *end, const struct action *start)
{
	switch (end->kind) {
	case ACTION_SENT:
		return start->kind == ACTION_SEND;
	case ACTION_RECEIVED:
		return start->kind == ACTION_POST && receive_accepts(start, end);
	case ACTION_COLLECTED:
		return action_starts_collective(start);
	default:
		return true;
	}
}

struct operation *operation_take(struct matcher *matcher, const struct action *action)
{
	enum { SEARCH_LIMIT = 16 };
	void **slot = keymap_find(&matcher->requests, request_key(matcher, action));
	struct operation *before = slot ? *slot : NULL;

	for (int i = 0; before && i < SEARCH_LIMIT; i++, before = before->same_request) {
		struct operation *operation = before->same_request;

		if (!completes(action, &operation->action))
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

/* A call that waited for several things is charged to the last of them. */
void operation_blame(struct operation *operation, enum wait_kind kind, const struct call *cause)
{
	struct wait *wait = operation->waiter ? &operation->waiter->wait : NULL;

	if (!wait || cause->start_ns <= wait->call.start_ns || cause->start_ns > wait->call.end_ns)
		return;
	if (!wait->cause.process || cause->start_ns > wait->cause.start_ns ||
	    (cause->start_ns == wait->cause.start_ns && kind < wait->kind)) {
		wait->kind = kind;
		wait->cause = *cause;
	}
}

void party_lose(struct matcher *matcher)
{
	struct party *party = &matcher->parties[matcher->party];

	matcher->ends_ns[matcher->party] = INT64_MIN;
	party->lost = party->process->timeline->unmatched = true;
}

static void end_request(struct matcher *matcher, const struct action *action)
{
	struct operation *operation = operation_take(matcher, action);

	if (!operation)
		return;
	if (operation->action.kind == ACTION_POST) {
		message_abandon(matcher, operation, action->kind == ACTION_CANCELLED);
		return;
	}
	/* A cancelled send may have been paired already, with the next one's receive. */
	if (action->kind == ACTION_CANCELLED)
		party_lose(matcher);
	else if (action->kind == ACTION_SENT)
		message_sent(matcher, operation);
	else if (action->kind == ACTION_COLLECTED)
		operation_complete(matcher, operation);
	operation_drop(matcher, operation);
}

static void read_action(struct matcher *matcher, const struct action *action)
{
	switch (action->kind) {
	case ACTION_SEND:
		return message_send(matcher, action);
	case ACTION_POST:
		return message_post(matcher, action);
	case ACTION_RECEIVED:
		return message_received(matcher, action);
	case ACTION_PROBED:
		return message_probed(matcher, action);
	case ACTION_SENT:
	case ACTION_COLLECTED:
	case ACTION_CANCELLED:
	case ACTION_FREED:
		return end_request(matcher, action);
	case ACTION_ALL_TO_ALL:
	case ACTION_FROM_ROOT:
	case ACTION_TO_ROOT:
	case ACTION_AMONG_SOME:
		return collective_enter(matcher, action);
	default:
		return;
	}
}

static void read_event(struct matcher *matcher, const struct event *event)
{
	const struct action *end = event->actions + event->action_count;

	matcher->event = event;
	if (event->kind == EVENT_LOST || matcher->operation_count > 2 * matcher->operation_limit ||
	    matcher->channels.count > matcher->operation_limit)
		party_lose(matcher);
	if (matcher->parties[matcher->party].lost)
		return;
	for (const struct action *action = event->actions; action < end; action++) {
		if (event->kind == EVENT_SPAN)
			read_action(matcher, action);
		else if (action_starts_collective(action))
			collectives_unseen(matcher, action, (uint64_t)event->duration_ns);
		else
			messages_unseen(matcher, action, (uint64_t)event->duration_ns);
	}
	if (matcher->blocking_receive)
		message_abandon(matcher, matcher->blocking_receive, true);
	drop_waiter(matcher, matcher->waiter);
	matcher->blocking_receive = NULL;
	matcher->waiter = NULL;
}

/* Makes parties of the first world among the processes. Returns how many. */
static size_t add_world(struct party *parties, struct process *const *processes, size_t first,
			size_t count)
{
	size_t end = first, ranks = 0;

	for (; end < count && !strcmp(processes[end]->head.world, processes[first]->head.world);
	     end++)
		if (processes[end]->head.rank < RANK_LIMIT)
			ranks = MAX(ranks, (size_t)MAX(processes[end]->head.rank, 0) + 1);

	uint32_t *of_rank =
		memset(xcalloc(ranks, sizeof(uint32_t)), 0xff, ranks * sizeof(uint32_t));

	for (size_t i = first; i < end; i++) {
		const struct process_head *head = &processes[i]->head;
		size_t rank = (size_t)MAX(head->rank, 0);

		parties[i] = (struct party){processes[i], (uint32_t)first, of_rank, ranks};
		if (rank < ranks && head->uses_mpi)
			of_rank[rank] = (uint32_t)i;
	}
	return end - first;
}

static int64_t end_of(const struct timeline *timeline)
{
	int64_t last_ns = timeline->facts.last_ns;

	return timeline->aligned
		       ? timeline->shift_ns + last_ns + (int64_t)(timeline->drift * (double)last_ns)
		       : INT64_MAX;
}

static void drop_requests(struct matcher *matcher)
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

static void finish(struct matcher *matcher)
{
	messages_finish(matcher);
	collectives_finish(matcher);
	drop_requests(matcher);
	for (struct operation *spare; (spare = matcher->spare_operations); free(spare))
		matcher->spare_operations = spare->next;
	vec_each(spare, &matcher->spare_waiters)
		free(*spare);
	vec_release(&matcher->spare_waiters);
	vec_release(&matcher->gathering);
	for (size_t i = 0; i < matcher->party_count; i++) {
		vec_release(&matcher->parties[i].held);
		if (matcher->parties[i].world == i)
			free(matcher->parties[i].of_rank);
	}
	free(matcher->parties);
	free(matcher->ends_ns);
}

int stream_match(const struct process_set *processes, const struct stream_handlers *handlers,
		 struct error *err)
{
	struct timeline_reader *reader = stream_open(processes->at, processes->count, NULL, err);
	const struct event *event;
	int status;

	if (!reader)
		return -1;

	struct matcher matcher = {handlers, xcalloc(processes->count, sizeof(struct party)),
				  xcalloc(processes->count, sizeof(int64_t)), processes->count};

	matcher.operation_limit = LEAST_OPERATION_LIMIT + OPERATIONS_PER_RANK * processes->count;
	for (size_t i = 0; i < processes->count; i++)
		matcher.ends_ns[i] = end_of(processes->at[i]->timeline);
	for (size_t i = 0; i < processes->count;)
		i += add_world(matcher.parties, processes->at, i, processes->count);
	while ((status = timeline_next(reader, &event, err)) > 0) {
		if (handlers->event)
			handlers->event(handlers->matches.context, event, stream_process(reader));
		if (event->action_count || event->kind == EVENT_LOST) {
			matcher.party = stream_process(reader);
			read_event(&matcher, event);
		}
	}
	finish(&matcher);
	timeline_close(reader);
	return status;
}
