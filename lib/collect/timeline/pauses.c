/* pauses.c: when a recorded process was paused, so that a part of its run can leave that out. */
#include "collect/timeline/recorder.h"

static void write_pause(struct recorder *recorder, int64_t start_ns, int64_t length_ns)
{
	if (length_ns <= 0)
		return;
	strbuf_format(&recorder->file.text, "pause\t%lld\t%lld\n", (long long)MAX(start_ns, 0),
		      (long long)length_ns);
	spans_admit(recorder);
}

/*
 * Only the sum and the latest change are known. So of several pauses since the last look, the
 * earlier ones are joined to the one that was under way then, or else put just before that change.
 */
void pauses_write(struct recorder *recorder)
{
	const struct shm_header *shm = recorder->target->shm;
	struct pause_look last = recorder->pauses;
	/* Not the scale's moment: a pause may have begun while the rings were read. */
	uint64_t ticks = clock_ticks();
	struct pause_look now = {scale_ticks(&recorder->scale, ticks),
				 target_paused_ns(recorder->target, ticks), shm->measured_clock};

	if (now.clock == last.clock && !clock_is_paused(now.clock))
		return;

	int64_t change_ns =
		MAX(scale_ticks(&recorder->scale, shm->pause_change_ticks), last.time_ns);
	int64_t new_ns = now.paused_ns - last.paused_ns;
	int64_t present_ns = clock_is_paused(now.clock) ? MIN(now.time_ns - change_ns, new_ns) : 0;
	int64_t past_ns = now.clock == last.clock ? 0 : new_ns - present_ns;

	write_pause(recorder, clock_is_paused(last.clock) ? last.time_ns : change_ns - past_ns,
		    past_ns);
	write_pause(recorder, change_ns, new_ns - past_ns);
	recorder->pauses = now;
}
