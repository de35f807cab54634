#include "format/timeline/writer.h"

#include <pthread.h>
#include <stdio.h>

#include "base/escape.h"

enum { NUMBER_BYTES = 24, LINE_BYTES = 5 * NUMBER_BYTES, SMALL_NUMBERS = 1000 };
enum { ONE_DIGIT_NUMBERS = 10 };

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
	vec_add(&chunk->actions)->action = *action;
	return (uint32_t)chunk->actions.count - 1;
}

/* A field is left empty if it is as in `last`. */
static void write_action(struct strbuf *out, const struct action *action, const struct action *last)
{
	strbuf_add(out, "a\t");
	strbuf_add(out, action_kind_words[action->kind]);

	char *at = strbuf_room(out, 6 * (size_t)NUMBER_BYTES);

	at = action->peer == last->peer ? put_nothing(at) : put_peer(at, action->peer);
	at = action->tag == last->tag ? put_nothing(at) : put_peer(at, action->tag);
	at = action->count == last->count ? put_nothing(at) : put_field(at, action->count);
	at = action->bytes == last->bytes ? put_nothing(at) : put_field(at, action->bytes);
	at = action->request == last->request ? put_nothing(at) : put_hex(at, action->request);
	at = action->comm == last->comm ? put_nothing(at) : put_hex(at, action->comm);
	out->length = (size_t)(at - out->data);
	strbuf_char(out, '\t');
	if (action->type != last->type && strcmp(action->type, last->type) != 0)
		escape_field(out, *action->type ? action->type : "-");
	if (action->bytes_in != last->bytes_in)
		out->length =
			(size_t)(put_field(strbuf_room(out, NUMBER_BYTES + 8), action->bytes_in) -
				 out->data);
	while (out->data[out->length - 1] == '\t')
		out->length--;
	strbuf_char(out, '\n');
}

static int most_used_first(const void *left, const void *right)
{
	const struct chunk_action *a = *(void *const *)left, *b = *(void *const *)right;

	return a->uses != b->uses ? COMPARE(b->uses, a->uses) : COMPARE(a, b);
}

static void write_actions(struct chunk_writer *chunk, struct strbuf *out)
{
	static const struct action blank = {.type = ""};
	const struct action *last[ACTION_KINDS] = {0};
	VEC(struct chunk_action *) order = {0};

	vec_each(defined, &chunk->actions)
		*vec_add(&order) = defined;
	if (order.count > ONE_DIGIT_NUMBERS)
		vec_sort(&order, most_used_first);
	for (uint32_t i = 0; i < order.count; i++) {
		const struct action *action = &order.at[i]->action;

		write_action(out, action, last[action->kind] ? last[action->kind] : &blank);
		last[action->kind] = action;
		order.at[i]->written_as = i;
	}
	vec_release(&order);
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
		at = put_field(at, chunk->actions.at[item->first_action - 1].written_as);
	for (; link; link = chunk->notes.at[link - 1].next)
		if (chunk->notes.at[link - 1].latency_ns < 0)
			at = put_field(
				at, chunk->actions.at[chunk->notes.at[link - 1].number].written_as);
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
};

static char *put_other_item(char *at, const struct chunk_writer *chunk,
			    const struct chunk_item *item, uint64_t gap_ns)
{
	at = item->flags ? put_flags(at, chunk, item) : at;
	*at++ = (char)item->line;
	at = put_id(put_field(at, gap_ns), item->path);
	if (item->line != LINE_OPEN_SPAN && item->line != LINE_SUBMIT)
		at = put_field(at, (uint64_t)item->amount);
	return end_line(at, chunk, item);
}

static char *put_items(char *at, const struct chunk_writer *chunk, struct extent *extent)
{
	int64_t time_ns = extent->start_ns, end_ns = time_ns;

	for (const struct chunk_item *item = chunk->items, *end = item + chunk->count; item < end;
	     item++) {
		uint64_t gap_ns = (uint64_t)(item->time_ns - time_ns);
		int64_t amount = item->amount;
		uint32_t path = item->path;

		time_ns = item->time_ns;
		if (item->line == LINE_SPAN)
			end_ns = MAX(end_ns, time_ns + amount);
		if (item->line == LINE_SPAN && !item->flags && path != NONE) {
			*at = LINE_SPAN;
			at = put_field(put_field(put_field(at + 1, gap_ns), path),
				       (uint64_t)amount);
			at = end_line(at, chunk, item);
		} else {
			extent->left_open += item->line == LINE_OPEN_SPAN;
			at = put_other_item(at, chunk, item, gap_ns);
		}
	}
	extent->end_ns = MAX(end_ns, time_ns);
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
	*head++ = '\n';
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
