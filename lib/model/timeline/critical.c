/*
 * critical.c: the critical path. From the job's end it goes back along one thread until that thread
 * had to wait, and then goes on along the thread that it waited for.
 */
#include "base/heap.h"
#include "base/scratch.h"
#include "model/timeline/stream.h"
#include "model/timeline/threads.h"

struct stored_handover {
	struct handover handover;
	int64_t latest_ns; /* of it and all those below it */
};

/* Handovers are found nearly in time order, and needed in reverse. */
struct handovers {
	struct scratch_stack stack;
	int64_t latest_ns; /* in the stack */
	struct heap popped;
	struct thread_watch *threads;
	const struct catalog *catalog;
	int64_t *stuck_ns; /* how long each process had been in an MPI call when it ended */
};

static void store(void *context, const struct handover *handover)
{
	struct handovers *handovers = context;

	handovers->latest_ns = MAX(handovers->latest_ns, handover->time_ns);
	scratch_push(&handovers->stack, &(struct stored_handover){*handover, handovers->latest_ns},
		     sizeof(struct stored_handover));
}

static void see_wait(void *context, const struct wait *wait)
{
	store(context,
	      &(struct handover){wait->cause.start_ns, wait->cause.process, wait->call.process,
				 wait->cause.thread, wait->call.thread});
}

static void see_event(void *context, const struct event *event, uint32_t process)
{
	struct handovers *handovers = context;

	thread_watch_see(handovers->threads, event, process);
	if (event->thread)
		return;
	if (event_is_unfinished_mpi(event, handovers->catalog))
		handovers->stuck_ns[process] = event->duration_ns;
	else if (event->action_count)
		handovers->stuck_ns[process] = 0;
}

static bool take_latest(struct handovers *handovers, struct handover *handover)
{
	struct heap *popped = &handovers->popped;
	struct stored_handover stored;

	while ((!popped->count || -popped->at[0].key < handovers->latest_ns) &&
	       scratch_pop(&handovers->stack, &stored, sizeof(stored))) {
		struct handover *copy = xrealloc(NULL, 1, sizeof(*copy));

		*copy = stored.handover;
		handovers->latest_ns = stored.latest_ns;
		heap_push(popped, (struct heap_entry){-copy->time_ns, 0, copy});
	}
	if (!popped->count)
		return false;
	*handover = *(struct handover *)popped->at[0].item;
	free(popped->at[0].item);
	heap_pop(popped);
	return true;
}

/* A shell around a rank only waits for it, and the ranks of a hung job for one of them. */
static struct path_segment last_to_end(const struct process_set *processes, const int64_t *stuck_ns)
{
	struct path_segment last = {*processes->at};
	int last_weight = -1;
	int64_t most_cpu_ns = 0, last_busy_ns = 0;

	vec_each(process, processes)
		most_cpu_ns = MAX(most_cpu_ns, (*process)->head.cpu_ns);
	for (size_t i = 0; i < processes->count; i++) {
		const struct process *process = processes->at[i];
		const struct timeline *timeline = process->timeline;
		int64_t end_ns = timeline->shift_ns + timeline->facts.last_ns;
		int weight = process->head.uses_mpi ? 2 : process->head.cpu_ns >= most_cpu_ns / 10;

		if (weight > last_weight ||
		    (weight == last_weight && end_ns - stuck_ns[i] > last_busy_ns)) {
			last_busy_ns = end_ns - stuck_ns[i];
			last = (struct path_segment){process, 0, 0, end_ns};
			last_weight = weight;
		}
	}
	return last;
}

static void walk_back(struct handovers *handovers, struct path_segment segment,
		      struct scratch_stack *path)
{
	struct handover handover;

	while (take_latest(handovers, &handover)) {
		if (handover.to != segment.process || handover.to_thread != segment.thread ||
		    handover.time_ns > segment.end_ns)
			continue;
		segment.start_ns = handover.time_ns;
		scratch_push(path, &segment, sizeof(segment));
		segment = (struct path_segment){handover.from, handover.from_thread, 0,
						handover.time_ns};
	}
	segment.start_ns =
		segment.process->timeline->shift_ns + segment.process->timeline->facts.first_ns;
	scratch_push(path, &segment, sizeof(segment));
}

static int find_path(const struct catalog *catalog, const struct process_set *processes,
		     struct scratch_stack *path, struct error *err)
{
	struct handovers handovers = {.latest_ns = INT64_MIN, .catalog = catalog};
	struct stream_handlers handlers = {{NULL, see_wait, &handovers}, .event = see_event};

	handovers.stuck_ns = xcalloc(processes->count, sizeof(*handovers.stuck_ns));
	handovers.threads = thread_watch_new(processes, store, &handovers);

	int status = stream_match(processes, &handlers, err);

	thread_watch_finish(handovers.threads);
	if (!status)
		walk_back(&handovers, last_to_end(processes, handovers.stuck_ns), path);
	vec_release(&handovers.popped);
	free(handovers.stuck_ns);
	return scratch_finish(&handovers.stack, err) < 0 ? -1 : status;
}

/* Cuts the segment to the window. Returns whether the selection takes what is left. */
static bool select_segment(const struct selection *selection, struct path_segment *segment)
{
	if (selection->has_window) {
		segment->start_ns = MAX(segment->start_ns, selection->from_ns);
		segment->end_ns = MIN(segment->end_ns, selection->to_ns);
	}
	return segment->start_ns < segment->end_ns &&
	       ranges_contain(&selection->threads, segment->thread);
}

int timeline_critical_path(const struct run *run,
			   void (*visit)(void *context, const struct path_segment *segment),
			   void *context, struct error *err)
{
	struct process_set job = run_job(run), set = {0};
	struct idmap chosen;
	int status = run_align(run, err);

	chosen_init(&chosen, run);
	for (uint64_t repeat = 0; !status && next_repeat(job.at, job.count, &repeat, &set);) {
		struct scratch_stack path = {0};
		struct path_segment segment;

		status = find_path(run->catalog, &set, &path, err);
		while (!status && scratch_pop(&path, &segment, sizeof(segment)))
			if (select_segment(&run->selection, &segment) &&
			    chosen_has(&chosen, segment.process))
				visit(context, &segment);
		status = scratch_finish(&path, err) < 0 ? -1 : status;
	}
	idmap_release(&chosen);
	vec_release(&set);
	return status;
}
