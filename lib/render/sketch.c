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

static bool is_shown(const struct sketch *sketch, const struct process *process, uint32_t thread)
{
	const struct run *run = sketch->run;

	return ranges_contain(&run->selection.ranks, process_rank(process)) &&
	       process->head.repeat == run->processes.at[0]->head.repeat &&
	       run_has_thread(run, thread);
}

static bool in_window(const struct sketch *sketch, int64_t start_ns, int64_t end_ns)
{
	const struct selection *selection = &sketch->run->selection;

	return !selection->has_window ||
	       (end_ns >= selection->from_ns && start_ns <= selection->to_ns);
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
			     is_shown(sketch, event->process, event->submit_thread);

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

/* The MPI call that it fell in, or else its innermost function. */
static uint32_t sample_label(const struct catalog *catalog, uint32_t node)
{
	if (node == NONE)
		return NONE;
	for (uint32_t up = node; up != NONE; up = catalog->nodes.at[up].parent)
		if (node_function(catalog, up)->kind == FRAME_MPI)
			node = up;
	return node_place(catalog, node)->function | LABEL_IS_FUNCTION;
}

static void add_sample(struct sketch *sketch, uint32_t row_index, const struct event *event)
{
	const struct catalog *catalog = sketch->run->catalog;
	struct sketch_row *row = &sketch->rows.at[row_index];
	struct track_span span = {MAX(event->time_ns - event->duration_ns, 0), event->time_ns,
				  .label = sample_label(catalog, event_node(event))};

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
	struct timeline_reader *reader = timeline_open(sketch->run, process, 1, err);
	const struct event *event;
	uint32_t thread = NONE, row = NONE;
	int status;

	if (!reader)
		return -1;
	if ((*process)->head.uses_mpi && is_shown(sketch, *process, 0))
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

	if (!is_shown(sketch, send->process, send->thread) ||
	    !in_window(sketch, send->start_ns, receive->end_ns))
		return;
	/* Every n-th message would fall in step with the program's own pattern. */
	uint64_t lot = ++sketch->messages * UINT64_C(0x9e3779b97f4a7c15);

	if (lot > sketch->highest_lot)
		return;
	uint32_t from_row = row_of(sketch, send->process, send->thread);
	uint32_t to_row = row_of(sketch, receive->process, receive->thread);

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

	if (is_shown(sketch, segment->process, segment->thread) &&
	    in_window(sketch, segment->start_ns, segment->end_ns))
		add_span(sketch, row_of(sketch, segment->process, segment->thread), ROLE_PATH, 0,
			 (struct track_span){segment->start_ns, segment->end_ns, .label = NONE});
}

int sketch_read(struct sketch *sketch, const struct run *run, struct error *err)
{
	size_t mpi_processes = 0;
	int status = 0;

	*sketch = (struct sketch){run, .tracks.most_spans = MOST_SPANS, .first_ns = INT64_MAX,
				  .highest_lot = UINT64_MAX};
	load_init(&sketch->load, run->selection.has_window ? run->selection.from_ns : 0);
	for (size_t i = 0; i < run->processes.count && status == 0; i++) {
		const struct process *process = run->processes.at[i];

		if (!process->timeline || process->head.repeat != run->processes.at[0]->head.repeat)
			continue;
		progress_show("drawing the timeline", i, run->processes.count);
		mpi_processes += process->head.uses_mpi;
		status = read_process(sketch, &run->processes.at[i], err);
	}
	progress_clear();
	vec_each(row, &sketch->rows)
		load_finish(&sketch->load, &row->load);
	if (status == 0 && mpi_processes)
		status =
			timeline_match(run, &(struct match_handlers){add_arrow, NULL, sketch}, err);
	if (status == 0 && sketch->rows.count > 1)
		status = timeline_critical_path(run, add_path_segment, sketch, err);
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
