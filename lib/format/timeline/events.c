/* events.c: the second pass over a timeline, which gives its events in time order. See text.h. */
#include "base/heap.h"
#include "format/timeline/text.h"

/* How much of a chunk's events each process of a crowd holds. */
enum { PIECE_BYTES = 2 << 10 };

struct open_chunk {
	struct scanner scan; /* over whole lines of its text, which a NUL follows */
	struct chunk_head head;
	int64_t time_ns; /* of the line before scan.at, shifted */
	size_t unread_bytes; /* of the chunk, after scan.end */
	const struct chunk_place *place;
	char *text;
	size_t next_long_span, long_spans_end;
};

/* When the spans that a thread is in will end, above an entry that never does. */
struct span_ends {
	int64_t *at;
	size_t count, capacity;
};

struct text_source {
	struct event_source source;
	const struct process *process;
	struct read_options options;
	struct heap chunks;
	int64_t unread_ns; /* no event of the chunks not yet opened is earlier */
	struct open_chunk *spent; /* the last batch may point into it */
	VEC(struct span_ends) threads;
	struct text_timeline *timeline;
	size_t next_place;
	struct chunk_reader reader;
	struct action_list actions; /* of the last event that was not a plain span */
};

static void free_chunk(struct open_chunk *chunk)
{
	if (!chunk)
		return;
	vec_release(&chunk->head.actions);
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
static int read_piece(struct text_source *source, struct open_chunk *chunk, struct error *err)
{
	const struct chunk_place *place = chunk->place;
	struct scanner *scan = &chunk->scan;
	size_t kept = (size_t)(scan->end - scan->at), left = kept + chunk->unread_bytes;
	size_t skipped = place->bytes - left, needed = skipped ? kept : place->head_bytes;
	size_t bytes = source->options.in_crowd && !place->compressed ? needed + PIECE_BYTES : left;
	char *last;

	for (bytes += kept;; bytes *= 2) {
		bytes = MIN(bytes, left);
		chunk->text = xrealloc(chunk->text, bytes + 1, 1);
		if (chunk_read(&source->reader, place, skipped, chunk->text, bytes, err) < 0)
			return -1;
		needed = MAX(needed, kept);
		if ((last = memrchr(chunk->text + needed, '\n', bytes - needed)))
			break;
		if (bytes == left)
			return timeline_changed(source->timeline, err);
	}
	last[1] = '\0';
	*scan = (struct scanner){.at = past_blanks(chunk->text),
				 .end = last + 1,
				 .text = chunk->text,
				 .offset = place->offset + skipped,
				 .timeline = source->timeline,
				 .in_older = place->in_older};
	chunk->unread_bytes = left - (size_t)(scan->end - scan->text);
	return 0;
}

/* Moves next_place to a chunk that is wanted. */
static void look_ahead(struct text_source *source)
{
	const struct chunk_place *places = source->timeline->chunks.at;
	size_t count = source->timeline->chunks.count;

	while (source->next_place < count && source->options.samples_suffice &&
	       !places[source->next_place].may_have_samples)
		source->next_place++;
	source->unread_ns = source->next_place < count ? places[source->next_place].earliest_ns +
								 source->options.shift_ns
						       : INT64_MAX;
}

static int open_next_chunk(struct text_source *source, struct error *err)
{
	struct text_timeline *timeline = source->timeline;
	const struct chunk_place *place = &timeline->chunks.at[source->next_place];
	struct open_chunk *chunk = xrealloc(NULL, 1, sizeof(*chunk));

	*chunk = (struct open_chunk){.time_ns = place->start_ns + source->options.shift_ns,
				     .unread_bytes = place->bytes,
				     .place = place,
				     .next_long_span = place->first_long_span};
	heap_push(&source->chunks,
		  (struct heap_entry){chunk->time_ns, source->next_place++, chunk});
	look_ahead(source);
	if (read_piece(source, chunk, err) < 0)
		return -1;
	scan_chunk_head(&chunk->scan, &chunk->head, &timeline->types);
	if (chunk->scan.expected || chunk->head.start_ns != place->start_ns)
		return timeline_changed(timeline, err);
	chunk->scan.at = chunk->text + place->head_bytes;
	chunk->long_spans_end =
		MIN(chunk->next_long_span + chunk->head.left_open, timeline->long_spans.count);
	return 0;
}

/* NULL if no depths are wanted. */
static struct span_ends *span_ends_of(struct text_source *source, uint32_t thread)
{
	if (source->options.without_depths)
		return NULL;
	if (thread >= source->threads.count)
		vec_resize(&source->threads, (size_t)thread + 1);

	struct span_ends *ends = &source->threads.at[thread];

	if (!ends->count)
		*vec_add(ends) = INT64_MAX;
	return ends;
}

/* Returns the span's depth. */
static inline uint32_t push_span(struct span_ends *ends, int64_t start_ns, int64_t end_ns)
{
	if (!ends)
		return 0;

	size_t count = ends->count;

	while (ends->at[count - 1] <= start_ns)
		count--;
	if (count == ends->capacity) {
		ends->count = count;
		vec_add(ends);
	}
	ends->at[count] = end_ns;
	ends->count = count + 1;
	return (uint32_t)count - 1;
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

static void finish_long_span(struct text_source *source, struct open_chunk *chunk,
			     struct event *event)
{
	const struct text_timeline *timeline = source->timeline;

	if (chunk->next_long_span >= chunk->long_spans_end) {
		scan_expect(&chunk->scan, "no more open spans than the chunk's first line says");
		return;
	}

	const struct long_span *span = &timeline->long_spans.at[chunk->next_long_span++];

	event->duration_ns = MAX(span->end_ns + source->options.shift_ns - event->time_ns, 0);
	event->flags |= span->unfinished ? EVENT_UNFINISHED : 0;
	if (span->later_actions != NONE) {
		const struct strtab_entry *list =
			&timeline->action_lists.strings.at[span->later_actions];
		size_t before = source->actions.count;

		vec_resize(&source->actions, before + list->length / sizeof(struct action));
		memcpy(source->actions.at + before, list->text, list->length);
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

/* The fields after the gap. Actions go to source->actions. */
static void scan_event_fields(struct text_source *source, struct open_chunk *chunk, char line,
			      struct event *event)
{
	struct scanner *scan = &chunk->scan;

	source->actions.count = 0;
	event->path = scan_id(scan, NONE - 1, "a path");
	event->duration_ns = line == LINE_OPEN_SPAN || line == LINE_SUBMIT ? 0 : scan_time(scan);
	if (event->kind == EVENT_SPAN || event->kind == EVENT_UNSEEN)
		scan_actions(scan, &chunk->head, &source->actions);
	if (line == LINE_OPEN_SPAN)
		finish_long_span(source, chunk, event);
	event->actions = source->actions.at;
	event->action_count = (uint32_t)source->actions.count;
	event->submit_ns = event->time_ns - event->submit_ns;
	scan_line_end(scan);
}

/*
 * Reads any event, however it is spaced, and returns its time. It stays unread if that is past the
 * limit, or if the text ends before it: then the time is INT64_MAX.
 */
static int64_t scan_event(struct text_source *source, struct open_chunk *chunk, int64_t limit_ns,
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

	if (time_ns - source->options.shift_ns > TIME_LIMIT_NS)
		scan_expect(scan, "a time within 18 years");
	if (time_ns > limit_ns && !scan->expected) {
		scan->at = start;
		return time_ns;
	}
	event->kind = (uint8_t)kind;
	event->time_ns = chunk->time_ns = time_ns;
	scan_event_fields(source, chunk, line, event);
	return time_ns;
}

/* A tab and at most nine digits; else the result is negative. */
static inline int64_t quick_number(const char **text)
{
	const char *at = *text;
	uint64_t value = (unsigned char)at[1] - (uint64_t)'0', digit;

	if (at[0] != '\t' || value > 9)
		return -1;
	for (at += 2; (digit = (unsigned char)*at - (uint64_t)'0') <= 9; at++)
		value = value * 10 + digit;
	if (at - *text > 10)
		return -1;
	*text = at;
	return (int64_t)value;
}

/* What take_plain_spans() has left to fill. */
struct batch_rest {
	struct event *events, *events_end;
	struct action *actions, *actions_end;
};

/* Reads up to the line's end. Actions with consecutive numbers need no copying. */
static inline bool quick_actions(const char **text, const struct action_list *defined,
				 struct batch_rest *rest, struct event *event)
{
	uint64_t first = (uint64_t)quick_number(text), count = 1;
	struct action *copy = rest->actions;
	bool is_consecutive = true;

	if (first >= defined->count)
		return false;
	for (; **text != '\n'; count++) {
		uint64_t number = (uint64_t)quick_number(text);

		if (number >= defined->count)
			return false;
		if (is_consecutive && number == first + count)
			continue;
		if (count >= (size_t)(rest->actions_end - copy))
			return false;
		for (size_t i = 0; is_consecutive && i < count; i++)
			copy[i] = defined->at[first + i];
		copy[count] = defined->at[number];
		is_consecutive = false;
	}
	event->actions = is_consecutive ? &defined->at[first] : copy;
	event->action_count = (uint32_t)count;
	rest->actions += is_consecutive ? 0 : count;
	return true;
}

/* Takes plain spans, as the writer spaces them: nearly all lines. */
static void take_plain_spans(const struct process *process, struct open_chunk *chunk,
			     struct span_ends *ends, int64_t limit_ns, struct batch_rest *rest)
{
	const char *line = chunk->scan.at;
	int64_t time_ns = chunk->time_ns;
	uint32_t thread = chunk->head.thread;
	struct event *event = rest->events, *end = rest->events_end;

	for (; event < end && *line == LINE_SPAN; event++) {
		const char *at = line + 1;
		int64_t gap_ns = quick_number(&at), path = quick_number(&at);
		int64_t duration_ns = quick_number(&at);

		if ((gap_ns | path | duration_ns) < 0 || time_ns + gap_ns > limit_ns)
			break;
		event->action_count = 0;
		if (*at != '\n' && !quick_actions(&at, &chunk->head.actions, rest, event))
			break;
		line = at + 1;
		event->time_ns = time_ns += gap_ns;
		event->duration_ns = duration_ns;
		event->process = process;
		event->thread = thread;
		event->path = (uint32_t)path;
		event->depth = push_span(ends, time_ns, time_ns + duration_ns);
		event->kind = EVENT_SPAN;
		event->flags = 0;
	}
	chunk->scan.at = past_blanks(line);
	chunk->time_ns = time_ns;
	rest->events = event;
}

/* In a crowd, all of a process has left the caches when its turn comes again. */
static inline __attribute__((always_inline)) void prefetch_chunk(const struct open_chunk *chunk)
{
	enum { CACHE_LINE_BYTES = 64, TEXT_LINES = 6, ACTIONS = 16 };
	size_t text_bytes = (size_t)(chunk->scan.end - chunk->scan.at);

	for (size_t i = 0; i < TEXT_LINES; i++)
		__builtin_prefetch(chunk->scan.at + MIN(i * CACHE_LINE_BYTES, text_bytes));
	for (size_t i = 0; i < MIN(chunk->head.actions.count, ACTIONS); i++)
		__builtin_prefetch(&chunk->head.actions.at[i].kind);
}

/* Fills the batch from the first chunk, until another one's turn comes. */
static long take_events(struct text_source *source, const struct event_batch *batch,
			struct error *err)
{
	struct open_chunk *chunk = source->chunks.at[0].item;
	struct span_ends *ends = span_ends_of(source, chunk->head.thread);
	struct batch_rest rest = {batch->events, batch->events + batch->room, batch->actions,
				  batch->actions + batch->room};
	int64_t limit_ns = MIN(source->unread_ns, heap_lead(&source->chunks)), next_ns;

	if (source->options.in_crowd)
		prefetch_chunk(chunk);
	for (;;) {
		take_plain_spans(source->process, chunk, ends, limit_ns, &rest);
		next_ns = chunk->time_ns;
		if (rest.events == rest.events_end)
			break;

		struct event *event = rest.events;

		next_ns = scan_event(source, chunk, limit_ns, event);
		if (scan_check(&chunk->scan, err) < 0)
			return -1;
		if (next_ns == INT64_MAX && chunk->unread_bytes) {
			if (read_piece(source, chunk, err) < 0)
				return -1;
			continue;
		}
		if (next_ns > limit_ns || next_ns == INT64_MAX)
			break;
		event->process = source->process;
		event->thread = chunk->head.thread;
		event->depth = event->kind != EVENT_SPAN
				       ? 0
				       : push_span(ends, next_ns, next_ns + event->duration_ns);
		rest.events++;
		/* The next such line would overwrite its actions. */
		if (event->action_count)
			break;
	}
	if (next_ns == INT64_MAX) {
		source->spent = chunk;
		heap_pop(&source->chunks);
	} else {
		heap_postpone(&source->chunks, MAX(next_ns, source->chunks.at[0].key));
	}
	return rest.events - batch->events;
}

static void add_drift(const struct read_options *options, struct event *events, long count)
{
	for (struct event *event = events; event < events + count; event++) {
		int64_t gain_ns =
			(int64_t)(options->drift * (double)(event->time_ns - options->shift_ns));

		event->time_ns += gain_ns;
		event->submit_ns += event->flags & EVENT_SUBMITTED ? gain_ns : 0;
	}
}

static long next_events(struct event_source *base, const struct event_batch *batch,
			struct error *err)
{
	struct text_source *source = (struct text_source *)base;
	long count = 0;

	while (!count) {
		free_chunk(source->spent);
		source->spent = NULL;
		if (source->chunks.count && source->chunks.at[0].key <= source->unread_ns)
			count = take_events(source, batch, err);
		else if (source->unread_ns != INT64_MAX)
			count = open_next_chunk(source, err);
		else
			break;
	}
	if (count > 0 && source->options.drift != 0)
		add_drift(&source->options, batch->events, count);
	return count;
}

static void close_source(struct event_source *base)
{
	struct text_source *source = (struct text_source *)base;

	chunk_reader_rest(&source->reader);
	free_chunk(source->spent);
	vec_each(entry, &source->chunks)
		free_chunk(entry->item);
	vec_each(ends, &source->threads)
		vec_release(ends);
	vec_release(&source->chunks);
	vec_release(&source->threads);
	vec_release(&source->actions);
	free(source);
}

struct event_source *timeline_events(struct timeline *base, const struct process *process,
				     struct read_options options, struct error *err)
{
	struct text_timeline *timeline = (struct text_timeline *)base;

	if (!timeline->indexed && timeline_index(timeline, err) < 0)
		return NULL;

	struct text_source *source = xrealloc(NULL, 1, sizeof(*source));

	*source = (struct text_source){.source = {next_events, close_source},
				       .process = process,
				       .options = options,
				       .timeline = timeline,
				       .reader.timeline = timeline};
	look_ahead(source);
	return &source->source;
}
