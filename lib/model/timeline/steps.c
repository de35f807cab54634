/*
 * steps.c: cuts a job's steps into slices. The process that has been read least far is read on, a
 * stretch at a time, until the slice is full. What lies beyond that process's time is carried over
 * to the next slice, which is at most one stretch of each.
 */
#include <sched.h>
#include <stdatomic.h>

#include "base/heap.h"
#include "base/parallel.h"
#include "model/timeline/step_maker.h"

enum { YIELDS_BEFORE_SLEEP = 1000 };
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
	atomic_size_t filled, visited;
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
	/* A large list that grew would be in memory twice; room that stays unused costs none. */
	for (size_t i = 0; i < COUNT_OF(reader->stores); i++)
		step_list_reserve(&reader->stores[i].steps, 2 * reader->slice_steps);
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

static void carry_over(struct step_reader *reader, const struct step_list *last_steps,
		       struct step_list *steps)
{
	steps->count = reader->stretches.count = 0;
	vec_each(feed, &reader->feeds) {
		size_t count = feed->carried_count;

		feed->first_stretch = NONE;
		step_list_append(steps, last_steps, feed->carried_first, count);
		add_stretch(reader, feed, steps->count - count, steps->count);
	}
}

static int read_stretch(struct step_reader *reader, struct step_list *steps)
{
	struct feed *feed = reader->behind.at[0].item;
	struct event_batch batch = reader->batch;
	size_t first = steps->count, end = first + reader->stretch_steps;
	long count;

	/* In a crowd these have left the caches. One of the next two feeds is read next. */
	__builtin_prefetch(feed->maker.node_of_path);
	for (size_t i = 1; i < MIN(reader->behind.count, 3); i++)
		__builtin_prefetch(((const struct feed *)reader->behind.at[i].item)->source);
	do {
		batch.room = MIN(MAX(end - steps->count, LEAST_BATCH_EVENTS), BATCH_EVENTS);
		count = feed->source->next(feed->source, &batch, reader->err);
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

/* Puts the feed's calls up to that time in order, and notes the rest as carried. */
static void settle_feed(const struct step_reader *reader, struct feed *feed, int64_t until_ns,
			const int64_t *times_ns, struct time_order *order)
{
	feed->carried_count = 0;
	for (uint32_t id = feed->first_stretch; id != NONE; id = reader->stretches.at[id].next) {
		struct stretch stretch = reader->stretches.at[id];
		uint32_t at = stretch.first, end = stretch.first + stretch.count;

		for (; at < end && (times_ns[at] <= until_ns || stretch.next != NONE); at++)
			if (times_ns[at] != LATER_STEP)
				time_order_add(order, at, times_ns[at]);
		feed->carried_first = at;
		feed->carried_count = end - at;
	}
}

/* Puts in the slice those calls that no unread one can precede. */
static void settle(struct step_reader *reader, struct slice_store *store)
{
	struct heap_entry limit =
		reader->behind.count ? reader->behind.at[0] : (struct heap_entry){INT64_MAX};
	const int64_t *times_ns = store->steps.times_ns;
	struct time_order order = store->slice.order;
	int64_t least_ns = INT64_MAX;

	vec_each(stretch, &reader->stretches)
		least_ns = MIN(least_ns, times_ns[stretch->first]);
	time_order_begin(&order, store->steps.count, least_ns);
	vec_each(feed, &reader->feeds)
		settle_feed(reader, feed, limit.key - (feed->maker.index > limit.order), times_ns,
			    &order);
	store->slice = (struct slice){store->steps.at, order};
}

/* False if there is no such slice. */
static bool fill(struct step_reader *reader, size_t number)
{
	struct slice_store *store = &reader->stores[number % 2];

	if (!reader->behind.count || reader->status < 0)
		return false;
	carry_over(reader, &reader->stores[(number + 1) % 2].steps, &store->steps);

	size_t full = store->steps.count + reader->slice_steps;

	while (reader->behind.count &&
	       (store->steps.count < full || reader->behind.at[0].key == INT64_MIN))
		if ((reader->status = read_stretch(reader, &store->steps)) < 0)
			return false;
	settle(reader, store);
	return true;
}

static void await_turn(struct step_reader *reader, const atomic_size_t *done, size_t number)
{
	/* A turn is soon over, and a thread that sleeps is often woken on the other's core. */
	for (int i = 0; i < YIELDS_BEFORE_SLEEP && *done != number; i++)
		sched_yield();
	pthread_mutex_lock(&reader->lock);
	while (*done != number)
		pthread_cond_wait(&reader->changed, &reader->lock);
	pthread_mutex_unlock(&reader->lock);
}

static void end_turn(struct step_reader *reader, atomic_size_t *done)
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
		step_list_release(&reader->stores[i].steps);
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

	bool has_helper = pass_slice(reader, 0) && reader->behind.count && parallel_cores() > 1 &&
			  parallel_start_thread(&helper, pass_odd_slices, reader);
	size_t stride = has_helper ? 2 : 1;

	for (size_t number = stride; pass_slice(reader, number); number += stride)
		;
	if (has_helper)
		pthread_join(helper, NULL);

	int status = reader->status;

	free_reader(reader);
	return status;
}
