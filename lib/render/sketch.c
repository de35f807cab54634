#include "render/sketch.h"

#include "base/progress.h"

enum { MOST_SPANS = 600000, MOST_ARROWS = 100000, ROLES = ROLE_PATH + 1 };

static uint32_t row_of(struct sketch *sketch, const struct process *process, uint32_t thread)
{
	uint32_t row = thread_number(&sketch->row_numbers, process, thread);

	if (row == sketch->rows.count)
		*vec_add(&sketch->rows) = (struct sketch_row){process, thread};
	return row;
}

static bool in_first_repeat(const struct sketch *sketch, const struct process *process)
{
	return process->head.repeat == sketch->run->processes.at[0]->head.repeat;
}

static void add_span(struct sketch *sketch, uint32_t row_index, enum track_role role, size_t lane,
		     struct track_span span)
{
	struct sketch_row *row = &sketch->rows.at[row_index];
	size_t slot = lane * ROLES + role;

	if (slot >= row->track_after.count)
		vec_resize(&row->track_after, slot + 1);
	if (!row->track_after.at[slot])
		row->track_after.at[slot] =
			1 + tracks_add(&sketch->tracks, row_index, role, (uint32_t)lane);
	tracks_append(&sketch->tracks, row->track_after.at[slot] - 1, span);
	sketch->first_ns = MIN(sketch->first_ns, span.start_ns);
	sketch->last_ns = MAX(sketch->last_ns, span.end_ns);
}

/* The first that is free. That is the depth where spans nest, but a runtime's tasks need not. */
static size_t take_lane(struct sketch_row *row, const struct track_span *span)
{
	size_t lane = 0;

	while (lane < row->lane_ends_ns.count && row->lane_ends_ns.at[lane] > span->start_ns)
		lane++;
	if (lane == SKETCH_MOST_LANES)
		return lane;
	if (lane == row->lane_ends_ns.count)
		vec_add(&row->lane_ends_ns);
	row->lane_ends_ns.at[lane] = span->end_ns;
	return lane;
}

/* What the call sent or, failing that, received. Several messages share a peer or have none. */
static void describe_message(const struct event *event, struct track_span *span)
{
	bool sends = false;

	for (uint32_t i = 0; i < event->action_count; i++)
		sends |= event->actions[i].kind == ACTION_SEND;
	for (uint32_t i = 0; i < event->action_count; i++) {
		const struct action *action = &event->actions[i];
		bool is_first = !(span->flags & SPAN_MESSAGE);

		if (action->kind != (sends ? ACTION_SEND : ACTION_RECEIVED))
			continue;
		span->other = is_first || span->other == action->peer ? action->peer : -1;
		span->tag = is_first || span->tag == action->tag ? action->tag : -1;
		span->amount += (int64_t)action->bytes;
		span->flags |= SPAN_MESSAGE;
	}
}

static void add_call(struct sketch *sketch, uint32_t row_index, const struct event *event)
{
	const struct catalog *catalog = sketch->run->catalog;
	uint32_t node = event_node(event);
	enum frame_kind kind = node == NONE ? FRAME_GAP : node_function(catalog, node)->kind;
	struct track_span span = {event->time_ns, event->time_ns + event->duration_ns,
				  .label = node == NONE ? NONE : catalog->nodes.at[node].place};

	if (event->flags & (EVENT_CONTINUED | EVENT_UNFINISHED))
		span.flags |= SPAN_OPEN_ENDED;
	describe_message(event, &span);
	if (event->flags & EVENT_SUBMITTED) {
		bool known = event->submit_thread != NONE &&
			     run_has_thread(sketch->run, event->submit_thread);

		span.flags |= SPAN_SUBMITTED;
		span.amount = MAX(event->time_ns - event->submit_ns, 0);
		span.other =
			known ? (int32_t)row_of(sketch, event->process, event->submit_thread) : -1;
	}

	struct sketch_row *row = &sketch->rows.at[row_index];
	enum track_role role = kind == FRAME_MPI    ? ROLE_MPI
			       : kind == FRAME_WAIT ? ROLE_WAIT
						    : ROLE_RUNNER;
	size_t lane = role == ROLE_MPI ? 0 : take_lane(row, &span);

	row->has_spans = true;
	role = load_enter(&sketch->load, &row->load, role, span.start_ns, span.end_ns);
	if (lane < SKETCH_MOST_LANES)
		add_span(sketch, row_index, role, lane, span);
	else
		sketch->too_deep++;
}

static void add_sample(struct sketch *sketch, uint32_t row_index, const struct event *event)
{
	const struct catalog *catalog = sketch->run->catalog;
	struct sketch_row *row = &sketch->rows.at[row_index];
	uint32_t node = event_node(event);
	struct track_span span = {MAX(sample_start_ns(sketch->run, event), 0), event->time_ns,
				  .label = NONE};

	if (node != NONE)
		span.label = working_function(catalog, node) | LABEL_IS_FUNCTION;

	/* Between its spans, a pool's worker only spins. */
	if (event->kind == EVENT_SAMPLE && (event->thread == 0 || !row->has_spans))
		load_sample(&sketch->load, &row->load, span.start_ns, span.end_ns);
	add_span(sketch, row_index, ROLE_SAMPLE, 0, span);
}

/* By MPI's convention a rank computes whenever it is not in MPI. */
static void add_life(struct sketch *sketch, const struct process *process)
{
	const struct timeline *timeline = process->timeline;
	const struct selection *selection = &sketch->run->selection;
	struct track_span span = {timeline->shift_ns + timeline->facts.first_ns,
				  timeline->shift_ns + timeline->facts.last_ns, .label = NONE};

	if (selection->has_window) {
		span.start_ns = MAX(span.start_ns, selection->from_ns);
		span.end_ns = MIN(span.end_ns, selection->to_ns);
	}
	if (span.end_ns <= span.start_ns)
		return;
	uint32_t row = row_of(sketch, process, 0);

	load_enter(&sketch->load, &sketch->rows.at[row].load, ROLE_RUNNER, span.start_ns,
		   span.end_ns);
	add_span(sketch, row, ROLE_ALIVE, 0, span);
}

static int read_process(struct sketch *sketch, struct process *const *process, struct error *err)
{
	struct timeline_reader *reader =
		timeline_open(sketch->run, process, 1, (struct event_choice){0}, err);
	const struct event *event;
	uint32_t thread = NONE, row = NONE;
	int status;

	if (!reader)
		return -1;
	if ((*process)->head.uses_mpi && run_has_thread(sketch->run, 0))
		add_life(sketch, *process);
	while ((status = timeline_next(reader, &event, err)) > 0) {
		if (event->kind == EVENT_SUBMIT)
			continue;
		if (event->thread != thread)
			row = row_of(sketch, *process, thread = event->thread);
		if (event->kind == EVENT_SPAN)
			add_call(sketch, row, event);
		else
			add_sample(sketch, row, event);
		sketch->events++;
	}
	timeline_close(reader);
	return status;
}

static void thin_arrows(struct sketch *sketch)
{
	size_t kept = 0;

	sketch->highest_lot /= 2;
	for (size_t i = 0; i < sketch->arrows.count; i++)
		if (sketch->arrows.at[i].lot <= sketch->highest_lot)
			sketch->arrows.at[kept++] = sketch->arrows.at[i];
	sketch->arrows.count = kept;
}

static void add_arrow(void *context, const struct message *message)
{
	struct sketch *sketch = context;
	const struct call *send = &message->send, *receive = &message->receive;

	if (sketch->run->repeats > 1 && !in_first_repeat(sketch, sketch->job[send->process]))
		return;
	/* Every n-th message would fall in step with the program's own pattern. */
	uint64_t lot = ++sketch->messages * UINT64_C(0x9e3779b97f4a7c15);

	if (lot > sketch->highest_lot)
		return;
	uint32_t from_row = row_of(sketch, sketch->job[send->process], send->thread);
	uint32_t to_row = row_of(sketch, sketch->job[receive->process], receive->thread);

	*vec_add(&sketch->arrows) =
		(struct arrow){send->start_ns, MAX(receive->end_ns, send->start_ns),
			       message->bytes, from_row,
			       to_row,         lot};
	sketch->first_ns = MIN(sketch->first_ns, send->start_ns);
	if (sketch->arrows.count > MOST_ARROWS)
		thin_arrows(sketch);
}

static void add_path_segment(void *context, const struct path_segment *segment)
{
	struct sketch *sketch = context;
	const struct process *process = sketch->job[segment->process];

	if (in_first_repeat(sketch, process))
		add_span(sketch, row_of(sketch, process, segment->thread), ROLE_PATH, 0,
			 (struct track_span){segment->start_ns, segment->end_ns, .label = NONE});
}

struct timeline_tap sketch_init(struct sketch *sketch, const struct run *run)
{
	*sketch = (struct sketch){run, run_job(run).at, .tracks.most_spans = MOST_SPANS,
				  .first_ns = INT64_MAX, .highest_lot = UINT64_MAX};
	load_init(&sketch->load, run->selection.has_window ? run->selection.from_ns : 0);
	return (struct timeline_tap){add_arrow, add_path_segment, sketch};
}

int sketch_read_events(struct sketch *sketch, struct error *err)
{
	const struct run *run = sketch->run;
	int status = 0;

	for (size_t i = 0; i < run->processes.count && status == 0; i++) {
		progress_show("drawing the timeline", i, run->processes.count);
		if (run->processes.at[i]->timeline && in_first_repeat(sketch, run->processes.at[i]))
			status = read_process(sketch, &run->processes.at[i], err);
	}
	progress_clear();
	vec_each(row, &sketch->rows)
		load_finish(&sketch->load, &row->load);
	return status;
}

void sketch_release(struct sketch *sketch)
{
	vec_each(row, &sketch->rows) {
		vec_release(&row->lane_ends_ns);
		vec_release(&row->track_after);
	}
	vec_release(&sketch->rows);
	vec_release(&sketch->arrows);
	tracks_release(&sketch->tracks);
	load_release(&sketch->load);
	thread_numbers_release(&sketch->row_numbers);
}
