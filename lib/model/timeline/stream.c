/*
 * stream.c: the events of many processes, merged in time order.
 *
 * Each process has a stock of events that is being merged, and one that is read ahead. When one has
 * used up both, all those that are empty are filled, on all cores.
 */
#include "model/timeline/stream.h"

#include "base/heap.h"
#include "base/parallel.h"

const char *const action_kind_words[] = {
	"arguments", "send",       "sent",      "post",    "received",   "probed",    "cancelled",
	"freed",     "all-to-all", "from-root", "to-root", "among-some", "collected", NULL,
};

enum { ALL_STOCKS_EVENTS = 32 << 10, LEAST_STOCK_EVENTS = 8, LEAST_SHARED_EVENTS = 2 << 10 };
/* A reader may stop early, so a stock of rare events is not filled at any price. */
enum { MOST_STOCK_BATCHES = 1024 };

struct stock {
	struct event *events;
	size_t count;
	VEC(struct action) actions;
	int64_t reached_ns; /* no later event of its process is earlier */
};

struct feed {
	const struct event *next, *end; /* in stocks[0] */
	struct stock stocks[2];
	struct event_source *source;
	int64_t read_ns; /* the time of the last event that the source gave */
	bool is_read_ahead, has_ended;
};

struct merger {
	struct timeline_reader reader;
	struct feed *feeds;
	size_t count;
	struct heap order; /* of the feeds, by a time that their next events are not before */
	VEC(struct feed *) hungry; /* those that could be read ahead */
	size_t stock_events;
	struct event_batch batch; /* of a lone feed, which has no stocks */
	struct event_choice choice;
	const struct ranges *threads; /* NULL takes all */
	int64_t from_ns, to_ns;
};

struct event_batch event_batch_new(size_t room)
{
	return (struct event_batch){xcalloc(room, sizeof(struct event)),
				    xcalloc(room, sizeof(struct action)), room};
}

void event_batch_release(struct event_batch *batch)
{
	free(batch->events);
	free(batch->actions);
}

bool event_is_unfinished_mpi(const struct event *event, const struct catalog *catalog)
{
	if (event->kind != EVENT_SPAN || !(event->flags & EVENT_UNFINISHED))
		return false;
	return event->action_count ||
	       (event_node(event) != NONE &&
		node_function(catalog, event_node(event))->kind == FRAME_MPI);
}

bool next_repeat(struct process *const *processes, size_t count, uint64_t *repeat,
		 struct process_set *set)
{
	uint64_t least = UINT64_MAX;

	set->count = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t own = processes[i]->head.repeat;

		if (!processes[i]->timeline || own < *repeat || own > least || own == UINT64_MAX)
			continue;
		if (own < least)
			set->count = 0;
		least = own;
		*vec_add(set) = processes[i];
	}
	*repeat = least + 1;
	return set->count;
}

struct bundling {
	int (*work)(void *context, size_t first, size_t end, struct error *err);
	void *context;
	size_t count, bundles;
};

static int do_bundle(void *context, size_t bundle, void **result, struct error *err)
{
	const struct bundling *bundling = context;

	(void)result;
	return bundling->work(bundling->context, bundling->count * bundle / bundling->bundles,
			      bundling->count * (bundle + 1) / bundling->bundles, err);
}

/* Handing each process to a core by itself would take longer than the little that some need. */
static int work_in_bundles(int (*work)(void *context, size_t first, size_t end, struct error *err),
			   void *context, size_t count, struct error *err)
{
	enum { MOST_BUNDLES = 64 };
	struct bundling bundling = {work, context, count, MIN(count, MOST_BUNDLES)};

	return parallel_run(&(struct parallel_job){bundling.bundles, &bundling, do_bundle}, err);
}

struct opening {
	struct process *const *processes;
	const bool *wanted;
	struct read_options options;
	struct event_source **sources;
};

static int open_sources(void *context, size_t first, size_t end, struct error *err)
{
	const struct opening *opening = context;
	struct read_options options = opening->options;

	for (size_t i = first; i < end; i++) {
		struct timeline *timeline = opening->processes[i]->timeline;

		if (!timeline || (opening->wanted && !opening->wanted[i]))
			continue;
		options.shift_ns = timeline->shift_ns;
		options.drift = timeline->drift;
		opening->sources[i] = timeline->open(timeline, opening->processes[i], options, err);
		if (!opening->sources[i])
			return -1;
	}
	return 0;
}

struct event_source **sources_of(struct process *const *processes, const bool *wanted, size_t count,
				 struct read_options options, struct error *err)
{
	struct opening opening = {processes, wanted, options,
				  xcalloc(count, sizeof(struct event_source *))};

	if (work_in_bundles(open_sources, &opening, count, err) == 0)
		return opening.sources;
	for (size_t i = 0; i < count; i++)
		if (opening.sources[i])
			opening.sources[i]->close(opening.sources[i]);
	free(opening.sources);
	return NULL;
}

struct timeline_reader *stream_open(struct process *const *processes, size_t count,
				    const struct selection *selection, struct event_choice choice,
				    struct error *err)
{
	struct read_options options = {.in_crowd = choice.in_crowd || count > CROWD_PROCESSES,
				       .samples_suffice = choice.samples_suffice};
	struct event_source **sources = sources_of(processes, NULL, count, options, err);

	if (!sources)
		return NULL;

	struct merger *merger = xcalloc(1, sizeof(*merger));

	*merger = (struct merger){.feeds = xcalloc(count, sizeof(*merger->feeds)),
				  .choice = choice,
				  .threads = selection->threads.count ? &selection->threads : NULL,
				  .from_ns = selection->has_window ? selection->from_ns : INT64_MIN,
				  .to_ns = selection->has_window ? selection->to_ns : INT64_MAX};
	for (size_t i = 0; i < count; i++) {
		if (!sources[i])
			continue;

		struct feed *feed = &merger->feeds[merger->count++];

		feed->source = sources[i];
		feed->stocks[0].reached_ns = INT64_MIN;
		*vec_add(&merger->hungry) = feed;
		heap_push(&merger->order, (struct heap_entry){INT64_MIN + 1, i, feed});
	}
	merger->stock_events =
		MAX(ALL_STOCKS_EVENTS / 2 / MAX(merger->count, 4), LEAST_STOCK_EVENTS);
	if (merger->count == 1)
		merger->batch =
			event_batch_new(options.in_crowd ? LEAST_STOCK_EVENTS : BATCH_EVENTS);
	free(sources);
	return &merger->reader;
}

struct timeline_reader *timeline_open(const struct run *run, struct process *const *processes,
				      size_t count, struct event_choice choice, struct error *err)
{
	return run_align(run, err) < 0
		       ? NULL
		       : stream_open(processes, count, &run->selection, choice, err);
}

static inline bool is_wanted(const struct merger *merger, const struct event *event)
{
	if (event->time_ns < merger->from_ns &&
	    (event->kind != EVENT_SPAN || event->time_ns + event->duration_ns <= merger->from_ns))
		return false;
	return event->kind <= EVENT_SUBMIT &&
	       (!merger->choice.takes || merger->choice.takes(merger->choice.context, event));
}

/* Reads a batch, and leaves the wanted events at its start. Returns how many, or -1. */
static long read_wanted(const struct merger *merger, struct feed *feed,
			const struct event_batch *batch, struct error *err)
{
	struct event *events = batch->events, *kept = events;
	long count = feed->source->next(feed->source, batch, err);

	if (count <= 0) {
		feed->has_ended = true;
		return count;
	}
	feed->read_ns = events[count - 1].time_ns;
	for (; count && events[count - 1].time_ns >= merger->to_ns; count--)
		feed->has_ended = true;
	if (merger->threads && !ranges_contain(merger->threads, events->thread))
		return 0;
	for (const struct event *event = events; event < events + count; event++)
		if (is_wanted(merger, event) && kept++ != event)
			kept[-1] = *event;
	return kept - events;
}

static int refill_lone(struct merger *merger, struct feed *feed, struct error *err)
{
	long count = read_wanted(merger, feed, &merger->batch, err);

	feed->next = merger->batch.events;
	feed->end = feed->next + MAX(count, 0);
	return (int)MIN(count, 0);
}

static void add_to_stock(struct stock *stock, const struct event *events, long count)
{
	for (const struct event *event = events; event < events + count; event++) {
		stock->events[stock->count++] = *event;
		for (uint32_t i = 0; i < event->action_count; i++)
			*vec_add(&stock->actions) = event->actions[i];
	}
}

/* One call may end thousands of requests. */
static bool is_full(const struct stock *stock, size_t room)
{
	return stock->count > room / 2 || stock->actions.count > room;
}

static int read_ahead(const struct merger *merger, struct feed *feed, struct event_batch batch,
		      struct error *err)
{
	struct stock *stock = &feed->stocks[1];
	size_t room = merger->stock_events, first_action = 0;

	stock->events = stock->events ?: xrealloc(NULL, room, sizeof(*stock->events));
	stock->count = stock->actions.count = 0;
	for (int i = 0; i < MOST_STOCK_BATCHES && !is_full(stock, room) && !feed->has_ended; i++) {
		batch.room = MIN(room - stock->count, BATCH_EVENTS);

		long count = read_wanted(merger, feed, &batch, err);

		if (count < 0)
			return -1;
		add_to_stock(stock, batch.events, count);
	}
	for (struct event *event = stock->events; event < stock->events + stock->count; event++) {
		event->actions = event->action_count ? &stock->actions.at[first_action] : NULL;
		first_action += event->action_count;
	}
	stock->reached_ns = feed->read_ns;
	feed->is_read_ahead = true;
	return 0;
}

static int feed_hungry(void *context, size_t first, size_t end, struct error *err)
{
	const struct merger *merger = context;
	struct event_batch batch = event_batch_new(MIN(merger->stock_events, BATCH_EVENTS));
	int status = 0;

	for (size_t i = first; !status && i < end; i++)
		status = read_ahead(merger, merger->hungry.at[i], batch, err);
	event_batch_release(&batch);
	return status;
}

static int refill(struct merger *merger, struct feed *feed, struct error *err)
{
	if (!feed->is_read_ahead) {
		size_t count = merger->hungry.count;

		if ((count * merger->stock_events < LEAST_SHARED_EVENTS
			     ? feed_hungry(merger, 0, count, err)
			     : work_in_bundles(feed_hungry, merger, count, err)) < 0)
			return -1;
		merger->hungry.count = 0;
	}

	struct stock fresh = feed->stocks[1];

	feed->stocks[1] = feed->stocks[0];
	feed->stocks[0] = fresh;
	feed->next = fresh.events;
	feed->end = fresh.events + fresh.count;
	feed->is_read_ahead = false;
	if (!feed->has_ended)
		*vec_add(&merger->hungry) = feed;
	return 0;
}

int timeline_advance(struct timeline_reader *reader, struct error *err)
{
	struct merger *merger = (struct merger *)reader;

	while (merger->order.count) {
		struct feed *feed = merger->order.at[0].item;
		bool is_empty = feed->next == feed->end;

		if (is_empty && feed->has_ended && !feed->is_read_ahead) {
			heap_pop(&merger->order);
			continue;
		}

		int64_t lead_ns = heap_lead(&merger->order);
		int64_t next_ns = is_empty ? feed->stocks[0].reached_ns : feed->next->time_ns;

		if (next_ns > lead_ns) {
			heap_postpone(&merger->order, next_ns);
			continue;
		}
		if (is_empty) {
			if ((merger->count == 1 ? refill_lone : refill)(merger, feed, err) < 0)
				return -1;
			continue;
		}
		reader->next = feed->next;
		if (feed->end[-1].time_ns <= lead_ns)
			feed->next = feed->end;
		while (feed->next < feed->end && feed->next->time_ns <= lead_ns)
			feed->next++;
		reader->end = feed->next;
		return 1;
	}
	return 0;
}

void timeline_close(struct timeline_reader *reader)
{
	struct merger *merger = (struct merger *)reader;

	if (!merger)
		return;
	for (struct feed *feed = merger->feeds; feed < merger->feeds + merger->count; feed++) {
		feed->source->close(feed->source);
		for (size_t i = 0; i < COUNT_OF(feed->stocks); i++) {
			free(feed->stocks[i].events);
			vec_release(&feed->stocks[i].actions);
		}
	}
	event_batch_release(&merger->batch);
	vec_release(&merger->hungry);
	vec_release(&merger->order);
	free(merger->feeds);
	free(merger);
}
