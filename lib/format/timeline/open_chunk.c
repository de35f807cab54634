#include "format/timeline/open_chunk.h"

/* How much of a chunk's events each process of a crowd holds. */
enum { PIECE_BYTES = 2 << 10 };
/* In so short a line, none of three numbers is beyond TIME_LIMIT_NS; nor does an action's overflow.
 */
enum { QUICK_BYTES = 23, QUICK_ACTION_BYTES = 10 };

void chunk_close(struct open_chunk *chunk)
{
	if (!chunk)
		return;
	vec_release(&chunk->head.actions);
	free(chunk->sequels.at);
	free(chunk->text);
	free(chunk);
}

static const char *past_blanks(const char *at)
{
	while (*at == '\n' || *at == '\r' || *at == ' ' || *at == '\t')
		at++;
	return at;
}

/* Replaces the text with that from scan.at on: what it had there, and some more lines. */
static int read_piece(struct chunk_context *context, struct open_chunk *chunk, struct error *err)
{
	const struct chunk_place *place = chunk->place;
	struct scanner *scan = &chunk->scan;
	size_t kept = (size_t)(scan->end - scan->at), left = kept + chunk->unread_bytes;
	size_t skipped = place->bytes - left, needed = skipped ? kept : place->head_bytes;
	size_t bytes = context->options.in_crowd && place->store != CHUNK_IN_GZIP_FILE
			       ? needed + PIECE_BYTES
			       : left;
	char *last;

	for (bytes += kept;; bytes *= 2) {
		bytes = MIN(bytes, left);
		chunk->text = xrealloc(chunk->text, bytes + 1, 1);
		if (chunk_read(&context->reader, place, skipped, chunk->text, bytes, err) < 0)
			return -1;
		if ((last = memrchr(chunk->text + needed, '\n', bytes - needed)))
			break;
		if (bytes == left)
			return timeline_changed(context->timeline, err);
	}
	last[1] = '\0';
	*scan = (struct scanner){.at = past_blanks(chunk->text),
				 .end = last + 1,
				 .text = chunk->text,
				 .offset = place->offset + skipped,
				 .timeline = context->timeline,
				 .in_older = place->in_older};
	chunk->unread_bytes = left - (size_t)(scan->end - scan->text);
	return 0;
}

struct open_chunk *chunk_open(struct chunk_context *context, const struct chunk_place *place,
			      struct error *err)
{
	struct text_timeline *timeline = context->timeline;
	struct open_chunk *chunk = xrealloc(NULL, 1, sizeof(*chunk));
	int64_t start_ns = place->start_ns + context->options.shift_ns;

	*chunk = (struct open_chunk){.time_ns = start_ns,
				     .next_ns = start_ns,
				     .unread_bytes = place->bytes,
				     .place = place,
				     .next_long_span = place->first_long_span};
	if (read_piece(context, chunk, err) < 0)
		goto fail;
	scan_chunk_head(&chunk->scan, &chunk->head, &timeline->types);
	if (chunk->scan.expected || chunk->head.start_ns != place->start_ns) {
		timeline_changed(timeline, err);
		goto fail;
	}
	if (chunk->head.is_terse)
		chunk->sequels = sequels_new(chunk->head.actions.count);
	chunk->scan.at = chunk->text + place->head_bytes;
	chunk->long_spans_end =
		MIN(chunk->next_long_span + chunk->head.left_open, timeline->long_spans.count);
	return chunk;
fail:
	chunk_close(chunk);
	return NULL;
}

static void set_depths(struct span_ends *ends, struct event *event, const struct event *end)
{
	int64_t *open = ends->at;
	size_t count = ends->count, capacity = ends->capacity;

	for (; event < end; event++) {
		if (event->kind != EVENT_SPAN)
			continue;
		while (open[count - 1] <= event->time_ns)
			count--;
		if (count == capacity) {
			ends->count = count;
			vec_add(ends);
			open = ends->at;
			capacity = ends->capacity;
		}
		event->depth = (uint32_t)count - 1;
		open[count++] = event->time_ns + event->duration_ns;
	}
	ends->count = count;
}

static void scan_span_flags(struct scanner *scan, struct event *event)
{
	for (;; scan_line_end(scan)) {
		if (scan_kind(scan, (char[]){LINE_CONTINUED, 0})) {
			event->flags |= EVENT_CONTINUED;
		} else if (scan_kind(scan, (char[]){LINE_UNFINISHED, 0})) {
			event->flags |= EVENT_UNFINISHED;
		} else if (scan_kind(scan, (char[]){LINE_TASK, 0})) {
			event->flags |= EVENT_SUBMITTED;
			event->submit_thread = scan_id(scan, THREAD_LIMIT - 1, "a thread");
			event->submit_ns = scan_time(scan);
		} else {
			return;
		}
	}
}

static void finish_long_span(struct chunk_context *context, struct open_chunk *chunk,
			     struct event *event)
{
	const struct text_timeline *timeline = context->timeline;

	if (chunk->next_long_span >= chunk->long_spans_end) {
		scan_expect(&chunk->scan, "no more open spans than the chunk's first line says");
		return;
	}

	const struct long_span *span = &timeline->long_spans.at[chunk->next_long_span++];

	event->duration_ns = MAX(span->end_ns + context->options.shift_ns - event->time_ns, 0);
	event->flags |= span->unfinished ? EVENT_UNFINISHED : 0;
	if (span->later_actions != NONE) {
		const struct strtab_entry *list =
			&timeline->action_lists.strings.at[span->later_actions];
		size_t before = context->actions.count;

		vec_resize(&context->actions, before + list->length / sizeof(struct action));
		memcpy(context->actions.at + before, list->text, list->length);
	}
}

static int event_kind_of(char line)
{
	switch (line) {
	case LINE_SPAN:
	case LINE_OPEN_SPAN:
		return EVENT_SPAN;
	case LINE_SAMPLE:
		return EVENT_SAMPLE;
	case LINE_BLOCKED:
		return EVENT_BLOCKED;
	case LINE_SUBMIT:
		return EVENT_SUBMIT;
	case LINE_UNSEEN:
		return EVENT_UNSEEN;
	case LINE_LOST:
		return EVENT_LOST;
	default:
		return -1;
	}
}

/* Fills the empty list with those of a LINE_SPAN in a terse chunk. */
static void scan_terse_actions(struct open_chunk *chunk, uint32_t path, struct action_list *list)
{
	struct action_run run = sequels_imply(&chunk->sequels, path);

	if (!scan_has_field(&chunk->scan))
		for (uint32_t i = 0; i < run.count; i++)
			*vec_add(list) = chunk->head.actions.at[run.first + i];
	else if (scan_kind(&chunk->scan, "-"))
		sequels_refute(&chunk->sequels);
	else
		run = scan_actions(&chunk->scan, &chunk->head, list);
	if (list->count)
		sequels_follow(&chunk->sequels, path, run);
}

/* The fields after the gap. Actions go to context->actions. */
static void scan_event_fields(struct chunk_context *context, struct open_chunk *chunk, char line,
			      struct event *event)
{
	struct scanner *scan = &chunk->scan;

	context->actions.count = 0;
	event->path = scan_id(scan, NONE - 1, "a path");
	event->duration_ns = line == LINE_OPEN_SPAN || line == LINE_SUBMIT ? 0 : scan_time(scan);
	if (line == LINE_SPAN && chunk->head.is_terse)
		scan_terse_actions(chunk, event->path, &context->actions);
	else if (event->kind == EVENT_SPAN || event->kind == EVENT_UNSEEN)
		scan_actions(scan, &chunk->head, &context->actions);
	if (line == LINE_OPEN_SPAN)
		finish_long_span(context, chunk, event);
	event->actions = context->actions.at;
	event->action_count = (uint32_t)context->actions.count;
	event->submit_ns = event->time_ns - event->submit_ns;
	scan_line_end(scan);
}

/*
 * Reads any event, however it is spaced, and returns its time. It stays unread if that is past the
 * limit, or if the text ends before it: then the time is INT64_MAX.
 */
static int64_t scan_event(struct chunk_context *context, struct open_chunk *chunk, int64_t limit_ns,
			  struct event *event)
{
	struct scanner *scan = &chunk->scan;
	const char *start = scan->at;

	event->flags = 0;
	event->submit_ns = 0;
	scan_span_flags(scan, event);
	if (scan->at == scan->end && !scan->expected) {
		scan->at = start;
		return INT64_MAX;
	}

	char line = *scan->at;
	int kind = event_kind_of(line);

	if (kind < 0 || !scan_kind(scan, (char[]){line, 0}))
		scan_expect(scan, "an event");

	int64_t time_ns = chunk->time_ns + scan_time(scan);

	if (time_ns - context->options.shift_ns > TIME_LIMIT_NS)
		scan_expect(scan, "a time within 18 years");
	if (time_ns > limit_ns && !scan->expected) {
		scan->at = start;
		return time_ns;
	}
	event->kind = (uint8_t)kind;
	event->time_ns = chunk->time_ns = time_ns;
	scan_event_fields(context, chunk, line, event);
	if (line == LINE_SPAN && chunk->head.is_flat)
		chunk->time_ns += event->duration_ns;
	return time_ns;
}

/*
 * Reads the digits after the tab at *text, and leaves that at what follows them. False if there
 * are none. The caller must see that they were few enough.
 */
static inline bool quick_number(const char **text, uint64_t *value)
{
	const unsigned char *at = (const unsigned char *)*text;
	uint64_t digit;

	if (at[0] != '\t' || (*value = at[1] - (uint64_t)'0') > 9)
		return false;
	for (at += 2; (digit = *at - (uint64_t)'0') <= 9; at++)
		*value = *value * 10 + digit;
	*text = (const char *)at;
	return true;
}

/* The number of an action, or else one beyond all. */
static inline uint64_t quick_action(const char **text)
{
	const char *start = *text;
	uint64_t number;

	return quick_number(text, &number) && *text - start <= QUICK_ACTION_BYTES ? number
										  : UINT64_MAX;
}

/* What take_plain_spans() has left to fill. */
struct batch_rest {
	struct event *events, *events_end;
	struct action *actions, *actions_end;
};

/* Copies the actions that the text names, up to the line's end. Returns that, or NULL. */
static const char *copy_actions(const char *at, const struct action_list *defined,
				struct batch_rest *rest, struct event *event)
{
	struct action *copy = rest->actions;

	while (*at != '\n') {
		uint64_t number = quick_action(&at);

		if (number >= defined->count || copy == rest->actions_end)
			return NULL;
		*copy++ = defined->at[number];
	}
	event->actions = rest->actions;
	event->action_count = (uint32_t)(copy - rest->actions);
	rest->actions = copy;
	return at;
}

/* Likewise, but actions with consecutive numbers need no copying. */
static inline const char *quick_actions(const char *text, const struct action_list *defined,
					struct batch_rest *rest, struct event *event,
					struct action_run *run)
{
	const char *at = text;
	uint64_t first = quick_action(&at), next = first + 1;

	if (first >= defined->count)
		return NULL;
	*run = (struct action_run){(uint32_t)first};
	for (; *at != '\n'; next++)
		if (quick_action(&at) != next || next == defined->count)
			return copy_actions(text, defined, rest, event);
	event->actions = &defined->at[first];
	event->action_count = run->count = (uint32_t)(next - first);
	return at;
}

/* Takes plain spans, as the writer spaces them: nearly all lines. Leaves their depths at 0. */
static inline __attribute__((always_inline)) void take_spans(const struct process *process,
							     struct open_chunk *chunk,
							     int64_t limit_ns,
							     struct batch_rest *rest, bool is_terse)
{
	const char *line = chunk->scan.at;
	int64_t time_ns = chunk->time_ns;
	struct event *event = rest->events;
	struct sequels sequels = chunk->sequels;
	bool is_flat = is_terse && chunk->head.is_flat;

	for (; event < rest->events_end && *line == LINE_SPAN; event++) {
		const char *at = line + 1;
		uint64_t gap_ns, path, duration_ns;
		struct action_run run;

		if (!quick_number(&at, &gap_ns) || !quick_number(&at, &path) ||
		    !quick_number(&at, &duration_ns) || at - line > QUICK_BYTES || path >= NONE ||
		    time_ns + (int64_t)gap_ns > limit_ns)
			break;
		event->time_ns = time_ns + (int64_t)gap_ns;
		event->duration_ns = (int64_t)duration_ns;
		event->process = process;
		event->thread = chunk->head.thread;
		event->path = (uint32_t)path;
		event->depth = 0;
		event->kind = EVENT_SPAN;
		event->flags = 0;
		event->action_count = 0;
		if (*at != '\n') {
			if (!(at = quick_actions(at, &chunk->head.actions, rest, event, &run)))
				break;
			if (is_terse)
				sequels_follow(&sequels, (uint32_t)path, run);
		} else if (is_terse && (run = sequels_imply(&sequels, (uint32_t)path)).count) {
			event->actions = &chunk->head.actions.at[run.first];
			event->action_count = run.count;
			sequels_follow(&sequels, (uint32_t)path, run);
		}
		line = at + 1;
		time_ns = event->time_ns + (is_flat ? (int64_t)duration_ns : 0);
	}
	chunk->scan.at = past_blanks(line);
	chunk->time_ns = time_ns;
	chunk->sequels = sequels;
	rest->events = event;
}

static __attribute__((noinline)) void take_plain_spans(const struct process *process,
						       struct open_chunk *chunk, int64_t limit_ns,
						       struct batch_rest *rest)
{
	if (chunk->head.is_terse)
		take_spans(process, chunk, limit_ns, rest, true);
	else
		take_spans(process, chunk, limit_ns, rest, false);
}

/* In a crowd, all of a process has left the caches when its turn comes again. */
static inline __attribute__((always_inline)) void prefetch_chunk(const struct open_chunk *chunk)
{
	enum { CACHE_LINE_BYTES = 64, TEXT_LINES = 6, ACTIONS = 16 };
	size_t text_bytes = (size_t)(chunk->scan.end - chunk->scan.at);

	__builtin_prefetch(chunk->sequels.expected);
	for (size_t i = 0; i < TEXT_LINES; i++)
		__builtin_prefetch(chunk->scan.at + MIN(i * CACHE_LINE_BYTES, text_bytes));
	for (size_t i = 0; i < MIN(chunk->head.actions.count, ACTIONS); i++)
		__builtin_prefetch(&chunk->head.actions.at[i].kind);
}

long chunk_take(struct chunk_context *context, struct open_chunk *chunk, struct span_ends *ends,
		int64_t limit_ns, const struct event_batch *batch, struct error *err)
{
	struct batch_rest rest = {batch->events, batch->events + batch->room, batch->actions,
				  batch->actions + batch->room};
	int64_t next_ns, quick_limit_ns = MIN(limit_ns, TIME_LIMIT_NS + context->options.shift_ns);

	if (context->options.in_crowd)
		prefetch_chunk(chunk);
	for (;;) {
		take_plain_spans(context->process, chunk, quick_limit_ns, &rest);
		next_ns = chunk->time_ns;
		if (rest.events == rest.events_end)
			break;

		struct event *event = rest.events;

		next_ns = scan_event(context, chunk, limit_ns, event);
		if (scan_check(&chunk->scan, err) < 0)
			return -1;
		if (next_ns == INT64_MAX && chunk->unread_bytes) {
			if (read_piece(context, chunk, err) < 0)
				return -1;
			continue;
		}
		if (next_ns > limit_ns || next_ns == INT64_MAX)
			break;
		event->process = context->process;
		event->thread = chunk->head.thread;
		event->depth = 0;
		rest.events++;
		/* The next such line would overwrite its actions. */
		if (event->action_count)
			break;
	}
	if (ends)
		set_depths(ends, batch->events, rest.events);
	chunk->next_ns = MAX(next_ns, chunk->next_ns);
	return rest.events - batch->events;
}
