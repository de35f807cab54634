/*
 * page_timeline.c: a timeline as the page holds it. Its bulk is three strings of base 64, each a
 * series of unsigned LEB128 numbers, which page/trace.js and page/load.js read:
 *
 * - tracks: spans in all; for each row its tracks; for each track role, depth and spans; for each
 *   span flags, time since the last one's end, length and label. Then a block has count and filled
 *   time, and a message or a submitted task has other + 1, tag + 1 and amount.
 * - arrows: how many; for each the time since the last was sent, from, to, time in flight, bytes.
 * - bins: how many; for each activity and bin, threads in ten-thousandths of the peak.
 */
#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "render/page.h"
#include "render/sketch.h"

/* The tracks take what the tables and flame graph leave of this. Arrows and bins come on top. */
enum { PAGE_BUDGET_BYTES = 14 << 20, LEAST_TRACK_BYTES = 1 << 20 };
enum { FEWEST_BINS = 4096, LOAD_FULL_SCALE = 10000 };

struct encoder {
	struct sketch *sketch;
	struct strbuf bytes;
	uint32_t *order, *position; /* the rows by process and thread, and the inverse */
	struct idmap label_numbers;
	VEC(uint32_t) labels;
};

static inline void put(struct strbuf *bytes, uint64_t value)
{
	char *to = strbuf_room(bytes, 10);

	for (; value >= 0x80; value >>= 7)
		*to++ = (char)(value | 0x80);
	*to++ = (char)value;
	bytes->length = (size_t)(to - bytes->data);
}

static void write_bytes(struct strbuf *out, const char *member, struct strbuf *bytes)
{
	page_member(out, member);
	strbuf_char(out, '"');
	page_base64(out, bytes->data, bytes->length);
	strbuf_char(out, '"');
	bytes->length = 0;
}

static int by_process_then_thread(const void *left, const void *right, void *context)
{
	const struct sketch_row *rows = context;
	const struct sketch_row *a = &rows[*(const uint32_t *)left];
	const struct sketch_row *b = &rows[*(const uint32_t *)right];
	int order = process_compare(&a->process->head, &b->process->head);

	return order ? order : COMPARE(a->thread, b->thread);
}

static void order_rows(struct encoder *encoder)
{
	size_t count = encoder->sketch->rows.count;

	encoder->order = xcalloc(count, sizeof(uint32_t));
	encoder->position = xcalloc(count, sizeof(uint32_t));
	for (uint32_t i = 0; i < count; i++)
		encoder->order[i] = i;
	qsort_r(encoder->order, count, sizeof(uint32_t), by_process_then_thread,
		encoder->sketch->rows.at);
	for (uint32_t i = 0; i < count; i++)
		encoder->position[encoder->order[i]] = i;
}

static uint32_t label_number(struct encoder *encoder, uint32_t label)
{
	uint32_t number =
		idmap_intern(&encoder->label_numbers, label, (uint32_t)encoder->labels.count);

	if (number == encoder->labels.count)
		*vec_add(&encoder->labels) = label;
	return number;
}

static void put_track(struct encoder *encoder, const struct track *track)
{
	struct strbuf *bytes = &encoder->bytes;
	int64_t time_ns = encoder->sketch->first_ns;

	put(bytes, track->role);
	put(bytes, track->depth);
	put(bytes, track->spans.count);
	vec_each(span, &track->spans) {
		bool names_row = span->flags & SPAN_SUBMITTED && span->other >= 0;

		put(bytes, span->flags);
		put(bytes, (uint64_t)(span->start_ns - time_ns));
		put(bytes, (uint64_t)(span->end_ns - span->start_ns));
		put(bytes, label_number(encoder, span->label));
		time_ns = span->end_ns;
		if (span->flags & SPAN_BLOCK) {
			put(bytes, span->count);
			put(bytes, (uint64_t)span->filled_ns);
		} else if (span->flags & (SPAN_MESSAGE | SPAN_SUBMITTED)) {
			put(bytes, names_row ? encoder->position[span->other] + 1
					     : (uint32_t)MAX(span->other, -1) + 1);
			put(bytes, (uint32_t)MAX(span->tag, -1) + 1);
			put(bytes, (uint64_t)span->amount);
		}
	}
}

static void put_tracks(struct encoder *encoder)
{
	const struct sketch *sketch = encoder->sketch;

	encoder->bytes.length = 0;
	put(&encoder->bytes, sketch->tracks.spans);
	for (size_t i = 0; i < sketch->rows.count; i++) {
		const struct sketch_row *row = &sketch->rows.at[encoder->order[i]];
		size_t tracks = 0;

		vec_each(track_after, &row->track_after)
			tracks += *track_after != 0;
		put(&encoder->bytes, tracks);
		vec_each(track_after, &row->track_after)
			if (*track_after)
				put_track(encoder, &sketch->tracks.all.at[*track_after - 1]);
	}
}

static int by_time_sent(const void *left, const void *right)
{
	const struct arrow *a = left, *b = right;

	return a->sent_ns != b->sent_ns ? COMPARE(a->sent_ns, b->sent_ns) : COMPARE(a->lot, b->lot);
}

static void put_arrows(struct encoder *encoder)
{
	struct sketch *sketch = encoder->sketch;
	struct strbuf *bytes = &encoder->bytes;
	int64_t time_ns = sketch->first_ns;

	vec_sort(&sketch->arrows, by_time_sent);
	put(bytes, sketch->arrows.count);
	vec_each(arrow, &sketch->arrows) {
		put(bytes, (uint64_t)(arrow->sent_ns - time_ns));
		put(bytes, encoder->position[arrow->from_row]);
		put(bytes, encoder->position[arrow->to_row]);
		put(bytes, (uint64_t)(arrow->received_ns - arrow->sent_ns));
		put(bytes, arrow->bytes);
		time_ns = arrow->sent_ns;
	}
}

static size_t bins_until(const struct load *load, int64_t time_ns)
{
	return (size_t)MIN((MAX(time_ns - load->from_ns, 0) >> load->shift) + 1, LOAD_BINS);
}

static void write_load(struct strbuf *out, struct encoder *encoder)
{
	struct sketch *sketch = encoder->sketch;
	struct load *load = &sketch->load;
	double *means[ACTIVITIES], peak = 1;

	while (bins_until(load, sketch->last_ns) > MAX(4 * sketch->events, FEWEST_BINS))
		load_widen(load);
	size_t bins = bins_until(load, sketch->last_ns);

	for (int activity = 0; activity < ACTIVITIES; activity++)
		means[activity] = load_means(load, activity, bins);
	for (size_t i = 0; i < bins; i++)
		peak = fmax(peak, ceil(means[ACTIVITY_WORK][i] + means[ACTIVITY_MPI][i] +
				       means[ACTIVITY_WAIT][i] - 1e-6));
	put(&encoder->bytes, bins);
	for (int activity = 0; activity < ACTIVITIES; activity++) {
		for (size_t i = 0; i < bins; i++)
			put(&encoder->bytes,
			    (uint64_t)lround(fmax(means[activity][i], 0) * LOAD_FULL_SCALE / peak));
		free(means[activity]);
	}
	page_member(out, "load");
	strbuf_format(out, "{\"from\":%" PRId64 ",\"step\":%llu,\"peak\":%.0f", load->from_ns,
		      1ull << load->shift, peak);
	write_bytes(out, "bins", &encoder->bytes);
	strbuf_char(out, '}');
}

static void write_label(struct strbuf *out, const struct catalog *catalog, uint32_t label)
{
	static const struct function unknown = {FRAME_GAP, "[unknown]", ""};
	const struct place *place = label & LABEL_IS_FUNCTION ? NULL : &catalog->places.at[label];
	uint32_t function = place ? place->function : label & ~LABEL_IS_FUNCTION;
	struct strbuf site = {0};

	if (place && *place->caller)
		strbuf_format(&site, "%s%s", place->caller, place->line ? ", " : "");
	if (place && place->line) {
		const char *slash = strrchr(place->file, '/');

		strbuf_format(&site, "%s:%u", slash ? slash + 1 : place->file, place->line);
	}
	strbuf_char(out, '{');
	page_frame(out, label == NONE ? &unknown : &catalog->functions.at[function]);
	strbuf_add(out, ",\"site\":");
	escape_json(out, strbuf_text(&site));
	strbuf_char(out, '}');
	strbuf_release(&site);
}

static void write_rows(struct strbuf *out, const struct encoder *encoder)
{
	const struct sketch *sketch = encoder->sketch;
	struct strbuf process = {0}, thread = {0};
	bool one_thread_each = true;

	vec_each(row, &sketch->rows)
		one_thread_each &= row->thread == 0;
	strbuf_char(out, '[');
	for (size_t i = 0; i < sketch->rows.count; i++) {
		const struct sketch_row *row = &sketch->rows.at[encoder->order[i]];

		process.length = thread.length = 0;
		name_process(&process, sketch->run, row->process);
		if (!one_thread_each)
			name_thread(&thread, row->process, row->thread);
		page_item(out);
		page_strings(out,
			     (const char *[]){strbuf_text(&process), strbuf_text(&thread),
					      row->process->head.host},
			     3);
	}
	strbuf_char(out, ']');
	strbuf_release(&process);
	strbuf_release(&thread);
}

static void write_note(void *out, const char *sentence)
{
	page_item(out);
	escape_json(out, sentence);
}

static void write_notes(struct strbuf *out, const struct sketch *sketch)
{
	strbuf_char(out, '[');
	timeline_weaknesses(sketch->run, write_note, out);
	if (sketch->run->repeats > 1)
		write_note(out, "the timeline shows the first repeat only");
	if (sketch->too_deep) {
		page_item(out);
		strbuf_format(out, "\"%" PRIu64 " calls more than %d deep are not shown\"",
			      sketch->too_deep, SKETCH_MOST_LANES);
	}
	strbuf_char(out, ']');
}

void page_timeline(struct strbuf *out, struct sketch *sketch)
{
	const struct selection *selection = &sketch->run->selection;
	struct encoder encoder = {sketch};
	int64_t from_ns = sketch->first_ns, to_ns = sketch->last_ns;
	int64_t track_bytes =
		MAX((PAGE_BUDGET_BYTES - (int64_t)out->length) / 4 * 3, LEAST_TRACK_BYTES);

	if (selection->has_window) {
		from_ns = MAX(from_ns, selection->from_ns);
		to_ns = MIN(to_ns, selection->to_ns);
	}
	order_rows(&encoder);
	do
		put_tracks(&encoder);
	while (encoder.bytes.length > (size_t)track_bytes && tracks_coarsen(&sketch->tracks));

	page_member(out, "timeline");
	strbuf_format(out,
		      "{\"origin\":%" PRId64 ",\"from\":%" PRId64 ",\"to\":%" PRId64
		      ",\"grain\":%" PRId64 ",\"events\":%" PRIu64 ",\"messages\":%" PRIu64,
		      sketch->first_ns, from_ns, MAX(to_ns, from_ns + 1), sketch->tracks.grain_ns,
		      sketch->events, sketch->messages);
	write_bytes(out, "tracks", &encoder.bytes);
	put_arrows(&encoder);
	write_bytes(out, "arrows", &encoder.bytes);
	write_load(out, &encoder);
	page_member(out, "labels");
	strbuf_char(out, '[');
	vec_each(label, &encoder.labels) {
		page_item(out);
		write_label(out, sketch->run->catalog, *label);
	}
	strbuf_char(out, ']');
	page_member(out, "rows");
	write_rows(out, &encoder);
	page_member(out, "notes");
	write_notes(out, sketch);
	strbuf_char(out, '}');

	strbuf_release(&encoder.bytes);
	idmap_release(&encoder.label_numbers);
	vec_release(&encoder.labels);
	free(encoder.order);
	free(encoder.position);
}
