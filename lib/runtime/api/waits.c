/* waits.c: the waits of tasks.h. */
#include "runtime/api/tasks.h"

void wait_begin(enum wait_reason reason)
{
	struct rt_thread *thread = spans_begin_change();

	if (!thread)
		return;

	struct shm_call *node = next_node(thread, reason, CALL_WAIT, 0);

	if (node)
		spans_open(thread, node, true, calls_now(thread));
	spans_release();
}

bool wait_end(enum wait_reason reason)
{
	struct rt_thread *thread = spans_begin_change();

	if (!thread)
		return true;

	struct span *span = spans_find(thread, reason, CALL_WAIT);

	if (span)
		spans_close(thread, span, calls_now(thread));
	spans_release();
	return span;
}
