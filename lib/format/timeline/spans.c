/* spans.c: a timeline from the whole spans that other tools' files give. */
#include "format/profile.h"
#include "format/timeline/text.h"

/* Chunks are cut from slices of time, so that a reader needs few at once. */
enum { SLICE_SPANS = 16 * CHUNK_EVENTS };

static int by_start(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (a->start_ns != b->start_ns)
		return COMPARE(a->start_ns, b->start_ns);
	if (a->end_ns != b->end_ns)
		return COMPARE(b->end_ns, a->end_ns);
	return COMPARE(a->path, b->path);
}

static int by_thread(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : by_start(a, b);
}

static int64_t within_limits(int64_t time_ns)
{
	return MIN(MAX(time_ns, 0), TIME_LIMIT_NS);
}

static void write_slice(struct span *spans, size_t count, struct chunk_writer *chunk,
			struct strbuf *out)
{
	qsort(spans, count, sizeof(*spans), by_thread);
	for (const struct span *span = spans, *end = spans + count; span < end; span++) {
		int64_t start_ns = within_limits(span->start_ns);
		struct chunk_item *item = chunk_add(chunk, LINE_SPAN, start_ns, span->path,
						    MAX(within_limits(span->end_ns) - start_ns, 0));

		if (span->submitted)
			chunk_note_submission(chunk, item, span->submit_thread,
					      within_limits(span->submit_ns));
		if (chunk_is_full(chunk) || span + 1 == end || span[1].thread != span->thread)
			chunk_write(chunk, span->thread, out);
	}
}

struct timeline *timeline_from_spans(struct span *spans, size_t count)
{
	struct text_timeline *timeline = text_timeline_new("an imported timeline", "", 0);
	struct chunk_writer *chunk = xcalloc(1, sizeof(*chunk));

	if (count)
		qsort(spans, count, sizeof(*spans), by_start);
	format_write_banner(&timeline->text, "timeline", TIMELINE_FORMAT);
	for (size_t first = 0; first < count; first += SLICE_SPANS)
		write_slice(spans + first, MIN(count - first, SLICE_SPANS), chunk, &timeline->text);
	strbuf_add(&timeline->text, "end\twhole\n");
	chunk_release(chunk);
	free(chunk);
	return &timeline->timeline;
}
