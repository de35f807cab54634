/* intervals.h: from tasks with start and stop times to task records, costs and a timeline. */
#pragma once

#include "model/process.h"

struct interval {
	int64_t start_ns, end_ns;
	int64_t submit_ns; /* -1 unless it was submitted; then it is not part of what it lies in */
	uint32_t thread;
	uint32_t frame; /* FRAME_TASK or FRAME_WAIT */
	/* Time inside another interval of its group is not that one's own. If NONE, the interval
	 * joins the group that last began on its thread. */
	uint32_t group;
	uint32_t weight; /* how many threads ran it together */
	uint32_t outer; /* the interval of its group that it lies in, or NONE */
};

struct intervals {
	struct interval *at;
	size_t count, capacity;
};

/*
 * Adds them to a process that has its threads and frames, and sets its wall time to the last end.
 * On the timeline, groups that overlap on one thread are spread over added threads. Puts each
 * thread's intervals in order of start, and sets every `group` and `outer`.
 */
void intervals_account(struct intervals *intervals, size_t groups, struct process *process,
		       bool wants_timeline);
