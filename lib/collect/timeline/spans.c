/* spans.c: a thread's stack of open spans. Its present time is thread->calls.last_ns. */
#include "collect/timeline/recorder.h"

enum { DEPTH_LIMIT = 1 << 19 };

static void write_open_spans(struct recorder *recorder, const struct recorded_thread *thread)
{
	struct chunk_writer *chunk = &recorder->chunk;

	vec_each(span, &thread->spans) {
		if (span->item != SPAN_EARLIER)
			continue;
		if (chunk_is_full(chunk))
			chunk_write(chunk, thread->id, &recorder->file.text);
		chunk_add(chunk, LINE_OPEN_SPAN, thread->calls.last_ns, span->path, 0)->flags =
			EVENT_CONTINUED;
	}
	chunk_write(chunk, thread->id, &recorder->file.text);
}

/* The preamble says what a reader would know from the events so far. */
void spans_admit(struct recorder *recorder)
{
	struct timeline_file *file = &recorder->file;
	int64_t from_ns = 0;

	timeline_file_admit(file);
	if (!timeline_file_is_half_full(file))
		return;
	timeline_file_start_half(file);
	vec_each(thread, &recorder->threads)
		from_ns = MAX(from_ns, MAX(thread->calls.last_ns, thread->samples.last_ns));
	strbuf_format(&file->text, "from\t%lld\n", (long long)from_ns);
	actions_write_totals(recorder, file->limit_bytes / 8);
	vec_each(thread, &recorder->threads)
		write_open_spans(recorder, thread);
	timeline_file_end_preamble(file);
}

void spans_end_chunk(struct recorder *recorder, struct recorded_thread *thread)
{
	if (recorder->chunk_room == recorder->chunk_records)
		return;
	for (size_t i = thread->spans.count; i-- && thread->spans.at[i].item != SPAN_EARLIER;)
		if (thread->spans.at[i].item >= 0)
			thread->spans.at[i].item = SPAN_EARLIER;
	chunk_write(&recorder->chunk, thread->id, &recorder->file.text);
	spans_admit(recorder);
	recorder->chunk_room = recorder->chunk_records;
	recorder->chunk_serial++;
}

static inline void take_room(struct recorder *recorder, struct recorded_thread *thread)
{
	if (!recorder->chunk_room)
		spans_end_chunk(recorder, thread);
	recorder->chunk_room--;
}

struct chunk_item *spans_add_item(struct recorder *recorder, struct recorded_thread *thread,
				  enum line_kind line, int64_t time_ns, uint32_t path,
				  int64_t amount)
{
	take_room(recorder, thread);
	return chunk_add(&recorder->chunk, line, time_ns, path, amount);
}

static uint32_t path_of(struct recorder *recorder, shm_offset node)
{
	struct known_node *known = known_node(recorder, node);

	if (known->node != node) {
		const struct shm_call *call = target_at(recorder->target, node, sizeof(*call));
		uint32_t path = call ? target_call_path(recorder->target, node) : NONE;

		if (call && path == target_call_path(recorder->target, call->parent))
			path = NONE;
		*known = (struct known_node){node, path};
	}
	return known->path;
}

static void show_span(struct recorder *recorder, struct recorded_thread *thread, size_t index,
		      uint8_t flags)
{
	struct chunk_item *item =
		spans_add_item(recorder, thread, LINE_OPEN_SPAN, thread->calls.last_ns,
			       thread->spans.at[index].path, 0);

	item->flags = flags;
	thread->spans.at[index].item = (int32_t)(item - recorder->chunk.items);
}

void spans_enter(struct recorder *recorder, struct recorded_thread *thread, shm_offset node,
		 uint8_t flags)
{
	uint32_t path = path_of(recorder, node);
	bool is_left_out = path == NONE || !node || thread->spans.count >= DEPTH_LIMIT;

	*vec_add(&thread->spans) =
		(struct open_span){node, path, is_left_out ? SPAN_LEFT_OUT : SPAN_PAUSED};
	if (!is_left_out && !thread->paused)
		show_span(recorder, thread, thread->spans.count - 1, flags);
}

/* The closing of the innermost span from an earlier chunk; a LINE_OPEN_SPAN until that ends. */
static struct chunk_item *closing_of(struct chunk_writer *chunk, int64_t time_ns)
{
	struct chunk_item *last =
		chunk->closings.count ? &chunk->closings.at[chunk->closings.count - 1] : NULL;

	if (!last || last->line != LINE_OPEN_SPAN)
		(last = vec_add(&chunk->closings))->line = LINE_OPEN_SPAN;
	last->time_ns = time_ns;
	return last;
}

static struct chunk_item *item_of(struct recorder *recorder, struct recorded_thread *thread,
				  const struct open_span *span)
{
	if (span->item < SPAN_EARLIER)
		return NULL;
	take_room(recorder, thread);
	return span->item >= 0 ? &recorder->chunk.items[span->item]
			       : closing_of(&recorder->chunk, thread->calls.last_ns);
}

struct chunk_item *spans_innermost(struct recorder *recorder, struct recorded_thread *thread)
{
	return thread->spans.count
		       ? item_of(recorder, thread, &thread->spans.at[thread->spans.count - 1])
		       : NULL;
}

static void hide_span(struct recorder *recorder, struct recorded_thread *thread, size_t index,
		      uint8_t flags)
{
	struct chunk_item *item = item_of(recorder, thread, &thread->spans.at[index]);

	if (!item)
		return;
	item->line = LINE_SPAN;
	item->amount = thread->calls.last_ns - item->time_ns;
	item->flags |= flags;
	thread->spans.at[index].item = SPAN_PAUSED;
}

static void leave_down_to(struct recorder *recorder, struct recorded_thread *thread, size_t count,
			  uint8_t flags)
{
	for (; thread->spans.count > count; thread->spans.count--)
		hide_span(recorder, thread, thread->spans.count - 1, flags);
}

void spans_abandon(struct recorder *recorder, struct recorded_thread *thread, uint8_t flags)
{
	leave_down_to(recorder, thread, 0, flags);
}

static bool is_above(const struct target *target, shm_offset upper, shm_offset node)
{
	const struct shm_call *call = target_at(target, upper, sizeof(*call));

	if (!call || !call->parent)
		return true;
	for (int steps = 0; steps < DEPTH_LIMIT && (call = target_at(target, node, sizeof(*call)));
	     steps++)
		if ((node = call->parent) == upper)
			return true;
	return false;
}

/* A return goes to a span on the stack, or above them all. Anything else resumes a span. */
void spans_switch(struct recorder *recorder, struct recorded_thread *thread, shm_offset node)
{
	size_t count = thread->spans.count, kept = count ? count - 1 : 0;

	while (kept && thread->spans.at[kept - 1].node != node)
		kept--;

	bool returns = kept || is_above(recorder->target, node,
					count ? thread->spans.at[count - 1].node : 0);

	if (returns)
		leave_down_to(recorder, thread, kept, 0);
	if (!kept && (!returns || thread->unsure) && path_of(recorder, node) != NONE)
		spans_enter(recorder, thread, node, EVENT_CONTINUED);
}

static void set_paused(struct recorder *recorder, struct recorded_thread *thread, bool paused,
		       int64_t time_ns)
{
	size_t count = thread->spans.count;

	thread->calls.last_ns = MAX(thread->calls.last_ns, time_ns);
	thread->paused = paused;
	for (size_t i = 0; i < count; i++) {
		if (paused)
			hide_span(recorder, thread, count - 1 - i, EVENT_UNFINISHED);
		else if (thread->spans.at[i].item == SPAN_PAUSED)
			show_span(recorder, thread, i, EVENT_CONTINUED);
	}
	for (size_t i = 0; paused && i < ACTION_CACHE; i++)
		recorder->actions[i].unseen_item = -1;
}

/*
 * The clock's old and new values tell when a pause began or ended. If both happened while the
 * thread wrote nothing, they tell only how long that took, and it is put just before now.
 */
void spans_follow_clock(struct recorder *recorder, struct recorded_thread *thread, uint64_t clock,
			int64_t now_ns)
{
	uint64_t old = thread->calls.clock;
	bool paused = clock_is_paused(clock);
	int64_t change_ns = scale_ticks(&recorder->scale, (old >> 1) + (clock >> 1));

	thread->calls.clock = clock;
	if (clock == old)
		return;
	if (paused == thread->paused) {
		int64_t length_ns = target_ns(recorder->target, (clock >> 1) - (old >> 1));

		set_paused(recorder, thread, !paused, now_ns - length_ns);
		change_ns = now_ns;
	}
	set_paused(recorder, thread, paused, MIN(change_ns, now_ns));
}
