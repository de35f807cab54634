/* trace.c: the slow paths of writing events: new rings, full rings and jumps of the clock. */
#include "runtime/trace/trace.h"

#include <linux/futex.h>

#include "runtime/core/sys.h"

enum {
	FIRST_RING_WORDS = 512,
	LARGEST_RING_WORDS = 128 << 10,
	RING_GROWTH = 4,
	/* Past this, the rings of a process stay as small as they are. */
	RING_BUDGET_BYTES = 256 << 20,
	WAIT_STEP_NS = 10 * 1000 * 1000,
	PATIENCE_NS = 2000 * 1000 * 1000,
};

static SIGNAL_SAFE struct trace_control *control_of(const struct rt_thread *thread)
{
	shm_offset offset = atomic_load(&thread->shm->parts[SHM_TRACE]);

	return offset ? rt_at(thread, offset) : NULL;
}

void trace_attach(struct rt_thread *thread)
{
	struct trace_control *control = control_of(thread);

	if (!control || atomic_load(&control->stopped))
		return;

	/* A thread that takes over from an ended one goes on in its rings. */
	shm_offset inherited = atomic_load(&thread->shared->parts[SHM_TRACE]);

	if (inherited) {
		thread->parts[SHM_TRACE] = rt_at(thread, inherited);
		return;
	}

	struct trace_thread *trace = hpcprof_rt_alloc(thread, sizeof(*trace));

	if (!trace)
		return;
	trace->serial = atomic_fetch_add(&control->threads, 1);
	thread->parts[SHM_TRACE] = trace;
	atomic_store(&thread->shared->parts[SHM_TRACE], rt_offset(thread, trace));
}

static SIGNAL_SAFE bool can_grow(const struct trace_control *control,
				 const struct trace_stream *stream)
{
	return stream->mask + 1 < LARGEST_RING_WORDS && control->ring_bytes < RING_BUDGET_BYTES;
}

static SIGNAL_SAFE bool grow(struct rt_thread *thread, struct trace_stream *stream)
{
	struct trace_control *control = control_of(thread);
	struct trace_ring *old = stream->ring;
	uint32_t words = old ? (stream->mask + 1) * RING_GROWTH : FIRST_RING_WORDS;
	size_t bytes = sizeof(*old) + (words + TRACE_SLACK_WORDS) * sizeof(uint64_t);
	size_t alignment = _Alignof(struct trace_ring);
	char *block = hpcprof_rt_alloc(thread, bytes + alignment);

	if (!block)
		return false;
	control->ring_bytes += bytes;
	stream->ring = (struct trace_ring *)(block + -(uintptr_t)block % alignment);
	stream->ring->size_words = words;
	stream->mask = words - 1;
	stream->written = 0;
	atomic_store(old ? &old->next : &stream->first_ring, rt_offset(thread, stream->ring));
	return true;
}

/* The writer looks up after each quarter of the ring, and needs room for the next. */
static SIGNAL_SAFE uint32_t stride(const struct trace_stream *stream)
{
	return (stream->mask + 1) / 4;
}

static SIGNAL_SAFE bool has_room(const struct trace_stream *stream, uint32_t read)
{
	return stream->written - read + stride(stream) + TRACE_SLACK_WORDS <= stream->mask;
}

static SIGNAL_SAFE bool wait_for_room(struct trace_control *control, struct trace_stream *stream)
{
	struct trace_ring *ring = stream->ring;
	uint64_t start = clock_ticks();
	int64_t deadline_ns = sys_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	uint32_t read, progress = control->progress;

	for (;;) {
		atomic_store(&ring->is_awaited, true);
		if (has_room(stream, read = atomic_load(&ring->read)) || control->stopped ||
		    control->is_stuck)
			break;
		SYS(futex, &ring->read, FUTEX_WAIT, read,
		    &(struct timespec){.tv_nsec = WAIT_STEP_NS});

		int64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);

		if (progress != control->progress) {
			progress = control->progress;
			deadline_ns = now_ns + PATIENCE_NS;
		} else if (now_ns > deadline_ns) {
			control->is_stuck = true;
		}
	}
	control->waited_ticks += clock_ticks() - start;
	return has_room(stream, read);
}

/* While a ring can still grow, the collector's own pace is enough. */
static SIGNAL_SAFE bool make_room(struct rt_thread *thread, struct trace_stream *stream)
{
	struct trace_control *control = control_of(thread);
	bool in_handler = stream == &trace_thread(thread)->samples;

	if (!stream->ring)
		return grow(thread, stream);

	bool fits = has_room(stream, atomic_load(&stream->ring->read));

	if (can_grow(control, stream) && (fits || grow(thread, stream)))
		return true;
	if (control->is_stuck)
		return fits;
	control->doorbell++;
	SYS(futex, &control->doorbell, FUTEX_WAKE, 1);
	return fits || (!in_handler && wait_for_room(control, stream));
}

SIGNAL_SAFE bool hpcprof_rt_trace_prepare(struct rt_thread *thread, struct trace_stream *stream,
					  uint64_t ticks)
{
	if (control_of(thread)->stopped) {
		/* Code that the handler interrupted may be about to use the part. */
		if (stream == &trace_thread(thread)->calls)
			thread->parts[SHM_TRACE] = NULL;
		return false;
	}
	if (trace_is_at_limit(stream)) {
		if (!make_room(thread, stream)) {
			atomic_store_explicit(&stream->dropped, stream->dropped + 1,
					      memory_order_relaxed);
			return false;
		}
		stream->limit = stream->written + stride(stream);
	}

	uint64_t *words = &stream->ring->words[stream->written & stream->mask];

	words[0] = TRACE_CLOCK;
	words[1] = stream->ticks = ticks;
	words[2] = stream->clock = atomic_load(&thread->shm->measured_clock);
	words[3] = atomic_exchange(&stream->dropped, 0);
	stream->written += 4;
	return true;
}
