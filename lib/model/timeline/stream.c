/* stream.c: the events of many processes, merged in time order. */
#include "model/timeline/stream.h"

#include "base/heap.h"
#include "base/parallel.h"

const char *const action_kind_words[] = {
	"arguments", "send",       "sent",      "post",    "received",   "probed",    "cancelled",
	"freed",     "all-to-all", "from-root", "to-root", "among-some", "collected", NULL,
};

struct feed {
	struct event_source *source;
	struct event_batch batch;
	const struct event *next, *end;
	bool is_past_window;
};

struct merger {
	struct timeline_reader reader;
	struct feed *feeds;
	size_t count;
	struct heap order; /* of the feeds, by a time that their next events are not before */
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

struct opening {
	struct process *const *processes;
	const bool *wanted;
	size_t count, bundles;
	struct read_options options;
	struct event_source **sources;
};

static int open_bundle(void *context, size_t bundle, void **result, struct error *err)
{
	const struct opening *opening = context;
	struct read_options options = opening->options;

	(void)result;
	for (size_t i = opening->count * bundle / opening->bundles;
	     i < opening->count * (bundle + 1) / opening->bundles; i++) {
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
	/* Handing out each small file by itself would take longer than opening it. */
	enum { MOST_BUNDLES = 64 };
	struct opening opening = {processes, wanted,
				  count,     MIN(count, MOST_BUNDLES),
				  options,   xcalloc(count, sizeof(struct event_source *))};

	if (parallel_run(&(struct parallel_job){.count = opening.bundles,
						.context = &opening,
						.produce = open_bundle},
			 err) == 0)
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
	enum { CROWD_BATCH_EVENTS = 8 };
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

		*feed = (struct feed){
			sources[i],
			event_batch_new(options.in_crowd ? CROWD_BATCH_EVENTS : BATCH_EVENTS)};
		heap_push(&merger->order, (struct heap_entry){INT64_MIN + 1, i, feed});
	}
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

/* Leaves the feed empty only at its end. */
static int refill(const struct merger *merger, struct feed *feed, struct error *err)
{
	struct event *events = feed->batch.events, *kept = events;
	long count = 0;

	while (kept == events && !feed->is_past_window &&
	       (count = feed->source->next(feed->source, &feed->batch, err)) > 0) {
		for (; count && events[count - 1].time_ns >= merger->to_ns; count--)
			feed->is_past_window = true;
		if (merger->threads && !ranges_contain(merger->threads, events->thread))
			continue;
		for (const struct event *event = events; event < events + count; event++)
			if (is_wanted(merger, event) && kept++ != event)
				kept[-1] = *event;
	}
	feed->next = events;
	feed->end = kept;
	return count < 0 ? -1 : 0;
}

int timeline_advance(struct timeline_reader *reader, struct error *err)
{
	struct merger *merger = (struct merger *)reader;

	while (merger->order.count) {
		struct feed *feed = merger->order.at[0].item;

		if (feed->next == feed->end && refill(merger, feed, err) < 0)
			return -1;
		if (feed->next == feed->end) {
			heap_pop(&merger->order);
			continue;
		}

		int64_t lead_ns = heap_lead(&merger->order);

		if (feed->next->time_ns > lead_ns) {
			heap_postpone(&merger->order, feed->next->time_ns);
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
		event_batch_release(&feed->batch);
	}
	vec_release(&merger->order);
	free(merger->feeds);
	free(merger);
}
