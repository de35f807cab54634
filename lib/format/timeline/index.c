/* index.c: the first pass over a timeline. See text.h. */
#include "format/timeline/text.h"

/* Far above any real depth; it keeps a few bytes of text from claiming much memory. */
enum { OPEN_SPAN_LIMIT = 1 << 20 };

struct open_span {
	uint32_t index; /* in long_spans */
	struct action_list later_actions;
};

struct open_spans {
	struct open_span *at;
	size_t count, capacity;
};

struct indexer {
	struct text_timeline *timeline;
	struct timeline_facts *facts;
	struct record_reader records;
	struct chunk_head head;
	VEC(struct open_spans) threads;
	size_t open_count;
	bool for_crowd;
};

static void close_span(struct indexer *indexer, struct open_spans *spans, int64_t end_ns,
		       bool unfinished)
{
	struct text_timeline *timeline = indexer->timeline;
	struct open_span *span = &spans->at[--spans->count];
	struct action_list *actions = &span->later_actions;
	uint32_t list = actions->count ? strtab_intern(&timeline->action_lists, actions->at,
						       actions->count * sizeof(*actions->at))
				       : NONE;

	timeline->long_spans.at[span->index] = (struct long_span){end_ns, list, unfinished};
	indexer->facts->last_ns = MAX(indexer->facts->last_ns, end_ns);
	indexer->open_count--;
	vec_release(actions);
}

static void scan_closings(struct indexer *indexer, struct scanner *scan, struct open_spans *spans)
{
	for (;;) {
		bool more = scan_kind(scan, "more");
		bool broken = !more && scan_kind(scan, "break");

		if (!more && !broken && !scan_kind(scan, "leave"))
			return;
		if (!spans->count) {
			scan_expect(scan, "a span that is still open");
			return;
		}

		int64_t end_ns = more ? 0 : scan_time(scan);

		scan_actions(scan, &indexer->head, &spans->at[spans->count - 1].later_actions);
		scan_line_end(scan);
		if (!more)
			close_span(indexer, spans, end_ns, broken);
	}
}

/* The scanner is at the chunk's events, where only samples have letters that these searches find.
 */
static void add_place(struct indexer *indexer, const struct scanner *scan)
{
	struct text_timeline *timeline = indexer->timeline;
	size_t event_bytes = (size_t)(scan->end - scan->at);
	bool compressed = indexer->records.lines->compressed;
	struct chunk_place *place = vec_add(&timeline->chunks);

	*place = (struct chunk_place){
		.start_ns = indexer->head.start_ns,
		.offset = scan->offset,
		.bytes = (uint32_t)(scan->end - scan->text),
		.head_bytes = (uint32_t)(scan->at - scan->text),
		.first_long_span = (uint32_t)timeline->long_spans.count,
		.in_older = scan->in_older,
		.store = compressed ? CHUNK_IN_GZIP_FILE : CHUNK_IN_PLAIN_FILE,
		.may_have_samples = memchr(scan->at, LINE_SAMPLE, event_bytes) ||
				    memchr(scan->at, LINE_BLOCKED, event_bytes)};
	if (compressed && indexer->for_crowd)
		chunk_set_aside(place, scan->text);
	else if (compressed)
		timeline->suits_crowd = false;
}

static void index_chunk(struct indexer *indexer, struct scanner *scan)
{
	struct text_timeline *timeline = indexer->timeline;
	const struct chunk_head *head = &indexer->head;

	scan_chunk_head(scan, &indexer->head, &timeline->types);
	if ((indexer->open_count += head->left_open) > OPEN_SPAN_LIMIT)
		scan_expect(scan, "at most 1048576 spans to be open at once");
	if (scan->expected)
		return;
	if (head->thread >= indexer->threads.count)
		vec_resize(&indexer->threads, (size_t)head->thread + 1);

	struct open_spans *spans = &indexer->threads.at[head->thread];

	scan_closings(indexer, scan, spans);
	if (scan->at < scan->end)
		add_place(indexer, scan);
	/* Only a chunk that is cut has fewer lines than it promises. */
	for (long left = MIN(head->left_open, scan->end - scan->at); left > 0; left--) {
		vec_add(spans)->index = (uint32_t)timeline->long_spans.count;
		vec_add(&timeline->long_spans);
	}
	indexer->facts->last_ns = MAX(indexer->facts->last_ns, head->end_ns);
}

static void scan_ending(struct timeline_facts *facts, struct scanner *scan)
{
	scan_has_field(scan);
	facts->cut = scan_kind(scan, "cut");
	facts->reached_limit = !facts->cut && scan_kind(scan, "limit");
	if (!facts->cut && !facts->reached_limit && !scan_kind(scan, "whole"))
		scan_expect(scan, "whole, limit or cut");
}

static void index_line(struct timeline *timeline, struct scanner *scan)
{
	struct timeline_facts *facts = &timeline->facts;

	if (scan_kind(scan, "until")) {
		int64_t until_ns = scan_time(scan);

		facts->last_ns = MAX(facts->last_ns, until_ns);
	} else if (scan_kind(scan, "from")) {
		facts->first_ns = scan_time(scan);
		facts->lacks_start = true;
	} else if (scan_kind(scan, "pause")) {
		struct pause *pause = vec_add(&timeline->pauses);

		pause->start_ns = scan_time(scan);
		pause->length_ns = scan_time(scan);
	} else if (scan_kind(scan, "dropped")) {
		facts->dropped += scan_number(scan, UINT64_MAX, "a count");
	} else if (scan_kind(scan, "end")) {
		scan_ending(facts, scan);
	} else if (!scan_kind(scan, "begin")) {
		scan_expect(scan, "a record of a timeline");
	}
	scan_line_end(scan);
}

static void finish(struct indexer *indexer)
{
	struct text_timeline *timeline = indexer->timeline;
	int64_t earliest_ns = INT64_MAX;

	vec_each(spans, &indexer->threads) {
		while (spans->count)
			close_span(indexer, spans, indexer->facts->last_ns, true);
		vec_release(spans);
	}
	for (size_t i = timeline->chunks.count; i--;) {
		earliest_ns = MIN(earliest_ns, timeline->chunks.at[i].start_ns);
		timeline->chunks.at[i].earliest_ns = earliest_ns;
	}
	vec_release(&indexer->threads);
	vec_release(&indexer->head.actions);
}

int timeline_index(struct text_timeline *timeline, bool for_crowd, struct error *err)
{
	struct indexer indexer = {timeline, &timeline->timeline.facts, .for_crowd = for_crowd};
	struct record_reader *reader = &indexer.records;
	int status = records_open(reader, timeline, err);

	*indexer.facts = (struct timeline_facts){.cut = true};
	timeline->chunks.count = timeline->long_spans.count = timeline->timeline.pauses.count = 0;
	timeline->suits_crowd = true;
	while (status >= 0 && (status = records_next(reader, err)) > 0) {
		struct scanner scan = scanner_of(reader);

		if (reader->is_chunk)
			index_chunk(&indexer, &scan);
		else
			index_line(&timeline->timeline, &scan);
		status = scan_check(&scan, err);
	}
	records_close(reader);
	finish(&indexer);
	timeline->indexed = !status;
	return status;
}
