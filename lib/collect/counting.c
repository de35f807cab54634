/* counting.c: the counters of `run -e`, for each measured process. */
#include <unistd.h>

#include "collect/counters.h"
#include "collect/proc.h"
#include "collect/target.h"

struct counted {
	const struct target *target;
	struct counters *counters;
};

static VEC(struct counted) all;

static struct counted *counted_of(const struct target *target)
{
	vec_each(counted, &all)
		if (counted->target == target)
			return counted;
	return NULL;
}

/* On an older kernel an ancestor's counters take in this process, which must not count twice. */
static struct counted *counting_ancestor(const struct target *target)
{
	vec_each(counted, &all) {
		if (!counters_include_children(counted->counters))
			continue;
		for (pid_t pid = target->process->head.pid; pid > 1; pid = proc_parent(pid))
			if (pid == counted->target->process->head.pid)
				return counted;
	}
	return NULL;
}

static void attach(struct target *target)
{
	const struct cli_list *events = &target->config->settings.counter_events;
	const struct process_head *head = &target->process->head;

	if (!events->count)
		return;
	target->shm->tell_pauses = 1;
	if (counting_ancestor(target))
		return;
	*vec_add(&all) =
		(struct counted){target, counters_open(events, head->pid, COUNT_THREADS,
						       clock_is_paused(target->shm->measured_clock),
						       head->rank <= 0 && !head->repeat)};
}

static void set_paused(struct target *target, bool paused)
{
	struct counted *counted = counted_of(target);

	if (counted || (counted = counting_ancestor(target)))
		counters_set_paused(counted->counters, paused);
}

static void snapshot(struct target *target)
{
	const struct counted *counted = counted_of(target);

	if (counted)
		counters_read(counted->counters, target->process);
}

static void detach(struct target *target)
{
	struct counted *counted = counted_of(target);

	if (!counted)
		return;
	counters_close(counted->counters);
	*counted = all.at[--all.count];
}

REGISTER(collect_part, counting) = {
	.attach = attach, .paused = set_paused, .snapshot = snapshot, .detach = detach};
