/* Random timelines: joining spans loses no event and no time, and the load is the plain count. */
#include <assert.h>
#include <math.h>
#include <stdio.h>

#include "render/load.h"

enum { TRACKS = 5, LABELS = 3, SPANS = 20000, MOST_SPANS = 300, TICKS = 3000, THREADS = 4 };

struct recorded {
	int64_t start_ns, end_ns;
	uint32_t label;
};

/* The blocks must cover the events in order, and be named by a label that fills most of one. */
static void check_track(const struct track *track, const struct recorded *events, size_t count,
			int64_t grain_ns)
{
	vec_each(span, &track->spans) {
		int64_t by_label[LABELS] = {0}, filled_ns = 0;
		bool mixed = false;

		assert(span->count && span->count <= count);
		assert(span->start_ns == events->start_ns);
		assert(span->end_ns == events[span->count - 1].end_ns);
		assert(span->count == 1 || span->end_ns - span->start_ns <= grain_ns);
		assert((span->count > 1) == !!(span->flags & SPAN_BLOCK));
		for (uint64_t i = 0; i < span->count; i++, events++, count--) {
			by_label[events->label] += events->end_ns - events->start_ns;
			filled_ns += events->end_ns - events->start_ns;
			mixed |= events->label != span->label;
		}
		assert(span->filled_ns == filled_ns);
		assert(mixed == !!(span->flags & SPAN_MIXED));
		for (uint32_t label = 0; label < LABELS; label++)
			assert(label == span->label || 2 * by_label[label] <= filled_ns);
	}
	assert(count == 0);
}

static void check_joining(void)
{
	static struct recorded events[TRACKS][SPANS];
	struct tracks tracks = {.most_spans = MOST_SPANS};
	size_t counts[TRACKS] = {0};

	for (uint32_t row = 0; row < TRACKS; row++)
		tracks_add(&tracks, row, ROLE_RUNNER, 0);
	for (int i = 0; i < SPANS; i++) {
		uint32_t row = (uint32_t)(random() % TRACKS);
		struct recorded *event = &events[row][counts[row]++];

		event->start_ns = (counts[row] > 1 ? event[-1].end_ns : 0) + random() % 50;
		event->end_ns = event->start_ns + random() % (1 << random() % 16);
		event->label = random() % 2 ? row % LABELS : (uint32_t)(random() % LABELS);
		tracks_append(
			&tracks, row,
			(struct track_span){event->start_ns, event->end_ns, .label = event->label});
		assert(tracks.spans <= MOST_SPANS);
	}
	assert(tracks.grain_ns > 0 && tracks.spans > MOST_SPANS / 4);
	for (uint32_t row = 0; row < TRACKS; row++)
		check_track(&tracks.all.at[row], events[row], counts[row], tracks.grain_ns);
	tracks_release(&tracks);
}

/* Spans overlap freely. Each tick is counted by hand, from the roles that the load gave. */
static void add_thread(struct load *load, int64_t tick_ns, int expected[][TICKS])
{
	int open[ROLE_PATH][TICKS] = {0};
	struct thread_load thread = {0};

	for (int start = 0; (start += (int)(random() % 30)) < TICKS - 60;) {
		int end = start + (int)(random() % 60);
		enum track_role role = (enum track_role[]){ROLE_RUNNER, ROLE_RUNNER, ROLE_WAIT,
							   ROLE_MPI}[random() % 4];
		bool needless =
			role == ROLE_RUNNER && open[ROLE_RUNNER][start] > open[ROLE_WAIT][start];

		role = load_enter(load, &thread, role, start * tick_ns, end * tick_ns);
		assert(needless == (role == ROLE_NESTED));
		for (int tick = start; tick < end; tick++)
			open[role][tick]++;
	}
	load_finish(load, &thread);
	for (int tick = 0; tick < TICKS; tick++)
		if (open[ROLE_MPI][tick])
			expected[ACTIVITY_MPI][tick]++;
		else if (open[ROLE_RUNNER][tick] > open[ROLE_WAIT][tick])
			expected[ACTIVITY_WORK][tick]++;
		else if (open[ROLE_WAIT][tick])
			expected[ACTIVITY_WAIT][tick]++;
}

static void check_load(void)
{
	int expected[ACTIVITIES][TICKS] = {0};
	unsigned tick_shift = (unsigned)(random() % 40);
	struct load load;

	load_init(&load, 0);
	for (int thread = 0; thread < THREADS; thread++)
		add_thread(&load, INT64_C(1) << tick_shift, expected);
	while (load.shift < tick_shift + 4)
		load_widen(&load);
	for (int activity = 0; activity < ACTIVITIES; activity++) {
		double *means = load_means(&load, activity, TICKS / 16 + 1);

		for (int tick = 0; tick < TICKS; tick++)
			means[tick / 16] -= expected[activity][tick] / 16.0;
		for (int bin = 0; bin <= TICKS / 16; bin++)
			assert(fabs(means[bin]) < 1e-9);
		free(means);
	}
	load_release(&load);
}

int main(void)
{
	for (unsigned seed = 1; seed <= 20; seed++) {
		printf("seed %u\n", seed);
		fflush(stdout);
		srandom(seed);
		check_joining();
		check_load();
	}
	return 0;
}
