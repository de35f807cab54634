/* job.c: the chosen ranks, threads and times within a job, all of whose timelines are needed. */
#include "base/parallel.h"
#include "model/timeline/stream.h"

struct linking {
	struct run *run;
	struct process **processes;
};

static bool is_chosen(const struct run *run, const struct process *process)
{
	return ranges_contain(&run->selection.ranks, process_rank(process)) &&
	       (process->timeline || !run->selection.has_window);
}

static int apply_window(void *context, size_t index, void **result, struct error *err)
{
	const struct linking *linking = context;
	struct process *process = *result = linking->processes[index];

	return is_chosen(linking->run, process)
		       ? timeline_apply_window(process, &linking->run->selection, err)
		       : 0;
}

static void warn(void *run, const char *sentence)
{
	run_warn(run, "%s", sentence);
}

static int check_window(const struct run *run, struct process **processes, size_t count,
			struct error *err)
{
	int64_t first_ns = INT64_MAX, last_ns = INT64_MIN;

	for (size_t i = 0; i < count; i++) {
		const struct timeline *timeline = processes[i]->timeline;

		if (is_chosen(run, processes[i])) {
			first_ns = MIN(first_ns, timeline->shift_ns + timeline->facts.first_ns);
			last_ns = MAX(last_ns, timeline->shift_ns + timeline->facts.last_ns);
		}
	}
	if (first_ns == INT64_MAX) {
		timeline_missing(run->name, process_info(processes[0], "tool"), err);
		return error_prefix(err, "--from and --to");
	}
	if (run->selection.from_ns > last_ns || run->selection.to_ns <= first_ns)
		return error_set(err, "%s: its timeline covers only %.6f to %.6f s", run->name,
				 (double)first_ns / 1e9, (double)last_ns / 1e9);
	return 0;
}

static int narrow(struct run *run, struct process **processes, size_t count, struct error *err)
{
	struct linking linking = {run, processes};

	if (timeline_align(processes, count, err) < 0 ||
	    parallel_run(&(struct parallel_job){count, &linking, apply_window,
						.activity = "reading the timeline"},
			 err) < 0 ||
	    check_window(run, processes, count, err) < 0)
		return -1;
	timelines_weaknesses(processes, count, warn, run);
	return 0;
}

int run_link_job(struct run *run, struct process_set *job, struct error *err)
{
	bool any_chosen = !job->count;

	vec_each(process, job)
		any_chosen |= ranges_contain(&run->selection.ranks, process_rank(*process));
	if (!any_chosen)
		return error_set(err, "%s has no such rank", run->name);
	if (job->count && run->selection.has_window && narrow(run, job->at, job->count, err) < 0)
		return -1;
	vec_each(process, job) {
		*vec_add(&run->job) = *process;
		if (is_chosen(run, *process))
			run_link(run, *process);
		else
			run_link_bystander(run, *process);
	}
	job->count = 0;
	return 0;
}

struct process_set run_job(const struct run *run)
{
	while (run->whole)
		run = run->whole;
	return run->job.count ? (struct process_set){run->job.at, run->job.count}
			      : (struct process_set){run->processes.at, run->processes.count};
}

void chosen_init(struct idmap *chosen, const struct run *run)
{
	*chosen = (struct idmap){0};
	vec_each(process, &run->processes)
		if ((*process)->timeline)
			idmap_intern(chosen, (uintptr_t)(*process)->timeline, 0);
}

/* Between the matcher and the caller's handlers, to apply the selection. */
struct sieve {
	const struct selection *selection;
	struct idmap chosen;
	const struct match_handlers *handlers;
	const struct catalog *catalog;
};

static bool takes_call(const struct sieve *sieve, const struct call *call)
{
	return ranges_contain(&sieve->selection->threads, call->thread) &&
	       chosen_has(&sieve->chosen, call->process);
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
		sieve->handlers->message(sieve->handlers->context, message);
}

static void sift_wait(void *context, const struct wait *wait)
{
	const struct sieve *sieve = context;

	if (takes_call(sieve, &wait->call) &&
	    takes_time(sieve->selection, wait->call.start_ns, wait->cause.start_ns))
		sieve->handlers->wait(sieve->handlers->context, wait);
}

static void sift_event(void *context, const struct event *event, uint32_t process)
{
	const struct sieve *sieve = context;
	const struct match_handlers *handlers = sieve->handlers;

	(void)process;
	if (handlers->sample && (event->kind == EVENT_SAMPLE || event->kind == EVENT_BLOCKED))
		handlers->sample(handlers->context, event);
	if (handlers->unended && event_is_unfinished_mpi(event, sieve->catalog) &&
	    event->process->head.state != STATE_FINISHED &&
	    !event->process->timeline->facts.reached_limit) {
		struct call call = call_of(event);

		if (takes_call(sieve, &call) &&
		    takes_time(sieve->selection, call.start_ns, call.end_ns))
			handlers->unended(handlers->context, &call);
	}
}

int timeline_match(const struct run *run, const struct match_handlers *handlers, struct error *err)
{
	struct sieve sieve = {&run->selection, .handlers = handlers, .catalog = run->catalog};
	struct stream_handlers sifted = {{handlers->message ? sift_message : NULL,
					  handlers->wait ? sift_wait : NULL, &sieve},
					 .event = sift_event};
	struct process_set job = run_job(run), set = {0};
	int status = run_align(run, err);

	chosen_init(&sieve.chosen, run);
	for (uint64_t repeat = 0; !status && next_repeat(job.at, job.count, &repeat, &set);)
		status = stream_match(&set, &sifted, err);
	idmap_release(&sieve.chosen);
	vec_release(&set);
	return status;
}
