#include "format/import/intervals.h"

#include <string.h>

#include "format/import/costs.h"
#include "format/timeline.h"
#include "model/timeline/time_order.h"

enum { MOST_LANES = 16 };

static int outer_first(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;

	return COMPARE(b->end_ns, a->end_ns) ?: COMPARE(b->submit_ns, a->submit_ns) ?:
	       COMPARE(a->thread, b->thread) ?: COMPARE(a->frame, b->frame);
}

/* Whether each thread is one group, whose intervals stand together and in order of start. */
static bool stand_by_thread(const struct intervals *intervals, size_t threads)
{
	bool *seen = xcalloc(threads, sizeof(*seen)), in_order = true;

	for (size_t i = 0; in_order && i < intervals->count; i++) {
		const struct interval *interval = &intervals->at[i];

		in_order = interval->group == interval->thread &&
			   (i && interval[-1].thread == interval->thread
				    ? interval[-1].start_ns <= interval->start_ns
				    : !seen[interval->thread]);
		seen[interval->thread] = true;
	}
	free(seen);
	return in_order;
}

static void sort_equal_starts(struct intervals *intervals)
{
	struct interval *at = intervals->at;

	for (size_t first = 0, last = 0; first < intervals->count; first = last) {
		while (last < intervals->count && at[last].start_ns == at[first].start_ns)
			last++;
		if (last - first > 1)
			qsort(at + first, last - first, sizeof(*at), outer_first);
	}
}

struct nested {
	uint32_t outer; /* in its group, or in its lane */
	uint32_t path, cost;
};

/* The innermost of a chain of intervals that is still open at the start of another. */
static uint32_t still_open(const struct intervals *intervals, const struct nested *nested,
			   uint32_t innermost, const struct interval *interval)
{
	while (innermost != NONE && intervals->at[innermost].end_ns <= interval->start_ns)
		innermost = nested[innermost].outer;
	return innermost;
}

static uint32_t *new_ids(size_t count)
{
	return memset(xrealloc(NULL, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static void add_to_task(struct task *task, const struct interval *interval, int64_t ns)
{
	task->min_ns = task->calls++ ? MIN(task->min_ns, ns) : ns;
	task->max_ns = MAX(task->max_ns, ns);
	task->total_ns += ns;
	if (interval->submit_ns >= 0) {
		task->submitted++;
		task->latency_ns += interval->start_ns - interval->submit_ns;
	}
}

/* Until now there was one task record for each cost, waits too. */
static void finish_tasks(struct process *process)
{
	size_t kept = 0;

	for (size_t i = 0; i < process->costs.count; i++) {
		struct cost *cost = &process->costs.at[i];
		struct task task = process->tasks.at[i];

		task.thread = cost->thread;
		task.path = cost->path;
		task.self_ns = cost->self = MAX(cost->self, 0);
		if (process->frames.at[process->paths.at[cost->path].frame].kind == FRAME_TASK)
			process->tasks.at[kept++] = task;
	}
	process->tasks.count = kept;
}

static void nest(struct intervals *intervals, size_t groups, struct nested *nested,
		 struct process *process)
{
	uint32_t metric = process_metric(process, SOURCE_CALLS, "time", "ns");
	uint32_t *innermost = new_ids(groups + process->threads.count);
	uint32_t *latest_group = new_ids(process->threads.count);
	struct cost_index costs = {0};

	for (uint32_t i = 0; i < intervals->count; i++) {
		struct interval *interval = &intervals->at[i];
		int64_t ns = (interval->end_ns - interval->start_ns) * interval->weight;
		uint32_t outer, parent = NONE;
		struct cost *cost;

		if (interval->group == NONE)
			interval->group =
				MIN(latest_group[interval->thread], groups + interval->thread);
		latest_group[interval->thread] = interval->group;
		outer = still_open(intervals, nested, innermost[interval->group], interval);
		if (outer != NONE) {
			const struct interval *around = &intervals->at[outer];

			process->costs.at[nested[outer].cost].self -=
				MIN(interval->end_ns, around->end_ns) - interval->start_ns;
			parent = interval->submit_ns < 0 ? nested[outer].path : NONE;
		}
		nested[i].outer = interval->outer = outer;
		nested[i].path = process_path(process, parent, interval->frame);
		cost = cost_index_get(&costs, process, interval->thread, metric, nested[i].path);
		cost->count++;
		cost->self += ns;
		nested[i].cost = cost - process->costs.at;
		if (nested[i].cost == process->tasks.count)
			vec_add(&process->tasks);
		add_to_task(&process->tasks.at[nested[i].cost], interval, ns);
		innermost[interval->group] = i;
		process->head.wall_ns = MAX(process->head.wall_ns, interval->end_ns);
	}
	finish_tasks(process);
	cost_index_release(&costs);
	free(innermost);
	free(latest_group);
}

/* One row of the timeline. The first of a thread's lanes is the thread itself. */
struct lane {
	uint32_t thread, innermost;
};

/* The first lane that is free for the whole interval, or in which a task waits all that time. */
static uint32_t choose_lane(const struct intervals *intervals, const struct nested *in_lane,
			    const struct interval *interval, struct lane *lanes,
			    struct process *process)
{
	const char *name = process->threads.at[interval->thread].name;
	uint32_t index = 0;

	for (; index < MOST_LANES - 1 && lanes[index].thread != NONE; index++) {
		uint32_t open = still_open(intervals, in_lane, lanes[index].innermost, interval);

		lanes[index].innermost = open;
		if (open == NONE ||
		    (intervals->at[open].end_ns >= interval->end_ns &&
		     process->frames.at[intervals->at[open].frame].kind == FRAME_WAIT))
			return index;
	}
	if (lanes[index].thread == NONE) {
		lanes[index].thread = index ? process->threads.count : interval->thread;
		if (index)
			vec_add(&process->threads)->name =
				arena_format(&process->arena, "%s +%u", name, index);
	}
	return index;
}

static void lay_out(const struct intervals *intervals, const struct nested *nested,
		    struct process *process, struct span *spans)
{
	struct lane *lanes = (struct lane *)new_ids(2 * MOST_LANES * process->threads.count);
	struct nested *in_lane = xrealloc(NULL, intervals->count, sizeof(*in_lane));
	uint32_t *lane_of = new_ids(intervals->count);

	for (uint32_t i = 0; i < intervals->count; i++) {
		const struct interval *interval = &intervals->at[i];
		size_t first = (size_t)MOST_LANES * interval->thread;
		struct lane *lane;

		lane_of[i] = nested[i].outer != NONE
				     ? lane_of[nested[i].outer]
				     : first + choose_lane(intervals, in_lane, interval,
							   lanes + first, process);
		lane = &lanes[lane_of[i]];
		in_lane[i].outer = still_open(intervals, in_lane, lane->innermost, interval);
		lane->innermost = i;
		if (spans)
			spans[i] = (struct span){
				.start_ns = interval->start_ns,
				.end_ns = interval->end_ns,
				.submit_ns = interval->submit_ns,
				.thread = lane->thread,
				.path = nested[i].path,
				.submit_thread = NONE,
				.submitted = interval->submit_ns >= 0,
			};
	}
	free(lanes);
	free(in_lane);
	free(lane_of);
}

void intervals_account(struct intervals *intervals, size_t groups, struct process *process,
		       bool wants_timeline)
{
	struct nested *nested = xrealloc(NULL, intervals->count, sizeof(*nested));
	struct span *spans = wants_timeline ? xcalloc(intervals->count, sizeof(*spans)) : NULL;
	bool by_thread = stand_by_thread(intervals, process->threads.count);

	if (!by_thread) {
		intervals->at =
			time_sorted(intervals->at, intervals->count, sizeof(*intervals->at));
		intervals->capacity = intervals->count;
	}
	sort_equal_starts(intervals);
	nest(intervals, groups, nested, process);
	/* Groups that share a thread may add lanes, which count as threads without a timeline too.
	 */
	if (spans || !by_thread)
		lay_out(intervals, nested, process, spans);
	vec_each(thread, &process->threads)
		thread->wall_ns = process->head.wall_ns;
	if (spans && intervals->count)
		process->timeline = timeline_from_spans(spans, intervals->count);
	free(spans);
	free(nested);
}
