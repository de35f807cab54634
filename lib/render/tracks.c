#include "render/tracks.h"

enum { FINEST_GRAIN_NS = 128 };

uint32_t tracks_add(struct tracks *tracks, uint32_t row, enum track_role role, uint32_t depth)
{
	*vec_add(&tracks->all) = (struct track){row, depth, role};
	return (uint32_t)tracks->all.count - 1;
}

static int64_t lead_of(const struct track_span *span)
{
	return span->flags & SPAN_BLOCK ? span->amount : span->filled_ns;
}

static void join(struct track_span *block, const struct track_span *next)
{
	int64_t lead = lead_of(block), rival = lead_of(next);
	bool alike = block->label == next->label;

	if (!alike && rival > lead)
		block->label = next->label;
	block->amount = alike ? lead + rival : llabs(lead - rival);
	block->flags =
		SPAN_BLOCK | (alike ? (block->flags | next->flags) & SPAN_MIXED : SPAN_MIXED);
	block->end_ns = next->end_ns;
	block->filled_ns += next->filled_ns;
	block->count += next->count;
}

static void rejoin(struct track *track, int64_t grain_ns)
{
	struct track_span *last = track->spans.at;

	if (track->spans.count < 2)
		return;
	for (size_t i = 1; i < track->spans.count; i++)
		if (track->spans.at[i].end_ns - last->start_ns <= grain_ns)
			join(last, &track->spans.at[i]);
		else
			*++last = track->spans.at[i];
	track->spans.count = (size_t)(last - track->spans.at) + 1;
	/* Processes are read one after another, so a finished track would keep its room. */
	if (track->spans.count < track->spans.capacity / 4) {
		track->spans.capacity = track->spans.count;
		track->spans.at = xrealloc(track->spans.at, track->spans.count, sizeof(*last));
	}
}

bool tracks_coarsen(struct tracks *tracks)
{
	size_t before = tracks->spans, goal = MAX(before - before / 4 - 1, tracks->all.count);

	while (tracks->spans > goal && tracks->grain_ns < INT64_MAX / 2) {
		tracks->grain_ns = MAX(2 * tracks->grain_ns, FINEST_GRAIN_NS);
		tracks->spans = 0;
		vec_each(track, &tracks->all) {
			rejoin(track, tracks->grain_ns);
			tracks->spans += track->spans.count;
		}
	}
	return tracks->spans < before;
}

/* Samples of one function in a row read as one stretch, and lose nothing by it. */
static bool continues(const struct track_span *last, const struct track_span *sample)
{
	return last->label == sample->label && !(last->flags & SPAN_MIXED) &&
	       sample->start_ns - last->end_ns <= sample->filled_ns / 2;
}

void tracks_append(struct tracks *tracks, uint32_t index, struct track_span span)
{
	struct track *track = &tracks->all.at[index];
	struct track_span *last =
		track->spans.count ? &track->spans.at[track->spans.count - 1] : NULL;

	if (last) {
		span.start_ns = MAX(span.start_ns, last->end_ns);
		span.end_ns = MAX(span.end_ns, span.start_ns);
	}
	span.filled_ns = span.end_ns - span.start_ns;
	span.count = 1;
	if (last && ((tracks->grain_ns && span.end_ns - last->start_ns <= tracks->grain_ns) ||
		     (track->role == ROLE_SAMPLE && continues(last, &span)))) {
		join(last, &span);
		return;
	}
	*vec_add(&track->spans) = span;
	if (++tracks->spans > MAX(tracks->most_spans, 2 * tracks->all.count))
		tracks_coarsen(tracks);
}

void tracks_release(struct tracks *tracks)
{
	vec_each(track, &tracks->all)
		vec_release(&track->spans);
	vec_release(&tracks->all);
}
