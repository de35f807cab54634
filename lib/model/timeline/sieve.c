/* sieve.c: matches a whole job, and passes on what concerns the chosen ranks, threads and times. */
#include "model/timeline/critical.h"
#include "model/timeline/match.h"

struct sieve {
	const struct selection *selection;
	struct process **chosen;
	struct match_handlers handlers;
	const struct catalog *catalog;
	bool takes_all;
};

static inline bool takes_call(const struct sieve *sieve, const struct call *call)
{
	const struct ranges *threads = &sieve->selection->threads;

	return sieve->chosen[call->process] &&
	       (!threads->count || ranges_contain(threads, call->thread));
}

static bool takes_time(const struct selection *selection, int64_t start_ns, int64_t end_ns)
{
	return !selection->has_window ||
	       (start_ns < selection->to_ns && end_ns > selection->from_ns);
}

static void sift_message(void *context, const struct message *message)
{
	const struct sieve *sieve = context;

	if (takes_call(sieve, &message->send) && takes_call(sieve, &message->receive) &&
	    takes_time(sieve->selection, message->send.start_ns, message->receive.end_ns))
		sieve->handlers.message(sieve->handlers.context, message);
}

static void sift_waits(void *context, struct wait *waits, size_t count)
{
	const struct sieve *sieve = context;
	size_t kept = sieve->takes_all ? count : 0;

	if (sieve->handlers.path)
		critical_path_see_waits(sieve->handlers.path, waits, count);
	if (!sieve->handlers.waits)
		return;
	for (size_t i = kept; i < count; i++)
		if (takes_call(sieve, &waits[i].call) &&
		    takes_time(sieve->selection, waits[i].call.start_ns, waits[i].cause.start_ns) &&
		    kept++ != i)
			waits[kept - 1] = waits[i];
	sieve->handlers.waits(sieve->handlers.context, waits, kept);
}

static void sift_event(void *context, const struct event *event, const struct call *call)
{
	const struct sieve *sieve = context;
	const struct match_handlers *handlers = &sieve->handlers;

	if (handlers->path)
		critical_path_see_event(handlers->path, event, call->process);
	if (handlers->sample && event_is_sample(event))
		handlers->sample(handlers->context, event, call->process);
	if (handlers->unended && event_is_unfinished_mpi(event, sieve->catalog) &&
	    event->process->head.state != STATE_FINISHED &&
	    !event->process->timeline->facts.reached_limit && takes_call(sieve, call) &&
	    takes_time(sieve->selection, call->start_ns, call->end_ns))
		handlers->unended(handlers->context, call);
}

int timeline_match(const struct run *run, const struct match_handlers *handlers, struct error *err)
{
	struct sieve sieve = {&run->selection, run_chosen(run), *handlers, run->catalog};
	struct stream_handlers sifted = {
		.message = handlers->message ? sift_message : NULL,
		.waits = sift_waits,
		.event = sift_event,
		.wishes = {.samples = handlers->sample, .teamwork = handlers->path},
		.context = &sieve};
	struct process_set job = run_job(run), set = {0};
	int status = run_align(run, err);

	sieve.takes_all = !run->selection.has_window && !run->selection.threads.count;
	for (size_t i = 0; i < job.count; i++)
		sieve.takes_all &= sieve.chosen[i] || !job.at[i]->timeline;
	for (uint64_t next = 0; !status && next_repeat(job.at, job.count, &next, &set);) {
		uint64_t repeat = (*set.at)->head.repeat;

		if (handlers->path)
			critical_path_begin(handlers->path);
		status = stream_match(&job, repeat, &sifted, err);
		if (handlers->path)
			critical_path_end(handlers->path, repeat);
	}
	if (handlers->path && status < 0)
		critical_path_fail(handlers->path, err);
	free(sieve.chosen);
	vec_release(&set);
	return status;
}
