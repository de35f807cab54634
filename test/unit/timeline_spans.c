/* Random spans, in any order and overlapping, come back from a timeline whole and in time order. */
#include <stdio.h>

#include "format/timeline.h"
#include "model/timeline/stream.h"

enum { SPANS = 200000, THREADS = 7 };

static bool is_same(const struct span *span, const struct event *event)
{
	return span->start_ns == event->time_ns && span->thread == event->thread &&
	       span->end_ns == event->time_ns + event->duration_ns &&
	       span->submitted == !!(event->flags & EVENT_SUBMITTED) &&
	       (!span->submitted || (span->submit_ns == event->submit_ns &&
				     span->submit_thread == event->submit_thread));
}

/* With an argument it reads them as one of a crowd does, a few lines at a time. */
int main(int argc, char **argv)
{
	static struct span spans[SPANS], given[SPANS];
	struct process *process = process_new();
	const struct event *event;
	struct error err = {""};
	int64_t last_ns = 0;
	size_t count = 0;

	(void)argv;
	srand48(1);
	for (uint32_t path = 0; path < SPANS; path++) {
		int64_t start_ns = lrand48() << lrand48() % 20;
		uint32_t thread = (uint32_t)(lrand48() % THREADS);

		given[path] = spans[path] = (struct span){start_ns,
							  start_ns + (lrand48() >> lrand48() % 32),
							  start_ns / 2,
							  thread,
							  path,
							  thread ? thread - 1 : NONE,
							  lrand48() % 4 == 0};
	}
	process->timeline = timeline_from_spans(given, SPANS);

	struct timeline_reader *reader =
		stream_open(&process, 1, &(struct selection){0},
			    (struct event_choice){.in_crowd = argc > 1}, &err);

	while (reader && timeline_next(reader, &event, &err) > 0 && event->time_ns >= last_ns &&
	       is_same(&spans[event->path], event)) {
		last_ns = event->time_ns;
		spans[event->path].start_ns = -1;
		count++;
	}
	timeline_close(reader);
	process_free(process);
	printf("%zu of %d spans came back %s\n", count, SPANS, err.message);
	return count != SPANS;
}
