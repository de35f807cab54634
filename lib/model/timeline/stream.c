/* stream.c: the events of many processes, merged in time order. */
#include "model/timeline/stream.h"

#include <sys/resource.h>

#include "base/heap.h"

const char *const action_kind_words[] = {
	"arguments", "send",       "sent",      "post",    "received",   "probed",    "cancelled",
	"freed",     "all-to-all", "from-root", "to-root", "among-some", "collected", NULL,
};

struct feed {
	struct event_source *source;
	const struct timeline *timeline;
	struct event *next, *end;
};

struct timeline_reader {
	struct feed *feeds, *current;
	size_t count;
	struct heap order; /* of the feeds; the current one is first */
	int64_t lead_ns; /* until when it stays first */
	const struct ranges *threads; /* NULL takes all */
	int64_t from_ns, to_ns;
	uint8_t last_kind;
};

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

const struct frame *path_frame(const struct process *process, uint32_t path)
{
	return path < process->paths.count ? &process->frames.at[process->paths.at[path].frame]
					   : NULL;
}

/* Each process being read holds a file open. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

struct timeline_reader *stream_open(struct process *const *processes, size_t count,
				    const struct selection *selection, struct error *err)
{
	struct timeline_reader *reader = xcalloc(1, sizeof(*reader));
	bool windowed = selection && selection->has_window;

	*reader = (struct timeline_reader){
		.feeds = xcalloc(count + 1, sizeof(*reader->feeds)),
		.count = count,
		.threads = selection && selection->threads.count ? &selection->threads : NULL,
		.from_ns = windowed ? selection->from_ns : INT64_MIN,
		.to_ns = windowed ? selection->to_ns : INT64_MAX,
		.last_kind = selection ? EVENT_SUBMIT : EVENT_LOST};
	reader->current = &reader->feeds[count];
	if (count > 1)
		allow_many_files();
	for (size_t i = 0; i < count; i++) {
		struct timeline *timeline = processes[i]->timeline;
		struct feed *feed = &reader->feeds[i];

		if (!timeline)
			continue;
		feed->timeline = timeline;
		feed->source = timeline->open(timeline, processes[i], timeline->shift_ns, err);
		if (!feed->source) {
			timeline_close(reader);
			return NULL;
		}
		heap_push(&reader->order, (struct heap_entry){INT64_MIN + 1, i, feed});
	}
	return reader;
}

struct timeline_reader *timeline_open(const struct run *run, struct process *const *processes,
				      size_t count, struct error *err)
{
	return run_align(run, err) < 0 ? NULL : stream_open(processes, count, &run->selection, err);
}

uint32_t stream_process(const struct timeline_reader *reader)
{
	return (uint32_t)(reader->current - reader->feeds);
}

static long refill(struct feed *feed, struct error *err)
{
	long count = feed->source->next(feed->source, &feed->next, err);
	const struct timeline *timeline = feed->timeline;

	feed->end = feed->next + MAX(count, 0);
	for (struct event *event = feed->next; timeline->drift != 0 && event < feed->end; event++) {
		int64_t gain_ns =
			(int64_t)(timeline->drift * (double)(event->time_ns - timeline->shift_ns));

		event->time_ns += gain_ns;
		event->submit_ns += event->flags & EVENT_SUBMITTED ? gain_ns : 0;
	}
	return count;
}

/* Makes the feed with the earliest event current. */
static int choose_feed(struct timeline_reader *reader, struct error *err)
{
	while (reader->order.count) {
		struct feed *feed = reader->order.at[0].item;

		if (feed->next == feed->end && refill(feed, err) < 0)
			return -1;
		if (feed->next == feed->end || feed->next->time_ns >= reader->to_ns) {
			feed->next = feed->end;
			heap_pop(&reader->order);
			continue;
		}
		heap_postpone(&reader->order, feed->next->time_ns);
		feed = reader->order.at[0].item;
		if (feed->next != feed->end) {
			reader->current = feed;
			reader->lead_ns = MIN(heap_lead(&reader->order), reader->to_ns - 1);
			return 1;
		}
	}
	return 0;
}

static inline bool is_wanted(const struct timeline_reader *reader, const struct event *event)
{
	if (event->time_ns < reader->from_ns &&
	    (event->kind != EVENT_SPAN || event->time_ns + event->duration_ns <= reader->from_ns))
		return false;
	return event->kind <= reader->last_kind &&
	       (!reader->threads || ranges_contain(reader->threads, event->thread));
}

int timeline_next(struct timeline_reader *reader, const struct event **event, struct error *err)
{
	for (;;) {
		struct feed *feed = reader->current;

		if (feed->next == feed->end || feed->next->time_ns > reader->lead_ns) {
			int status = choose_feed(reader, err);

			if (status <= 0)
				return status;
			feed = reader->current;
		}
		*event = feed->next++;
		if (is_wanted(reader, *event))
			return 1;
	}
}

void timeline_close(struct timeline_reader *reader)
{
	if (!reader)
		return;
	for (size_t i = 0; i < reader->count; i++)
		if (reader->feeds[i].source)
			reader->feeds[i].source->close(reader->feeds[i].source);
	vec_release(&reader->order);
	free(reader->feeds);
	free(reader);
}
