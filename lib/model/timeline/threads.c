#include "model/timeline/threads.h"

#include "base/heap.h"
#include "model/timeline/stream.h"

struct thread_state {
	bool seen;
	int64_t active_ns; /* when it last began or ended anything */
	VEC(enum frame_kind) open; /* its parallel regions, tasks and waits */
};

struct moment {
	int64_t time_ns;
	uint32_t thread;
};

struct team {
	const struct process *process;
	VEC(struct thread_state) threads;
	struct heap ends; /* of the open spans; the order is the thread */
	struct moment release, other_release; /* the latest, and the latest by another thread */
	struct moment opening; /* of the parallel region */
	int64_t closing_ns;
};

struct thread_watch {
	void (*found)(void *context, const struct handover *handover);
	void *context;
	size_t count;
	struct team teams[];
};

struct thread_watch *thread_watch_new(const struct process_set *processes,
				      void (*found)(void *context, const struct handover *handover),
				      void *context)
{
	struct thread_watch *watch =
		xcalloc(1, sizeof(*watch) + processes->count * sizeof(*watch->teams));

	*watch = (struct thread_watch){found, context, processes->count};
	for (size_t i = 0; i < processes->count; i++)
		watch->teams[i].process = processes->at[i];
	return watch;
}

/* Reports it if the thread has been idle since before the other's moment. */
static void hand_over(const struct thread_watch *watch, const struct team *team, struct moment from,
		      uint32_t thread)
{
	if (from.thread != thread && from.thread != NONE &&
	    from.time_ns > team->threads.at[thread].active_ns)
		watch->found(watch->context,
			     &(struct handover){from.time_ns, (uint32_t)(team - watch->teams),
						from.thread, thread});
}

static void release(struct team *team, struct moment moment)
{
	if (team->release.thread != moment.thread)
		team->other_release = team->release;
	team->release = moment;
}

static void end_spans(const struct thread_watch *watch, struct team *team, int64_t until_ns)
{
	for (; team->ends.count && team->ends.at[0].key <= until_ns; heap_pop(&team->ends)) {
		struct moment end = {team->ends.at[0].key, (uint32_t)team->ends.at[0].order};
		struct thread_state *thread = &team->threads.at[end.thread];
		enum frame_kind kind = thread->open.at[--thread->open.count];

		if (kind == FRAME_WAIT)
			hand_over(watch, team,
				  team->release.thread != end.thread ? team->release
								     : team->other_release,
				  end.thread);
		else if (kind == FRAME_TASK)
			release(team, end);
		thread->active_ns = end.time_ns;
	}
}

static void begin_span(const struct thread_watch *watch, struct team *team,
		       const struct event *event, enum frame_kind kind)
{
	struct thread_state *thread = &team->threads.at[event->thread];
	struct moment start = {event->time_ns, event->thread};
	int64_t end_ns = event->time_ns + event->duration_ns;
	bool idle = thread->open.count ? thread->open.at[thread->open.count - 1] == FRAME_WAIT
				       : event->thread != 0;

	if (kind == FRAME_WAIT) {
		release(team, start);
	} else if (kind == FRAME_TASK) {
		if (idle && event->flags & EVENT_SUBMITTED)
			hand_over(watch, team,
				  (struct moment){event->submit_ns, event->submit_thread},
				  event->thread);
	} else if (idle && start.time_ns < team->closing_ns) {
		hand_over(watch, team, team->opening, event->thread);
	} else if (!thread->open.count) {
		team->opening = start;
		team->closing_ns = end_ns;
	}
	thread->active_ns = start.time_ns;
	*vec_add(&thread->open) = kind;
	heap_push(&team->ends, (struct heap_entry){end_ns, event->thread});
}

void thread_watch_see(struct thread_watch *watch, const struct event *event, uint32_t process)
{
	struct team *team = &watch->teams[process];
	const struct process *own = team->process;

	if (own->threads.count < 2 || event->thread >= own->threads.count)
		return;
	if (!team->threads.count)
		vec_resize(&team->threads, own->threads.count);
	if (!team->threads.at[event->thread].seen) {
		int64_t born_ns = own->timeline->shift_ns + own->threads.at[event->thread].start_ns;

		team->threads.at[event->thread].seen = true;
		hand_over(watch, team, (struct moment){MIN(born_ns, event->time_ns), 0},
			  event->thread);
	}

	const struct frame *frame = event->kind == EVENT_SPAN ? path_frame(own, event->path) : NULL;

	if (frame && (frame->kind == FRAME_WAIT || frame->kind == FRAME_TASK ||
		      frame->kind == FRAME_PARALLEL)) {
		end_spans(watch, team, event->time_ns);
		begin_span(watch, team, event, frame->kind);
	}
}

void thread_watch_finish(struct thread_watch *watch)
{
	for (size_t i = 0; i < watch->count; i++) {
		struct team *team = &watch->teams[i];

		end_spans(watch, team, INT64_MAX);
		vec_each(thread, &team->threads)
			vec_release(&thread->open);
		vec_release(&team->threads);
		vec_release(&team->ends);
	}
	free(watch);
}
