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
	struct step_list old = *steps;

	if (old.count + more <= old.capacity)
		return;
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

static inline void set_call(struct step *step, const struct step_maker *maker,
			    const struct event *event)
{
	step->call.start_ns = event->time_ns;
	step->call.end_ns = event->time_ns + event->duration_ns;
	step->call.process = maker->index;
	step->call.thread = event->thread;
	step->call.path = event->path;
	step->call.node =
		event->path < maker->named_paths ? maker->node_of_path[event->path] : NONE;
}

static bool is_teamwork(const struct process *process, const struct event *event)
{
	const struct frame *frame = path_frame(process, event->path);

	return frame && (frame->kind == FRAME_WAIT || frame->kind == FRAME_TASK ||
			 frame->kind == FRAME_PARALLEL);
}

static inline bool is_wished(struct step_maker *maker, const struct event *event)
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

static void put_event(struct step *step, const struct step_maker *maker, const struct event *event)
{
	*step = (struct step){.kind = event->kind == EVENT_LOST ? STEP_LOST : STEP_EVENT,
			      .event = {event->submit_ns, event->submit_thread, event->action_count,
					event->kind, event->flags}};
	set_call(step, maker, event);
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

/* Returns how many of the actions that are left the step stands for. */
static inline uint32_t put_action(struct step *step, const struct step_maker *maker,
				  const struct event *event, const struct action *action,
				  uint32_t left)
{
	bool unseen = event->kind == EVENT_UNSEEN;
	bool receives = action->kind == ACTION_POST && left > 1 && !unseen &&
			is_plain_receive(action, action + 1);
	uint64_t bytes = MIN(action->bytes, MOST_BYTES);

	set_call(step, maker, event);
	step->envelope = (struct envelope){action->comm, action->peer, action->tag};
	step->request = unseen ? action->kind : action->request;
	step->kind = unseen ? STEP_UNSEEN : receives ? STEP_RECEIVE : (uint8_t)action->kind;
	step->high_bytes = (uint16_t)(bytes >> 32);
	step->low_bytes = (uint32_t)bytes;
	return 1 + receives;
}

void steps_make(struct step_maker *maker, const struct event *events, size_t count,
		struct step_list *steps)
{
	struct step_maker own = *maker; /* which no step can overwrite */
	bool is_new_thread = own.wishes.teamwork && events->thread != own.last_thread;
	size_t most = count;

	for (size_t i = 0; i < count; i++)
		most += events[i].action_count;

	step_list_reserve(steps, most);

	struct step *step = steps->at + steps->count;
	int64_t *time_ns = steps->times_ns + steps->count;

	for (const struct event *event = events; event < events + count; event++) {
		if (is_wished(&own, event) || is_new_thread) {
			put_event(step++, &own, event);
			*time_ns++ = event->time_ns;
		}
		is_new_thread = false;

		const struct action *action = event->actions;

		for (uint32_t left = event->action_count; left; step++) {
			uint32_t taken = put_action(step, &own, event, action, left);

			*time_ns++ = left == event->action_count ? event->time_ns : LATER_STEP;
			action += taken;
			left -= taken;
			step->has_more = left;
		}
	}
	steps->count = (size_t)(step - steps->at);
	own.last_thread = events->thread;
	*maker = own;
}
