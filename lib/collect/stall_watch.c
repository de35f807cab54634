#include "collect/stall_watch.h"

#include "base/clock.h"
#include "base/memory.h"

#define MILLISECONDS(count) ((count) * (NS_PER_SECOND / 1000))

/* The view calls a rank waiting after 1 s. It suspects one after 2 s and 1.5 of the longest pause.
 */
#define WAITING_NS MILLISECONDS(1000)
#define STALL_NS MILLISECONDS(2100)
/* By so much, ranks may differ on the length of one pause. */
#define UNSURE_NS MILLISECONDS(300)
/* For a rank that has come out of a stall before. It leaves a margin below the promised 5 s. */
#define PATIENT_STALL_NS MILLISECONDS(4000)

static bool is_overdue(const struct stall_watch *watch, struct standstill rank)
{
	return rank.idle_ns >= MAX(STALL_NS, (watch->longest_idle_ns + UNSURE_NS) * 3 / 2);
}

static bool is_waiting(struct standstill rank)
{
	return rank.waiters && rank.idle_ns >= WAITING_NS;
}

/* The file must not go on accusing a rank that has moved on. */
bool stall_watch_progress(struct stall_watch *watch)
{
	bool misleads = is_waiting(watch->written) || is_overdue(watch, watch->written);

	*watch = (struct stall_watch){.longest_idle_ns =
					      MAX(watch->longest_idle_ns, watch->seen.idle_ns)};
	return misleads;
}

bool stall_watch_look(struct stall_watch *watch, struct standstill now)
{
	int64_t patience_ns = watch->longest_idle_ns < STALL_NS ? STALL_NS : PATIENT_STALL_NS;

	if (now.waiters != watch->seen.waiters)
		watch->settled_ns = now.idle_ns;
	watch->seen = now;
	if (is_overdue(watch, now) && !is_overdue(watch, watch->written))
		return true;
	if (is_waiting(watch->written) ? now.waiters == watch->written.waiters : !now.waiters)
		return false;
	return now.idle_ns - watch->settled_ns >= patience_ns;
}
