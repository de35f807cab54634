/* rings.c: reads a thread's rings. Whatever they hold, nothing is read outside them. */
#include "collect/timeline/recorder.h"

enum { RING_LIMIT_WORDS = 1 << 24, CHAIN_LIMIT = 16 };
#define LATEST_NS (INT64_C(1) << 58)
#define RATE_UNIT (UINT64_C(1) << 48)

/* A thread that moves to another core may find the counter a little behind. */
static inline int64_t time_of(const struct tick_scale *scale, uint64_t ticks, int64_t last_ns)
{
	int64_t time_ns = scale_ticks(scale, ticks);

	return MAX(time_ns, last_ns);
}

static void read_clock(struct recorder *recorder, struct recorded_thread *thread, struct lane *lane,
		       const uint64_t *words)
{
	uint64_t dropped = words[3] & UINT64_MAX >> 16;
	int64_t now_ns = time_of(&recorder->scale, lane->ticks = words[1], lane->last_ns);

	recorder->dropped += dropped;
	if (lane == &thread->samples) {
		lane->clock = words[2];
		return;
	}
	if (dropped) {
		spans_abandon(recorder, thread, EVENT_UNFINISHED);
		spans_add_item(recorder, thread, LINE_LOST, lane->last_ns, NONE, (int64_t)dropped);
		thread->unsure = true;
		thread->token = 0;
	}
	spans_follow_clock(recorder, thread, words[2], now_ns);
}

/* The innermost span has just been entered. */
static void note_submission(struct recorder *recorder, struct recorded_thread *thread)
{
	int32_t item = thread->spans.at[thread->spans.count - 1].item;
	uint16_t serial = (uint16_t)thread->token;
	uint64_t ticks = thread->calls.ticks;
	int64_t ago = (int64_t)((ticks << TRACE_TOKEN_THREAD_BITS) - (thread->token - serial)) >>
		      TRACE_TOKEN_THREAD_BITS;

	if (item >= 0)
		chunk_note_submission(&recorder->chunk, &recorder->chunk.items[item],
				      idmap_get(&recorder->thread_of_serial, serial),
				      time_of(&recorder->scale, ticks - (uint64_t)ago, 0));
	thread->token = 0;
}

static inline uint32_t slot_number(shm_offset field)
{
	return (field >> 3) % (1 << TRACE_SLOT_BITS);
}

static struct message_slot *slot_of(struct recorded_thread *thread, shm_offset field)
{
	if (!thread->slots)
		thread->slots = xcalloc(1 << TRACE_SLOT_BITS, sizeof(*thread->slots));
	return &thread->slots[slot_number(field)];
}

/* Returns how many words the record has. */
static uint32_t read_call_record(struct recorder *recorder, struct recorded_thread *thread,
				 uint64_t head, const uint64_t *words)
{
	shm_offset node = (uint32_t)head & ~(uint32_t)TRACE_KIND_MASK;
	struct lane *lane = &thread->calls;
	struct message_slot *slot;

	lane->ticks += head >> 32;
	if ((head & TRACE_KIND_MASK) != TRACE_CLOCK)
		lane->last_ns = time_of(&recorder->scale, lane->ticks, lane->last_ns);
	switch (head & TRACE_KIND_MASK) {
	case TRACE_SWITCH:
		spans_switch(recorder, thread, node);
		return 1;
	case TRACE_ENTER:
		spans_enter(recorder, thread, node, 0);
		if (thread->token)
			note_submission(recorder, thread);
		return 1;
	case TRACE_MESSAGE:
		slot = slot_of(thread, node);
		slot->chunk = 0;
		memcpy(&slot->message, words + 1, sizeof(slot->message));
		actions_add(recorder, thread, slot);
		return 1 + TRACE_MESSAGE_WORDS;
	case TRACE_SAME_MESSAGE:
		actions_add(recorder, thread, slot_of(thread, node));
		return 1;
	case TRACE_SUBMIT:
		if (!thread->paused)
			spans_add_item(recorder, thread, LINE_SUBMIT, lane->last_ns,
				       thread->spans.count
					       ? thread->spans.at[thread->spans.count - 1].path
					       : NONE,
				       0);
		return 1;
	case TRACE_TASK:
		thread->token = words[1];
		return 2;
	case TRACE_CLOCK:
		read_clock(recorder, thread, lane, words);
		return 4;
	default:
		return 1;
	}
}

static uint32_t read_sample_record(struct recorder *recorder, struct recorded_thread *thread,
				   uint64_t head, const uint64_t *words)
{
	struct lane *lane = &thread->samples;

	if ((head & TRACE_KIND_MASK) == TRACE_CLOCK) {
		read_clock(recorder, thread, lane, words);
		return 4;
	}

	uint32_t path = target_sample_path(recorder->target, (shm_offset)words[1]);

	lane->last_ns = time_of(&recorder->scale, lane->ticks += head >> 32, lane->last_ns);
	if (path != NONE && !clock_is_paused(lane->clock))
		spans_add_item(recorder, thread, LINE_SAMPLE, lane->last_ns, path,
			       (int64_t)MIN(words[2], LATEST_NS));
	return 3;
}

/* `rate` is the nanoseconds in RATE_UNIT ticks. */
static inline int64_t ns_of(uint64_t ticks, uint64_t rate)
{
	return (int64_t)((unsigned __int128)ticks * rate / RATE_UNIT);
}

/* Takes known calls and messages, and returns within the chunk: nearly all records. */
static const uint64_t *read_plain_calls(struct recorder *recorder, struct recorded_thread *thread,
					const uint64_t *word, const uint64_t *end)
{
	struct chunk_item *items = recorder->chunk.items;
	struct open_span *bottom = thread->spans.at, *top = bottom + thread->spans.count;
	const struct open_span *ceiling = bottom + thread->spans.capacity;
	uint32_t count = recorder->chunk.count, most = count + recorder->chunk_room;
	int64_t start_ns = scale_ticks(&recorder->scale, thread->calls.ticks);
	uint64_t ticks = 0, rate = (uint64_t)(recorder->scale.ns_per_tick * RATE_UNIT);
	const struct message_slot *slots = recorder->file.keep_last ? NULL : thread->slots;

	if (start_ns < thread->calls.last_ns)
		return word;
	for (; word < end; word++) {
		uint64_t head = *word;
		shm_offset node = (uint32_t)head & ~(uint32_t)TRACE_KIND_MASK;
		uint64_t later = ticks + (head >> 32);

		if ((head & TRACE_KIND_MASK) == TRACE_ENTER) {
			struct known_node known = *known_node(recorder, node);

			if (known.node != node || known.path == NONE || top == ceiling ||
			    count == most)
				break;
			*top++ = (struct open_span){node, known.path, (int32_t)count};
			items[count++] = (struct chunk_item){start_ns + ns_of(later, rate), 0,
							     known.path, .line = LINE_OPEN_SPAN};
		} else if ((head & TRACE_KIND_MASK) == TRACE_SWITCH && top > bottom &&
			   top[-1].item >= 0 &&
			   node == (top - 1 > bottom ? top[-2].node : thread->root)) {
			struct chunk_item *item = &items[(--top)->item];

			item->line = LINE_SPAN;
			item->amount = start_ns + ns_of(later, rate) - item->time_ns;
		} else if ((head & TRACE_KIND_MASK) == TRACE_SAME_MESSAGE && top > bottom &&
			   top[-1].item >= 0 && count < most && slots &&
			   slots[slot_number(node)].chunk == recorder->chunk_serial) {
			chunk_note_action(&recorder->chunk, &items[top[-1].item],
					  slots[slot_number(node)].number);
			most--;
		} else {
			break;
		}
		ticks = later;
	}
	thread->spans.count = (size_t)(top - bottom);
	thread->calls.ticks += ticks;
	thread->calls.last_ns = start_ns + ns_of(ticks, rate);
	recorder->chunk.count = count;
	recorder->chunk_room = most - count;
	return word;
}

/* The last record may run on past `count` words. Returns how many were read. */
static uint32_t read_words(struct recorder *recorder, struct recorded_thread *thread,
			   const struct lane *lane, const uint64_t *words, uint32_t count)
{
	const uint64_t *word = words, *end = words + count;

	while (lane == &thread->samples && word < end)
		word += read_sample_record(recorder, thread, *word, word);
	while (word < end) {
		if (!thread->paused && !thread->token && thread->spans.capacity)
			word = read_plain_calls(recorder, thread, word, end);
		if (word < end)
			word += read_call_record(recorder, thread, *word, word);
	}
	return (uint32_t)(word - words);
}

static void drain_ring(struct recorder *recorder, struct recorded_thread *thread, struct lane *lane,
		       struct trace_ring *ring, uint32_t size)
{
	uint32_t written = atomic_load(&ring->written);

	/* Room is given back a quarter at a time, so that a waiting thread can go on meanwhile. */
	for (uint32_t left; (left = written - lane->read) && left <= size;) {
		uint32_t index = lane->read & (size - 1);

		if (recorder->file.state != FILE_WRITING)
			return;
		lane->read += read_words(recorder, thread, lane, &ring->words[index],
					 MIN(MIN(left, size / 4), size - index));
		atomic_store(&ring->read, lane->read);
		recorder->control->progress++;
		if (atomic_exchange(&ring->is_awaited, 0))
			futex_wake(&ring->read);
	}
}

static void drain_lane(struct recorder *recorder, struct recorded_thread *thread, struct lane *lane,
		       const struct trace_stream *stream)
{
	const struct target *target = recorder->target;

	if (!lane->ring)
		lane->ring = stream->first_ring;
	for (int step = 0; step < CHAIN_LIMIT && lane->ring % _Alignof(struct trace_ring) == 0;
	     step++) {
		struct trace_ring *ring = target_at(target, lane->ring, sizeof(*ring));
		uint32_t size = ring ? ring->size_words : 0;

		if (size < 4 || size > RING_LIMIT_WORDS || size & (size - 1) ||
		    !target_at(target, lane->ring,
			       sizeof(*ring) + (size + TRACE_SLACK_WORDS) * sizeof(uint64_t)))
			break;

		/* Once there is a next ring, nothing is added to this one. */
		shm_offset next = atomic_load(&ring->next);

		drain_ring(recorder, thread, lane, ring, size);
		if (!next)
			break;
		lane->ring = next;
		lane->read = 0;
	}
	spans_end_chunk(recorder, thread);
}

void rings_drain(struct recorder *recorder, struct recorded_thread *thread,
		 const struct trace_thread *shared)
{
	drain_lane(recorder, thread, &thread->calls, &shared->calls);
	drain_lane(recorder, thread, &thread->samples, &shared->samples);
}
