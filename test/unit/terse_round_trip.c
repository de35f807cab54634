/* Writes loops of calls that now and then stray, and reads back every action in each way of
 * reading. */
#include <stdio.h>

#include "format/profile.h"
#include "format/timeline/text.h"
#include "seeded.h"

enum { SEEDS = 300, SPANS = 600, ACTIONS = 14, MOST_IN_SPAN = 3, PERIOD_LIMIT = 9, PATHS = 3 };

struct made_call {
	uint32_t duration_ns, path, count, actions[MOST_IN_SPAN];
};

static struct action actions[ACTIONS];
static struct made_call calls[SPANS];
static uint64_t state;

static uint32_t draw(uint32_t limit)
{
	return (uint32_t)seeded_below(&state, limit);
}

static struct action draw_action(void)
{
	uint64_t count = draw(8) ? draw(4) : UINT64_MAX - draw(2);

	return (struct action){.kind = draw(2) ? ACTION_SEND : ACTION_ALL_TO_ALL,
			       .peer = (int32_t)draw(2),
			       .count = count,
			       .bytes = draw(3) ? 8 * count : draw(20),
			       .bytes_in = draw(2) ? 8 * count : draw(2),
			       .type = draw(2) ? "MPI_DOUBLE" : ""};
}

static struct made_call draw_call(void)
{
	struct made_call call = {0, draw(PATHS), draw(MOST_IN_SPAN + 1), {draw(ACTIONS)}};

	for (uint32_t i = 1; i < call.count; i++)
		call.actions[i] = draw(4) ? (call.actions[i - 1] + 1) % ACTIONS : draw(ACTIONS);
	return call;
}

static void write_calls(struct strbuf *out)
{
	static struct chunk_writer chunk;
	uint32_t period = 1 + draw(PERIOD_LIMIT);

	format_write_banner(out, "timeline", TIMELINE_FORMAT);
	for (int i = 0; i < ACTIONS; i++)
		actions[i] = draw_action();
	for (uint32_t i = 0; i < SPANS; i++) {
		const struct made_call *call = &calls[i];

		calls[i] = i >= period && draw(12) ? calls[i - period] : draw_call();
		calls[i].duration_ns = draw(300) ? draw(11) : 35;
		while (chunk.actions.count < ACTIONS)
			chunk_define_action(&chunk, &actions[chunk.actions.count]);

		struct chunk_item *span = chunk_add(&chunk, draw(40) ? LINE_SPAN : LINE_OPEN_SPAN,
						    10 * (int64_t)i, call->path, call->duration_ns);

		span->flags = draw(20) ? 0 : EVENT_CONTINUED;
		if (!draw(20))
			chunk_note_submission(&chunk, span, 0, 0);
		for (uint32_t k = 0; k < call->count; k++)
			chunk_note_action(&chunk, span, call->actions[k]);
		if (!draw(300) || i == SPANS - 1)
			chunk_write(&chunk, 0, out);
	}
	strbuf_add(out, "end\twhole\n");
	chunk_release(&chunk);
}

static bool is_call(const struct event *event, const struct made_call *call)
{
	bool same = event->time_ns == 10 * (call - calls) &&
		    (event->flags & EVENT_UNFINISHED || event->duration_ns == call->duration_ns) &&
		    event->path == call->path && event->action_count == call->count;

	for (uint32_t i = 0; same && i < call->count; i++) {
		const struct action *a = &event->actions[i], *b = &actions[call->actions[i]];

		same = a->kind == b->kind && a->peer == b->peer && a->count == b->count &&
		       a->bytes == b->bytes && a->bytes_in == b->bytes_in &&
		       !strcmp(a->type, b->type);
	}
	return same;
}

/* Returns how many were right. Some lines get a carriage return, and so the reader's slow path. */
static size_t read_calls(const struct strbuf *text, uint32_t plain_lines_in_four)
{
	struct text_timeline *timeline = text_timeline_new("written", "", 0);
	struct event_batch batch = event_batch_new(1 + draw(50));
	struct error err = {0};
	size_t right = 0;

	for (size_t i = 0; i < text->length; i++) {
		if (text->data[i] == '\n' && draw(4) >= plain_lines_in_four)
			strbuf_char(&timeline->text, '\r');
		strbuf_char(&timeline->text, text->data[i]);
	}

	struct event_source *source = timeline->timeline.open(
		&timeline->timeline, NULL, (struct read_options){.in_crowd = draw(2)}, &err);

	for (long count; source && (count = source->next(source, &batch, &err)) > 0;)
		for (const struct event *event = batch.events; count--; event++)
			right += is_call(event, &calls[right]);
	if (source)
		source->close(source);
	fputs(err.message, stdout);
	event_batch_release(&batch);
	timeline_free(&timeline->timeline);
	return right;
}

int main(void)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct strbuf text = {0};

		state = seed;
		write_calls(&text);
		for (uint32_t plain = 0; plain <= 4; plain += 2) {
			size_t right = read_calls(&text, plain);

			if (right != SPANS) {
				printf("seed %d: %zu of %d calls are right\n", (int)seed, right,
				       SPANS);
				return 1;
			}
		}
		strbuf_release(&text);
	}
	return 0;
}
