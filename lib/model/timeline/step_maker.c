#include "model/timeline/step_maker.h"

#define MOST_BYTES ((UINT64_C(1) << 48) - 1)

bool step_maker_init(struct step_maker *maker, const struct process *process, uint32_t index,
		     struct step_wishes wishes)
{
	wishes.teamwork &= process->threads.count > 1;
	*maker = (struct step_maker){
		.process = process,
		.node_of_path = process->node_of_path,
		.named_paths = process->node_of_path ? (uint32_t)process->paths.count : 0,
		.index = index,
		.last_thread = NONE,
		.wishes = wishes};
	/* The last profile of a killed process may be from before it began to use MPI. */
	return process->head.uses_mpi || process->head.state != STATE_FINISHED || wishes.teamwork;
}

void step_list_release(struct step_list *steps)
{
	free(steps->at);
	free(steps->times_ns);
}

static void copy_steps(struct step_list *steps, const struct step_list *from, size_t first,
		       size_t count)
{
	if (!count)
		return;
	memcpy(steps->at + steps->count, from->at + first, count * sizeof(*from->at));
	memcpy(steps->times_ns + steps->count, from->times_ns + first, count * sizeof(int64_t));
	steps->count += count;
}

void step_list_reserve(struct step_list *steps, size_t more)
{
	if (steps->count + more <= steps->capacity)
		return;

	struct step_list old = *steps;

	steps->count = 0;
	steps->capacity = 2 * (old.count + more);
	steps->at = xaligned(steps->capacity, sizeof(*steps->at));
	steps->times_ns = xaligned(steps->capacity, sizeof(*steps->times_ns));
	copy_steps(steps, &old, 0, old.count);
	step_list_release(&old);
}

void step_list_append(struct step_list *steps, const struct step_list *from, size_t first,
		      size_t count)
{
	step_list_reserve(steps, count);
	copy_steps(steps, from, first, count);
}

static inline struct call call_of(const struct step_maker *maker, const struct event *event)
{
	return (struct call){
		event->time_ns,
		event->time_ns + event->duration_ns,
		maker->index,
		event->thread,
		event->path,
		event->path < maker->named_paths ? maker->node_of_path[event->path] : NONE};
}

static bool is_teamwork(const struct process *process, const struct event *event)
{
	const struct frame *frame = path_frame(process, event->path);

	return frame && (frame->kind == FRAME_WAIT || frame->kind == FRAME_TASK ||
			 frame->kind == FRAME_PARALLEL);
}

static bool is_wished(struct step_maker *maker, const struct event *event)
{
	if (event->kind != EVENT_SPAN && !event->action_count)
		return event->kind == EVENT_LOST ||
		       (maker->wishes.samples && event_is_sample(event));
	if (event->flags & EVENT_UNFINISHED) {
		maker->follows_unfinished |= !event->thread;
		return true;
	}
	if (!event->action_count)
		return maker->wishes.teamwork && is_teamwork(maker->process, event);
	if (!maker->follows_unfinished || event->thread)
		return false;
	maker->follows_unfinished = false;
	return true;
}

static void put_event(struct step_list *steps, const struct step_maker *maker,
		      const struct event *event)
{
	step_list_reserve(steps, 1);
	steps->times_ns[steps->count] = event->time_ns;
	steps->at[steps->count++] =
		(struct step){.call = call_of(maker, event),
			      .kind = event->kind == EVENT_LOST ? STEP_LOST : STEP_EVENT,
			      .event = {event->submit_ns, event->submit_thread, event->action_count,
					event->kind, event->flags}};
}

struct event step_event(const struct step *step, const struct process_set *job)
{
	return (struct event){.time_ns = step->call.start_ns,
			      .duration_ns = step->call.end_ns - step->call.start_ns,
			      .process = job->at[step->call.process],
			      .thread = step->call.thread,
			      .path = step->call.path,
			      .kind = step->event.kind,
			      .flags = step->event.flags,
			      .action_count = step->event.action_count,
			      .submit_ns = step->event.submit_ns,
			      .submit_thread = step->event.submit_thread};
}

static inline bool is_plain_receive(const struct action *post, const struct action *received)
{
	return received->kind == ACTION_RECEIVED && !(post->request | received->request) &&
	       post->comm == received->comm && post->peer == received->peer &&
	       post->tag == received->tag && post->peer != PEER_ANY && post->tag != PEER_ANY;
}

/* Takes the first event's actions, and those of the plain spans after it. Returns the next. */
static const struct event *put_actions(struct step_list *steps, const struct step_maker *maker,
				       const struct event *event, const struct event *end)
{
	struct step *step = steps->at + steps->count, *limit = steps->at + steps->capacity;
	int64_t *time_ns = steps->times_ns + steps->count;

	do {
		if (!event->action_count)
			continue;
		if (event->action_count > (size_t)(limit - step))
			break;

		const struct action *action = event->actions,
				    *last = action + event->action_count - 1;
		struct call call = call_of(maker, event);

		for (*time_ns++ = call.start_ns;; *time_ns++ = LATER_STEP, action++) {
			uint64_t kind = action->kind, bytes = MIN(action->bytes, MOST_BYTES);

			step->call = call;
			step->envelope = (struct envelope){action->comm, action->peer, action->tag};
			step->request = action->request;
			if (action != last && kind == ACTION_POST &&
			    is_plain_receive(action, action + 1)) {
				kind = STEP_RECEIVE;
				action++;
			}
			step->kind = (uint8_t)kind;
			step->has_more = action != last;
			step->high_bytes = (uint16_t)(bytes >> 32);
			step->low_bytes = (uint32_t)bytes;
			step++;
			if (action == last)
				break;
		}
	} while (++event < end && event->kind == EVENT_SPAN && !event->flags &&
		 (event->action_count || !maker->wishes.teamwork));
	steps->count = (size_t)(step - steps->at);
	return event;
}

static void put_unseen(struct step_list *steps, const struct step_maker *maker,
		       const struct event *event)
{
	for (uint32_t i = 0; i < event->action_count; i++) {
		const struct action *action = &event->actions[i];

		steps->times_ns[steps->count] = i ? LATER_STEP : event->time_ns;
		steps->at[steps->count++] =
			(struct step){.call = call_of(maker, event),
				      .envelope = {action->comm, action->peer, action->tag},
				      .request = action->kind,
				      .kind = STEP_UNSEEN,
				      .has_more = i + 1 < event->action_count};
	}
}

void steps_make(struct step_maker *maker, const struct event *events, size_t count,
		struct step_list *steps)
{
	bool is_new_thread = maker->wishes.teamwork && events->thread != maker->last_thread;

	maker->last_thread = events->thread;
	for (const struct event *event = events, *end = events + count; event < end;) {
		if (is_wished(maker, event) || is_new_thread)
			put_event(steps, maker, event);
		is_new_thread = false;
		step_list_reserve(steps, event->action_count);
		if (event->kind == EVENT_UNSEEN)
			put_unseen(steps, maker, event++);
		else
			event = put_actions(steps, maker, event,
					    maker->follows_unfinished ? event + 1 : end);
	}
}
