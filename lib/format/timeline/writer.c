#include "format/timeline/writer.h"

#include <pthread.h>
#include <stdio.h>

#include "base/escape.h"
#include "format/timeline/terse.h"

enum { NUMBER_BYTES = 24, LINE_BYTES = 5 * NUMBER_BYTES, SMALL_NUMBERS = 1000 };

/* A tab and up to three digits, to be stored at once. */
static struct {
	char text[4];
	uint32_t length;
} small_numbers[SMALL_NUMBERS];

static void spell_small_numbers(void)
{
	for (unsigned value = 0; value < SMALL_NUMBERS; value++) {
		char text[8];

		small_numbers[value].length = (uint32_t)snprintf(text, sizeof(text), "\t%u", value);
		memcpy(small_numbers[value].text, text, 4);
	}
}

static void prepare_numbers(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, spell_small_numbers);
}

static inline char *put_small(char *at, uint64_t value)
{
	uint32_t length = small_numbers[value].length;

	memcpy(at, small_numbers[value].text, 4);
	return at + length;
}

static char *put_large(char *at, uint64_t value)
{
	unsigned triples[NUMBER_BYTES / 3], count = 0;

	for (; value >= SMALL_NUMBERS; value /= SMALL_NUMBERS)
		triples[count++] = (unsigned)(value % SMALL_NUMBERS);
	at = put_small(at, value);
	while (count--) {
		*at++ = (char)('0' + triples[count] / 100);
		*at++ = (char)('0' + triples[count] / 10 % 10);
		*at++ = (char)('0' + triples[count] % 10);
	}
	return at;
}

static inline char *put_field(char *at, uint64_t value)
{
	return value < SMALL_NUMBERS ? put_small(at, value) : put_large(at, value);
}

static char *put_id(char *at, uint32_t id)
{
	return id == NONE ? mempcpy(at, "\t-", 2) : put_field(at, id);
}

static char *put_hex(char *at, uint64_t value)
{
	*at++ = '\t';
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[value >> shift & 15];
	return at;
}

static char *put_peer(char *at, int32_t peer)
{
	return peer == PEER_ANY ? mempcpy(at, "\t*", 2)
				: put_id(at, peer < 0 ? NONE : (uint32_t)peer);
}

static char *put_nothing(char *at)
{
	*at = '\t';
	return at + 1;
}

uint32_t chunk_define_action(struct chunk_writer *chunk, const struct action *action)
{
	*vec_add(&chunk->actions) = *action;
	return (uint32_t)chunk->actions.count - 1;
}

/* A field is left empty if it follows from the previous action of that kind, or NULL. */
static void write_action(struct strbuf *out, const struct action *action,
			 const struct action *previous)
{
	struct action implied = previous ? *previous : (struct action){.type = ""};
	bool has_new_count = action->count != implied.count;

	action_recount(&implied, action->count);
	strbuf_add(out, "a\t");
	if (previous)
		strbuf_unsigned(out, action->kind);
	else
		strbuf_add(out, action_kind_words[action->kind]);

	char *at = strbuf_room(out, 6 * (size_t)NUMBER_BYTES);

	at = action->peer == implied.peer ? put_nothing(at) : put_peer(at, action->peer);
	at = action->tag == implied.tag ? put_nothing(at) : put_peer(at, action->tag);
	at = has_new_count ? put_field(at, action->count) : put_nothing(at);
	at = action->bytes == implied.bytes ? put_nothing(at) : put_field(at, action->bytes);
	at = action->request == implied.request ? put_nothing(at) : put_hex(at, action->request);
	at = action->comm == implied.comm ? put_nothing(at) : put_hex(at, action->comm);
	out->length = (size_t)(at - out->data);
	strbuf_char(out, '\t');
	if (action->type != implied.type && strcmp(action->type, implied.type) != 0)
		escape_field(out, *action->type ? action->type : "-");
	if (action->bytes_in != implied.bytes_in)
		out->length =
			(size_t)(put_field(strbuf_room(out, NUMBER_BYTES + 8), action->bytes_in) -
				 out->data);
	while (out->data[out->length - 1] == '\t')
		out->length--;
	strbuf_char(out, '\n');
}

static void write_actions(const struct chunk_writer *chunk, struct strbuf *out)
{
	const struct action *last[ACTION_KINDS] = {0};

	vec_each(action, &chunk->actions) {
		write_action(out, action, last[action->kind]);
		last[action->kind] = action;
	}
}

void chunk_add_note(struct chunk_writer *chunk, struct chunk_item *span, struct chunk_note note)
{
	*vec_add(&chunk->notes) = note;

	uint32_t link = (uint32_t)chunk->notes.count;

	*(span->last_note ? &chunk->notes.at[span->last_note - 1].next : &span->first_note) = link;
	span->last_note = link;
}

void chunk_note_submission(struct chunk_writer *chunk, struct chunk_item *span, uint32_t thread,
			   int64_t submit_ns)
{
	span->flags |= EVENT_SUBMITTED;
	chunk_add_note(chunk, span,
		       (struct chunk_note){.number = thread,
					   .latency_ns = MAX(span->time_ns - submit_ns, 0)});
}

static inline char *end_line(char *at, const struct chunk_writer *chunk,
			     const struct chunk_item *item)
{
	uint32_t link = item->first_note;

	if (item->first_action)
		at = put_field(at, item->first_action - 1U);
	for (; link; link = chunk->notes.at[link - 1].next)
		if (chunk->notes.at[link - 1].latency_ns < 0)
			at = put_field(at, chunk->notes.at[link - 1].number);
	*at++ = '\n';
	return at;
}

/* Ends a LINE_SPAN of a terse chunk. */
static inline char *end_terse_line(char *at, const struct chunk_writer *chunk,
				   const struct chunk_item *span, struct sequels *sequels)
{
	struct action_run implied = sequels_imply(sequels, span->path), run = {0};
	size_t count = 0;

	if (span->first_action)
		action_run_add(&run, count++, span->first_action - 1U);
	for (uint32_t link = span->first_note; link; link = chunk->notes.at[link - 1].next) {
		const struct chunk_note *note = &chunk->notes.at[link - 1];

		if (note->latency_ns < 0)
			action_run_add(&run, count++, note->number);
	}
	if (count) {
		sequels_follow(sequels, span->path, run);
		if (!run.count || run.count != implied.count || run.first != implied.first)
			return end_line(at, chunk, span);
	} else if (implied.count) {
		sequels_refute(sequels);
		at = put_id(at, NONE);
	}
	*at++ = '\n';
	return at;
}

static char *put_flags(char *at, const struct chunk_writer *chunk, const struct chunk_item *span)
{
	if (span->flags & EVENT_CONTINUED)
		at = mempcpy(at, (char[]){LINE_CONTINUED, '\n'}, 2);
	if (span->flags & EVENT_UNFINISHED)
		at = mempcpy(at, (char[]){LINE_UNFINISHED, '\n'}, 2);
	for (uint32_t link = span->first_note; link; link = chunk->notes.at[link - 1].next) {
		const struct chunk_note *note = &chunk->notes.at[link - 1];

		if (note->latency_ns >= 0) {
			*at++ = LINE_TASK;
			at = put_field(put_id(at, note->number), (uint64_t)note->latency_ns);
			*at++ = '\n';
		}
	}
	return at;
}

/* What a chunk's first line says. */
struct extent {
	int64_t start_ns, end_ns;
	uint32_t left_open;
	bool is_terse, is_flat;
};

/* Whether no item starts inside a LINE_SPAN. */
static bool lacks_nesting(const struct chunk_writer *chunk)
{
	for (const struct chunk_item *item = chunk->items; item + 1 < chunk->items + chunk->count;
	     item++)
		if (item->line == LINE_SPAN && item[1].time_ns < item->time_ns + item->amount)
			return false;
	return true;
}

/* Without its actions and its end. */
static char *put_other_item(char *at, const struct chunk_writer *chunk,
			    const struct chunk_item *item, uint64_t gap_ns)
{
	at = item->flags ? put_flags(at, chunk, item) : at;
	*at++ = (char)item->line;
	at = put_id(put_field(at, gap_ns), item->path);
	if (item->line != LINE_OPEN_SPAN && item->line != LINE_SUBMIT)
		at = put_field(at, (uint64_t)item->amount);
	return at;
}

static char *put_items(char *at, const struct chunk_writer *chunk, struct extent *extent)
{
	int64_t time_ns = extent->start_ns, end_ns = time_ns;
	struct sequels sequels = sequels_new(chunk->actions.count);
	bool is_terse = extent->is_terse, is_flat = extent->is_flat;

	for (const struct chunk_item *item = chunk->items, *end = item + chunk->count; item < end;
	     item++) {
		uint64_t gap_ns = (uint64_t)(item->time_ns - time_ns);
		int64_t amount = item->amount;
		uint32_t path = item->path;
		int64_t item_end_ns = item->time_ns + (item->line == LINE_SPAN ? amount : 0);

		end_ns = MAX(end_ns, item_end_ns);
		time_ns = is_flat ? item_end_ns : item->time_ns;
		if (item->line == LINE_SPAN && !item->flags && path != NONE) {
			*at = LINE_SPAN;
			at = put_field(put_field(put_field(at + 1, gap_ns), path),
				       (uint64_t)amount);
		} else {
			extent->left_open += item->line == LINE_OPEN_SPAN;
			at = put_other_item(at, chunk, item, gap_ns);
		}
		at = is_terse && item->line == LINE_SPAN ? end_terse_line(at, chunk, item, &sequels)
							 : end_line(at, chunk, item);
	}
	free(sequels.at);
	extent->end_ns = end_ns;
	return at;
}

static char *put_closings(char *at, const struct chunk_writer *chunk)
{
	vec_each(closing, &chunk->closings) {
		if (closing->line == LINE_OPEN_SPAN) {
			at = stpcpy(at, "more");
		} else {
			at = stpcpy(at, closing->flags & EVENT_UNFINISHED ? "break" : "leave");
			at = put_field(at, (uint64_t)closing->time_ns);
		}
		at = end_line(at, chunk, closing);
	}
	return at;
}

void chunk_write(struct chunk_writer *chunk, uint32_t thread, struct strbuf *out)
{
	if (!chunk->count && !chunk->closings.count)
		return;

	struct extent extent = {chunk->count
					? chunk->items[0].time_ns
					: chunk->closings.at[chunk->closings.count - 1].time_ns};
	size_t lines = 2 + chunk->count + chunk->closings.count + chunk->notes.count;
	size_t start = out->length;

	extent.is_terse = chunk->actions.count;
	extent.is_flat = extent.is_terse && lacks_nesting(chunk);
	prepare_numbers();
	/* The first line is known last, so room is left for it. */
	strbuf_room(out, LINE_BYTES);
	out->length += LINE_BYTES;
	write_actions(chunk, out);

	char *at = strbuf_room(out, lines * LINE_BYTES);
	char *head = out->data + start, *body = head + LINE_BYTES;

	at = put_items(put_closings(at, chunk), chunk, &extent);
	*at++ = LINE_CHUNK_END;
	*at++ = '\n';
	head = put_field(put_field(stpcpy(head, "chunk"), thread), (uint64_t)extent.start_ns);
	head = put_field(put_field(head, (uint64_t)extent.end_ns), extent.left_open);
	head = stpcpy(head, extent.is_terse ? "\t" TERSE_WORD : "");
	head = stpcpy(head, extent.is_flat ? "\t" FLAT_WORD "\n" : "\n");
	memmove(head, body, (size_t)(at - body));
	out->length = (size_t)(head - out->data + (at - body));
	chunk->count = 0;
	chunk->closings.count = chunk->notes.count = chunk->actions.count = 0;
}

void chunk_release(struct chunk_writer *chunk)
{
	vec_release(&chunk->closings);
	vec_release(&chunk->notes);
	vec_release(&chunk->actions);
}
