/*
 * steps.c: cuts a job's steps into slices. The process that has been read least far is read on, a
 * stretch at a time, until the slice is full. What lies beyond that process's time is carried over
 * to the next slice, which is at most one stretch of each.
 */
#include "base/heap.h"
#include "base/parallel.h"
#include "model/timeline/step_maker.h"

enum { LEAST_SLICE_STEPS = 16 << 10, LEAST_STRETCH_STEPS = 16, LEAST_BATCH_EVENTS = 8 };

/* Steps of one process that lie side by side. */
struct stretch {
	uint32_t first, count;
	uint32_t next; /* the process's next, or NONE */
};

struct feed {
	struct event_source *source; /* NULL once it has ended */
	struct step_maker maker;
	uint32_t first_stretch, last_stretch; /* of the slice being filled, or NONE */
	uint32_t carried_first, carried_count; /* among the last slice's steps */
};

struct slice_store {
	struct slice slice;
	struct step_list steps;
};

struct step_reader {
	VEC(struct feed) feeds;
	struct heap behind; /* the feeds, by how far they have been read */
	size_t stretch_steps, slice_steps;
	struct event_batch batch;
	VEC(struct stretch) stretches;
	struct slice_store stores[2];

	void (*visit)(void *context, const struct slice *slice);
	void *context;
	struct error *err;
	int status;

	/* Two threads take the slices in turn, each through all its stages. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t filled, visited;
};

struct step_reader *steps_open(const struct process_set *job, uint64_t repeat,
			       struct step_wishes wishes, struct error *err)
{
	bool *wanted = xcalloc(job->count, sizeof(*wanted));
	size_t count = 0;

	for (size_t i = 0; i < job->count; i++)
		count += wanted[i] = process_is_in_repeat(job->at[i], repeat);

	struct read_options options = {.in_crowd = count > CROWD_PROCESSES, .without_depths = true};
	struct event_source **sources = sources_of(job->at, wanted, job->count, options, err);

	free(wanted);
	if (!sources)
		return NULL;

	struct step_reader *reader = xcalloc(1, sizeof(*reader));

	for (uint32_t i = 0; i < job->count; i++) {
		struct feed feed = {sources[i]};

		if (sources[i] && step_maker_init(&feed.maker, job->at[i], i, wishes))
			*vec_add(&reader->feeds) = feed;
		else if (sources[i])
			sources[i]->close(sources[i]);
	}
	free(sources);
	vec_each(feed, &reader->feeds)
		heap_push(&reader->behind, (struct heap_entry){INT64_MIN, feed->maker.index, feed});
	reader->slice_steps = MAX(LEAST_SLICE_STEPS, LEAST_STRETCH_STEPS * count);
	reader->stretch_steps = MAX(LEAST_SLICE_STEPS / 16 / MAX(count, 1), LEAST_STRETCH_STEPS);
	reader->batch = event_batch_new(BATCH_EVENTS);
	return reader;
}

static void add_stretch(struct step_reader *reader, struct feed *feed, size_t first, size_t end)
{
	uint32_t id = (uint32_t)reader->stretches.count;

	if (first == end)
		return;
	*vec_add(&reader->stretches) =
		(struct stretch){(uint32_t)first, (uint32_t)(end - first), NONE};
	*(feed->first_stretch == NONE ? &feed->first_stretch
				      : &reader->stretches.at[feed->last_stretch].next) = id;
	feed->last_stretch = id;
}

static void carry_over(struct step_reader *reader, const struct step *last_steps,
		       struct step_list *steps)
{
	steps->count = reader->stretches.count = 0;
	vec_each(feed, &reader->feeds) {
		size_t count = feed->carried_count;

		feed->first_stretch = NONE;
		if (!count)
			continue;
		memcpy(step_list_room(steps, count), last_steps + feed->carried_first,
		       count * sizeof(struct step));
		add_stretch(reader, feed, steps->count, steps->count + count);
		steps->count += count;
	}
}

static int read_stretch(struct step_reader *reader, struct step_list *steps)
{
	struct feed *feed = reader->behind.at[0].item;
	struct event_batch batch = reader->batch;
	size_t first = steps->count, end = first + reader->stretch_steps;
	long count;

	do {
		batch.room = MIN(MAX(end - steps->count, LEAST_BATCH_EVENTS), BATCH_EVENTS);
		count = source_next(feed->source, feed->maker.process, &batch, reader->err);
		if (count > 0)
			steps_make(&feed->maker, batch.events, (size_t)count, steps);
	} while (count > 0 && steps->count < end);
	add_stretch(reader, feed, first, steps->count);
	if (count > 0) {
		heap_postpone(&reader->behind, batch.events[count - 1].time_ns);
		return 0;
	}
	heap_pop(&reader->behind);
	feed->source->close(feed->source);
	feed->source = NULL;
	return (int)count;
}

/* Puts in the slice those steps that no unread one can precede. */
static void settle(struct step_reader *reader, struct slice_store *store)
{
	struct heap_entry limit =
		reader->behind.count ? reader->behind.at[0] : (struct heap_entry){INT64_MAX};
	const struct step *steps = store->slice.steps = store->steps.at;

	store->slice.order.keys.count = 0;
	vec_each(feed, &reader->feeds) {
		int64_t until_ns = limit.key - (feed->maker.index > limit.order);

		feed->carried_count = 0;
		for (uint32_t id = feed->first_stretch; id != NONE;) {
			const struct stretch *stretch = &reader->stretches.at[id];
			uint32_t end = stretch->first + stretch->count;

			id = stretch->next;
			while (id == NONE && end > stretch->first &&
			       steps[end - 1].call.start_ns > until_ns)
				feed->carried_count++, end--;
			feed->carried_first = end;
			time_order_add(&store->slice.order, stretch->first, end - stretch->first);
		}
	}
}

/* False if there is no such slice. */
static bool fill(struct step_reader *reader, size_t number)
{
	struct slice_store *store = &reader->stores[number % 2];

	if (!reader->behind.count || reader->status < 0)
		return false;
	carry_over(reader, reader->stores[(number + 1) % 2].steps.at, &store->steps);

	size_t full = store->steps.count + reader->slice_steps;

	while (reader->behind.count &&
	       (store->steps.count < full || reader->behind.at[0].key == INT64_MIN))
		if ((reader->status = read_stretch(reader, &store->steps)) < 0)
			return false;
	settle(reader, store);
	return true;
}

static void await_turn(struct step_reader *reader, const size_t *done, size_t number)
{
	pthread_mutex_lock(&reader->lock);
	while (*done != number)
		pthread_cond_wait(&reader->changed, &reader->lock);
	pthread_mutex_unlock(&reader->lock);
}

static void end_turn(struct step_reader *reader, size_t *done)
{
	pthread_mutex_lock(&reader->lock);
	++*done;
	pthread_mutex_unlock(&reader->lock);
	pthread_cond_signal(&reader->changed);
}

static bool pass_slice(struct step_reader *reader, size_t number)
{
	struct slice *slice = &reader->stores[number % 2].slice;

	await_turn(reader, &reader->filled, number);

	bool exists = fill(reader, number);

	end_turn(reader, &reader->filled);
	if (!exists)
		return false;
	time_order_sort(&slice->order, slice->steps, sizeof(*slice->steps));
	await_turn(reader, &reader->visited, number);
	reader->visit(reader->context, slice);
	end_turn(reader, &reader->visited);
	return true;
}

static void *pass_odd_slices(void *reader)
{
	for (size_t number = 1; pass_slice(reader, number); number += 2)
		;
	return NULL;
}

static void free_reader(struct step_reader *reader)
{
	vec_each(feed, &reader->feeds)
		if (feed->source)
			feed->source->close(feed->source);
	for (size_t i = 0; i < COUNT_OF(reader->stores); i++) {
		vec_release(&reader->stores[i].steps);
		time_order_release(&reader->stores[i].slice.order);
	}
	vec_release(&reader->feeds);
	vec_release(&reader->behind);
	vec_release(&reader->stretches);
	event_batch_release(&reader->batch);
	free(reader);
}

int steps_read(struct step_reader *reader, void (*visit)(void *context, const struct slice *slice),
	       void *context, struct error *err)
{
	pthread_t helper;

	reader->visit = visit;
	reader->context = context;
	reader->err = err;
	pthread_mutex_init(&reader->lock, NULL);
	pthread_cond_init(&reader->changed, NULL);

	bool has_helper = reader->feeds.count && parallel_cores() > 1 &&
			  parallel_start_thread(&helper, pass_odd_slices, reader);

	for (size_t number = 0; pass_slice(reader, number); number += has_helper ? 2 : 1)
		;
	if (has_helper)
		pthread_join(helper, NULL);

	int status = reader->status;

	free_reader(reader);
	return status;
}
