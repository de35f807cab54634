/* events.c: the second pass over a timeline, which gives its events in time order. See text.h. */
#include "base/heap.h"
#include "format/timeline/text.h"

/* All the ranks of a job are read at once, so in a large one each must be frugal. */
enum { BATCH_EVENTS = 128, FRUGAL_BATCH_EVENTS = 8, FRUGAL_RANKS = 256 };

struct open_chunk {
	struct chunk_head head;
	struct scanner scan;
	int64_t time_ns; /* of the line before scan.at, shifted */
	size_t next_long_span, long_spans_end;
	char text[];
};

/* When the spans that a thread is in will end, above an entry that never does. */
struct span_ends {
	int64_t *at;
	size_t count, capacity;
};

struct text_source {
	struct event_source source;
	struct text_timeline *timeline;
	int64_t shift_ns;
	struct record_reader records;
	size_t chunks_opened, long_spans_opened;
	struct heap chunks;
	struct open_chunk *spent; /* the last batch may point into it */
	VEC(struct span_ends) threads;
	struct action_list actions; /* of the spans in the batch that have several */
	bool rests; /* it holds no file between chunks */
	size_t batch_size;
	struct event events[];
};

static void free_chunk(struct open_chunk *chunk)
{
	if (chunk)
		vec_release(&chunk->head.actions);
	free(chunk);
}

static void skip_closings(struct scanner *scan)
{
	while (scan_kind(scan, "leave") || scan_kind(scan, "break") || scan_kind(scan, "more")) {
		scan->at = rawmemchr(scan->at, '\n');
		scan_line_end(scan);
	}
}

static int open_next_chunk(struct text_source *source, struct error *err)
{
	struct text_timeline *timeline = source->timeline;
	struct record_reader *records = &source->records;
	int status;

	while ((status = records_next(records, err)) > 0 && !records->is_chunk)
		;
	if (status <= 0)
		return status ? -1 : error_set(err, "%s changed while it was read", timeline->name);

	size_t length = (size_t)(records->end - records->text);
	struct open_chunk *chunk = xrealloc(NULL, sizeof(*chunk) + length + 1, 1);
	struct scanner *scan = &chunk->scan;

	*chunk = (struct open_chunk){.scan = scanner_of(records)};
	scan->at = scan->text = memcpy(chunk->text, records->text, length);
	scan->end = scan->text + length;
	chunk->text[length] = '\0';
	if (source->chunks_opened + 1 == timeline->earliest_ns.count)
		records_close(records);
	else if (source->rests)
		records_rest(records);
	scan_chunk_head(scan, &chunk->head, &timeline->types);
	skip_closings(scan);
	chunk->time_ns = chunk->head.start_ns + source->shift_ns;
	chunk->next_long_span = source->long_spans_opened;
	source->long_spans_opened += (size_t)MIN(chunk->head.left_open, scan->end - scan->at);
	chunk->long_spans_end = MIN(source->long_spans_opened, timeline->long_spans.count);
	heap_push(&source->chunks,
		  (struct heap_entry){chunk->time_ns, source->chunks_opened, chunk});
	if (!source->chunks_opened++ && chunk->head.start_ns != timeline->first_chunk_ns)
		return error_set(err, "%s changed while it was read", timeline->name);
	if (chunk->head.thread >= source->threads.count)
		vec_resize(&source->threads, (size_t)chunk->head.thread + 1);
	return scan_check(scan, err);
}

static inline uint32_t push_span(struct span_ends *ends, int64_t start_ns, int64_t end_ns)
{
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

	event->duration_ns = MAX(span->end_ns + source->shift_ns - event->time_ns, 0);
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

/* Reads any line, however it is spaced. Returns its time; if that is past the limit, it stays. */
static int64_t scan_event(struct text_source *source, struct open_chunk *chunk, int64_t limit_ns,
			  struct event *event)
{
	struct scanner *scan = &chunk->scan;
	const char *start = scan->at;

	event->flags = 0;
	event->submit_ns = 0;
	scan_span_flags(scan, event);
	if (scan->at == scan->end && !scan->expected)
		return INT64_MAX; /* cut before the span */

	char line = *scan->at;
	int kind = event_kind_of(line);

	if (kind < 0 || !scan_kind(scan, (char[]){line, 0}))
		scan_expect(scan, "an event");

	int64_t time_ns = chunk->time_ns + scan_time(scan);

	if (time_ns - source->shift_ns > TIME_LIMIT_NS)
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

/* Actions with consecutive numbers, up to the line's end, need no copying. */
static inline bool quick_actions(const char **text, const struct action_list *defined,
				 struct event *event)
{
	uint64_t first = (uint64_t)quick_number(text), next = first + 1;

	if (first >= defined->count)
		return false;
	while (**text != '\n')
		if (next >= defined->count || (uint64_t)quick_number(text) != next++)
			return false;
	event->actions = &defined->at[first];
	event->action_count = (uint32_t)(next - first);
	return true;
}

/* Takes plain spans, as the writer spaces them: nearly all lines. */
static struct event *take_plain_spans(struct open_chunk *chunk, struct span_ends *ends,
				      int64_t limit_ns, struct event *event, struct event *end)
{
	const char *line = chunk->scan.at;
	int64_t time_ns = chunk->time_ns;
	uint32_t thread = chunk->head.thread;

	for (; event < end && *line == LINE_SPAN; event++) {
		const char *at = line + 1;
		int64_t gap_ns = quick_number(&at), path = quick_number(&at);
		int64_t duration_ns = quick_number(&at);

		if ((gap_ns | path | duration_ns) < 0 || time_ns + gap_ns > limit_ns)
			break;
		event->action_count = 0;
		if (*at != '\n' && !quick_actions(&at, &chunk->head.actions, event))
			break;
		line = at + 1;
		event->time_ns = time_ns += gap_ns;
		event->duration_ns = duration_ns;
		event->thread = thread;
		event->path = (uint32_t)path;
		event->depth = push_span(ends, time_ns, time_ns + duration_ns);
		event->kind = EVENT_SPAN;
		event->flags = 0;
	}
	while (*line == '\n' || *line == '\r' || *line == ' ' || *line == '\t')
		line++;
	chunk->scan.at = line;
	chunk->time_ns = time_ns;
	return event;
}

/* Fills the batch from the first chunk, until another one's turn comes. */
static long take_events(struct text_source *source, int64_t limit_ns, struct error *err)
{
	struct open_chunk *chunk = source->chunks.at[0].item;
	struct span_ends *ends = &source->threads.at[chunk->head.thread];
	struct event *event = source->events, *end = event + source->batch_size;
	int64_t next_ns;

	if (!ends->count)
		*vec_add(ends) = INT64_MAX;
	for (;;) {
		event = take_plain_spans(chunk, ends, limit_ns, event, end);
		next_ns = chunk->time_ns;
		if (event == end || chunk->scan.at == chunk->scan.end)
			break;
		next_ns = scan_event(source, chunk, limit_ns, event);
		if (scan_check(&chunk->scan, err) < 0)
			return -1;
		if (next_ns > limit_ns || next_ns == INT64_MAX)
			break;
		event->thread = chunk->head.thread;
		event->depth = event->kind != EVENT_SPAN
				       ? 0
				       : push_span(ends, next_ns, next_ns + event->duration_ns);
		/* The next such line would overwrite its actions. */
		if (event++->action_count)
			break;
	}
	if (chunk->scan.at == chunk->scan.end) {
		source->spent = chunk;
		heap_pop(&source->chunks);
	} else {
		heap_postpone(&source->chunks, MAX(next_ns, source->chunks.at[0].key));
	}
	return event - source->events;
}

static long next_events(struct event_source *base, struct event **events, struct error *err)
{
	struct text_source *source = (struct text_source *)base;
	const struct text_timeline *timeline = source->timeline;
	long count = 0;

	*events = source->events;
	while (!count) {
		bool more = source->chunks_opened < timeline->earliest_ns.count;
		int64_t unread_ns =
			more ? timeline->earliest_ns.at[source->chunks_opened] + source->shift_ns
			     : INT64_MAX;

		free_chunk(source->spent);
		source->spent = NULL;
		if (source->chunks.count && source->chunks.at[0].key <= unread_ns)
			count = take_events(source, MIN(unread_ns, heap_lead(&source->chunks)),
					    err);
		else if (more)
			count = open_next_chunk(source, err);
		else
			break;
	}
	return count;
}

static void close_source(struct event_source *base)
{
	struct text_source *source = (struct text_source *)base;

	records_close(&source->records);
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
				     int64_t shift_ns, struct error *err)
{
	struct text_timeline *timeline = (struct text_timeline *)base;

	if (!timeline->indexed && timeline_index(timeline, err) < 0)
		return NULL;

	bool is_frugal = process->head.ranks > FRUGAL_RANKS;
	size_t batch_size = is_frugal ? FRUGAL_BATCH_EVENTS : BATCH_EVENTS;
	struct text_source *source =
		xcalloc(1, sizeof(*source) + batch_size * sizeof(struct event));

	source->source = (struct event_source){next_events, close_source};
	source->timeline = timeline;
	source->shift_ns = shift_ns;
	source->batch_size = batch_size;
	source->rests = is_frugal && !timeline->older_path && file_can_seek(timeline->path);
	for (size_t i = 0; i < batch_size; i++)
		source->events[i].process = process;
	if (records_open(&source->records, timeline, err) < 0) {
		close_source(&source->source);
		return NULL;
	}
	if (source->rests)
		records_rest(&source->records);
	return &source->source;
}
