/* actions.c: what MPI calls did, and how much of it a reader of the timeline cannot see. */
#include "collect/timeline/recorder.h"

enum { TOTALS_LIMIT = 1 << 16, TYPE_NAME_LIMIT = 128, ACTION_PROBES = 8 };

_Static_assert((int)TRACE_ACTIONS == (int)ACTION_KINDS && (int)TRACE_POST == (int)ACTION_POST &&
		       (int)TRACE_ALL_TO_ALL == (int)ACTION_ALL_TO_ALL &&
		       (int)TRACE_ANY == (int)PEER_ANY,
	       "the ring and the file number actions alike");

struct action_total {
	struct action action;
	int64_t count;
};

static const char *type_name(struct recorder *recorder, shm_offset offset)
{
	uint32_t id = idmap_intern(&recorder->type_ids, offset, (uint32_t)recorder->types.count);

	if (id == recorder->types.count) {
		const char *name = target_string(recorder->target, offset);

		*vec_add(&recorder->types) = strlen(name) > TYPE_NAME_LIMIT ? "" : name;
	}
	return recorder->types.at[id];
}

/* Those that the numbers of later messages and collectives depend on. */
static bool is_counted(const struct trace_message *message)
{
	return message->action == TRACE_SEND || message->action == TRACE_RECEIVED ||
	       (message->action >= TRACE_ALL_TO_ALL && message->action <= TRACE_AMONG_SOME);
}

static void add_to_totals(struct recorder *recorder, const struct trace_message *message)
{
	struct action action = {.comm = message->comm, .type = "", .kind = ACTION_ALL_TO_ALL};

	if (message->action < TRACE_ALL_TO_ALL) {
		action.peer = message->peer;
		action.tag = message->tag;
		action.kind = message->action;
	}
	recorder->totals_lost |= recorder->totals.count >= TOTALS_LIMIT;
	if (recorder->totals_lost)
		return;

	void **slot = keymap_place(
		&recorder->totals,
		(struct key){action.comm, id_pair(action.peer, action.tag), action.kind});

	if (!*slot)
		*slot = memcpy(xcalloc(1, sizeof(struct action_total)), &action, sizeof(action));
	((struct action_total *)*slot)->count++;
}

static bool is_known(const struct recorder *recorder, const struct known_action *known,
		     const struct trace_message *message)
{
	return known->chunk == recorder->chunk_serial &&
	       !memcmp(&known->message, message, sizeof(*message));
}

/* The place that has the message, or else one that is free, or else one to take over. */
static struct known_action *place_of(struct recorder *recorder, const struct trace_message *message)
{
	uint64_t hash =
		(message->comm ^ message->request) * 0x9e3779b97f4a7c15 +
		(message->count + (message->bytes << 20)) * 0xc2b2ae3d27d4eb4f +
		(id_pair(message->peer, message->tag) * 31 + message->action) * 0xd6e8feb86659fd93;
	size_t first = hash / (UINT64_MAX / ACTION_CACHE + 1);

	for (size_t i = first; i < first + ACTION_PROBES; i++) {
		struct known_action *known = &recorder->actions[i % ACTION_CACHE];

		if (known->chunk != recorder->chunk_serial || is_known(recorder, known, message))
			return known;
	}
	return &recorder->actions[first];
}

static struct known_action *define(struct recorder *recorder, const struct trace_message *message)
{
	struct known_action *known = place_of(recorder, message);

	if (is_known(recorder, known, message))
		return known;

	struct action action = {.comm = message->comm,
				.request = message->request,
				.count = message->count,
				.bytes = message->bytes,
				.peer = message->peer,
				.tag = message->tag,
				.type = type_name(recorder, message->type),
				.kind = message->action,
				.bytes_in = message->bytes_in};

	*known = (struct known_action){*message, recorder->chunk_serial,
				       chunk_define_action(&recorder->chunk, &action), -1};
	return known;
}

static void count_unseen(struct recorder *recorder, struct recorded_thread *thread,
			 const struct trace_message *message)
{
	struct chunk_writer *chunk = &recorder->chunk;

	if (!recorder->chunk_room)
		spans_end_chunk(recorder, thread);

	struct known_action *known = define(recorder, message);

	if (known->unseen_item < 0) {
		struct chunk_item *item = spans_add_item(recorder, thread, LINE_UNSEEN,
							 thread->calls.last_ns, NONE, 0);

		chunk_note_action(chunk, item, known->number);
		known->unseen_item = (int32_t)(item - chunk->items);
	}
	chunk->items[known->unseen_item].amount++;
}

void actions_add(struct recorder *recorder, struct recorded_thread *thread,
		 struct message_slot *slot)
{
	const struct trace_message *message = &slot->message;

	if (message->action >= TRACE_ACTIONS)
		return;

	struct chunk_item *span = spans_innermost(recorder, thread);

	if (span) {
		slot->number = define(recorder, message)->number;
		slot->chunk = recorder->chunk_serial;
		chunk_note_action(&recorder->chunk, span, slot->number);
	} else if (is_counted(message)) {
		count_unseen(recorder, thread, message);
	}
	if (recorder->file.keep_last && is_counted(message))
		add_to_totals(recorder, message);
}

void actions_write_totals(struct recorder *recorder, size_t most_bytes)
{
	struct chunk_writer *chunk = &recorder->chunk;
	struct strbuf *out = &recorder->file.text;
	size_t start = out->length;

	for (size_t i = 0; i < recorder->totals.size && !recorder->totals_lost; i++) {
		const struct action_total *total = recorder->totals.entries[i].value;

		if (!total)
			continue;
		if (chunk_is_full(chunk))
			chunk_write(chunk, 0, out);
		chunk_note_action(chunk, chunk_add(chunk, LINE_UNSEEN, 0, NONE, total->count),
				  chunk_define_action(chunk, &total->action));
	}
	chunk_write(chunk, 0, out);
	recorder->totals_lost |= out->length - start > most_bytes;
	if (recorder->totals_lost || recorder->dropped) {
		out->length = start;
		chunk_add(chunk, LINE_LOST, 0, NONE, 0);
		chunk_write(chunk, 0, out);
	}
}

void actions_release(struct recorder *recorder)
{
	for (size_t i = 0; i < recorder->totals.size; i++)
		free(recorder->totals.entries[i].value);
	free(recorder->totals.entries);
	idmap_release(&recorder->type_ids);
	vec_release(&recorder->types);
}
