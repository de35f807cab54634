/* events.c: the second pass over a timeline, which gives its events in time order. See text.h. */
#include "base/heap.h"
#include "format/timeline/open_chunk.h"

struct text_source {
	struct event_source source;
	struct heap chunks;
	int64_t unread_ns; /* no event of the chunks not yet opened is earlier */
	struct open_chunk *spent; /* the last batch may point into it */
	struct chunk_context context;
	VEC(struct span_ends) threads;
	size_t next_place;
};

/* Moves next_place to a chunk that is wanted. */
static void look_ahead(struct text_source *source)
{
	const struct text_timeline *timeline = source->context.timeline;
	const struct read_options *options = &source->context.options;

	for (; source->next_place < timeline->chunks.count; source->next_place++) {
		const struct chunk_place *place = &timeline->chunks.at[source->next_place];

		source->unread_ns = place->earliest_ns + options->shift_ns;
		if (place->may_have_samples || !options->samples_suffice)
			return;
	}
	source->unread_ns = INT64_MAX;
}

static int open_next_chunk(struct text_source *source, struct error *err)
{
	struct chunk_context *context = &source->context;
	struct open_chunk *chunk =
		chunk_open(context, &context->timeline->chunks.at[source->next_place], err);

	if (!chunk)
		return -1;
	heap_push(&source->chunks,
		  (struct heap_entry){chunk->next_ns, source->next_place++, chunk});
	look_ahead(source);
	return 0;
}

/* NULL if no depths are wanted. */
static struct span_ends *span_ends_of(struct text_source *source, uint32_t thread)
{
	if (source->context.options.without_depths)
		return NULL;
	if (thread >= source->threads.count)
		vec_resize(&source->threads, (size_t)thread + 1);

	struct span_ends *ends = &source->threads.at[thread];

	if (!ends->count)
		*vec_add(ends) = INT64_MAX;
	return ends;
}

/* Fills the batch from the first chunk, until another one's turn comes. */
static long take_events(struct text_source *source, const struct event_batch *batch,
			struct error *err)
{
	struct open_chunk *chunk = source->chunks.at[0].item;
	long count = chunk_take(&source->context, chunk, span_ends_of(source, chunk->head.thread),
				MIN(source->unread_ns, heap_lead(&source->chunks)), batch, err);

	if (chunk->next_ns == INT64_MAX) {
		source->spent = chunk;
		heap_pop(&source->chunks);
	} else {
		heap_postpone(&source->chunks, chunk->next_ns);
	}
	return count;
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
		chunk_close(source->spent);
		source->spent = NULL;
		if (source->chunks.count && source->chunks.at[0].key <= source->unread_ns)
			count = take_events(source, batch, err);
		else if (source->unread_ns != INT64_MAX)
			count = open_next_chunk(source, err);
		else
			break;
	}
	if (count > 0 && source->context.options.drift != 0)
		add_drift(&source->context.options, batch->events, count);
	return count;
}

static void close_source(struct event_source *base)
{
	struct text_source *source = (struct text_source *)base;

	chunk_reader_rest(&source->context.reader);
	chunk_close(source->spent);
	vec_each(entry, &source->chunks)
		chunk_close(entry->item);
	vec_each(ends, &source->threads)
		vec_release(ends);
	vec_release(&source->chunks);
	vec_release(&source->threads);
	vec_release(&source->context.actions);
	free(source);
}

struct event_source *timeline_events(struct timeline *base, const struct process *process,
				     struct read_options options, struct error *err)
{
	struct text_timeline *timeline = (struct text_timeline *)base;

	if ((!timeline->indexed || (options.in_crowd && !timeline->suits_crowd)) &&
	    timeline_index(timeline, options.in_crowd, err) < 0)
		return NULL;

	struct text_source *source = xrealloc(NULL, 1, sizeof(*source));

	*source = (struct text_source){.source = {next_events, close_source},
				       .context = {process, options, timeline, {timeline}}};
	look_ahead(source);
	return &source->source;
}
