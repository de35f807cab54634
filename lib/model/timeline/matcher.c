/* matcher.c: hands each step of a job to the part that matches its kind. */
#include "model/timeline/matcher.h"

enum { RANK_LIMIT = 1 << 24, LEAST_OPERATION_LIMIT = 150 * 1000, OPERATIONS_PER_RANK = 100 };

void party_lose(struct matcher *matcher)
{
	matcher->ends_ns[matcher->step->call.process] = INT64_MIN;
	matcher->party->lost = matcher->party->timeline->unmatched = true;
}

static void end_request(struct matcher *matcher)
{
	struct operation *operation = request_take(matcher);
	unsigned kind = matcher->step->kind;

	if (!operation)
		return;
	if (operation->kind == ACTION_POST) {
		message_abandon(matcher, operation, kind == ACTION_CANCELLED);
		return;
	}
	/* A cancelled send may have been paired already, with the next one's receive. */
	if (kind == ACTION_CANCELLED)
		party_lose(matcher);
	else if (kind == ACTION_SENT)
		message_sent(matcher, operation);
	else if (kind == ACTION_COLLECTED)
		operation_complete(matcher, operation);
	operation_drop(matcher, operation);
}

static void count_unseen(struct matcher *matcher)
{
	const struct step *step = matcher->step;
	uint64_t count = (uint64_t)(step->call.end_ns - step->call.start_ns);

	if (starts_collective((unsigned)step->request))
		collectives_unseen(matcher, count);
	else
		messages_unseen(matcher, count);
}

static inline void read_action(struct matcher *matcher)
{
	switch (matcher->step->kind) {
	case ACTION_SEND:
		return message_send(matcher);
	case STEP_RECEIVE:
		return message_receive(matcher);
	case ACTION_POST:
		return message_post(matcher);
	case ACTION_RECEIVED:
		return message_received(matcher);
	case ACTION_PROBED:
		return message_probed(matcher);
	case ACTION_SENT:
	case ACTION_COLLECTED:
	case ACTION_CANCELLED:
	case ACTION_FREED:
		return end_request(matcher);
	case ACTION_ALL_TO_ALL:
	case ACTION_FROM_ROOT:
	case ACTION_TO_ROOT:
	case ACTION_AMONG_SOME:
		return collective_enter(matcher);
	case STEP_UNSEEN:
		return count_unseen(matcher);
	default:
		return;
	}
}

static inline void read_call(struct matcher *matcher, const struct step *step)
{
	matcher->step = step;
	matcher->party = &matcher->parties[step->call.process];
	if (step->kind == STEP_LOST || matcher->operation_count > 2 * matcher->operation_limit ||
	    matcher->channels.count > matcher->operation_limit)
		party_lose(matcher);
	if (matcher->party->lost)
		return;
	do {
		matcher->step = step;
		read_action(matcher);
	} while (step++->has_more);
	if (matcher->blocking_receive)
		message_abandon(matcher, matcher->blocking_receive, true);
	waiter_drop(matcher, matcher->waiter);
	matcher->blocking_receive = NULL;
	matcher->waiter = NULL;
}

void matcher_pass_waits(struct matcher *matcher)
{
	if (matcher->wait_count && matcher->handlers.waits)
		matcher->handlers.waits(matcher->handlers.context, matcher->waits,
					matcher->wait_count);
	matcher->wait_count = 0;
}

static void tell_of_event(struct matcher *matcher, const struct step *step)
{
	struct event event = step_event(step, matcher->job);

	matcher_pass_waits(matcher);
	if (matcher->handlers.event)
		matcher->handlers.event(matcher->handlers.context, &event, &step->call);
}

static void read_slice(void *context, const struct slice *slice)
{
	struct matcher *matcher = context;
	size_t unforeseen = matcher->job->count > CROWD_PROCESSES ? 0 : SIZE_MAX;

	for (size_t i = 0; i < slice->order.count; i++) {
		const struct step *step = &slice->steps[time_order_at(&slice->order, i)];

		if (i == unforeseen)
			unforeseen = matcher_foresee(matcher, slice, i);
		if (step->kind == STEP_EVENT)
			tell_of_event(matcher, step);
		else
			read_call(matcher, step);
	}
}

static int64_t end_of(const struct timeline *timeline)
{
	int64_t last_ns = timeline->facts.last_ns;

	return timeline->aligned
		       ? timeline->shift_ns + last_ns + (int64_t)(timeline->drift * (double)last_ns)
		       : INT64_MAX;
}

/* Makes parties of the repeat's processes in the world that starts at `first`. Returns its end. */
static size_t add_world(struct matcher *matcher, uint64_t repeat, size_t first)
{
	struct process *const *processes = matcher->job->at;
	size_t end = first, ranks = 0;

	for (; end < matcher->job->count &&
	       !strcmp(processes[end]->head.world, processes[first]->head.world);
	     end++)
		if (processes[end]->head.rank < RANK_LIMIT)
			ranks = MAX(ranks, (size_t)process_rank(processes[end]) + 1);

	uint32_t *of_rank =
		memset(xcalloc(ranks, sizeof(uint32_t)), 0xff, ranks * sizeof(uint32_t));

	for (size_t i = first; i < end; i++) {
		const struct process *process = processes[i];

		matcher->parties[i] = (struct party){.of_rank = of_rank,
						     .ranks = (uint32_t)ranks,
						     .world = (uint32_t)first,
						     .rank = process->head.rank,
						     .timeline = process->timeline};
		if (!process_is_in_repeat(process, repeat))
			continue;
		matcher->ends_ns[i] = end_of(process->timeline);
		matcher->operation_limit += OPERATIONS_PER_RANK;
		if ((size_t)process_rank(process) < ranks && process->head.uses_mpi)
			of_rank[process_rank(process)] = (uint32_t)i;
	}
	return end;
}

static void finish(struct matcher *matcher)
{
	messages_finish(matcher);
	collectives_finish(matcher);
	requests_finish(matcher);
	matcher_pass_waits(matcher);
	pool_release(&matcher->operation_pool);
	pool_release(&matcher->waiter_pool);
	for (size_t i = 0; i < matcher->job->count; i++) {
		vec_release(&matcher->parties[i].held);
		if (matcher->parties[i].world == i)
			free(matcher->parties[i].of_rank);
	}
	free(matcher->parties);
	free(matcher->ends_ns);
}

int stream_match(const struct process_set *job, uint64_t repeat,
		 const struct stream_handlers *handlers, struct error *err)
{
	struct step_reader *reader = steps_open(job, repeat, handlers->wishes, err);

	if (!reader)
		return -1;

	struct matcher matcher = {.handlers = *handlers,
				  .job = job,
				  .parties = xaligned(job->count, sizeof(struct party)),
				  .ends_ns = xcalloc(job->count, sizeof(int64_t)),
				  .operation_limit = LEAST_OPERATION_LIMIT};

	for (size_t i = 0; i < job->count;)
		i = add_world(&matcher, repeat, i);

	int status = steps_read(reader, read_slice, &matcher, err);

	finish(&matcher);
	return status;
}
