/* spans.c: the memory of a thread's spans, and spans that end out of order. */
#include "runtime/core/spans.h"

#include <sys/mman.h>

#include "runtime/core/sys.h"

enum { FIRST_SPANS = 1024 };

static struct span no_span;

__thread struct spans spans = {.top = &no_span, .bottom = &no_span};

/* The mapping's size stands in its blank bottom span, and so outlasts `last` in a fork. */
static size_t capacity(void)
{
	return spans.bottom->started;
}

static bool grow(void)
{
	size_t depth = spans.top - spans.bottom;
	size_t count = capacity() ? capacity() * 2 : FIRST_SPANS;
	size_t bytes = count * sizeof(struct span);
	long address = capacity() ? SYS(mremap, spans.bottom, bytes / 2, bytes, MREMAP_MAYMOVE)
				  : SYS(mmap, 0, bytes, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct span *bottom = (struct span *)address;

	if (address < 0)
		return false;
	bottom->started = count;
	bottom->sp = INTPTR_MAX;
	spans.bottom = bottom;
	spans.top = bottom + depth;
	return true;
}

/* Pushes a span that was open before, as a call from the current node. */
static void reopen(struct rt_thread *thread, struct span span, struct moment now)
{
	const struct shm_call *was = span_node(thread, &span);
	struct shm_call *node =
		span.function ? calls_step(thread, thread->current, span.function, CALL_FUNCTION, 0)
			      : calls_step(thread, thread->current, was->key,
					   was->tag & ~CALL_STALE, was->detail);

	if (!node)
		return;
	span.node = rt_offset(thread, node);
	span.caller = thread->current;
	span.timed = span.timed && !node->untimed;
	if (!span.function)
		span.sp = spans.top->sp;
	*++spans.top = span;
	if (span.timed)
		calls_switch(thread, node, false, now);
	else
		thread->current = node;
}

/* A forked child is still inside its parent's functions. Regions and tasks stay the parent's. */
static void inherit(struct rt_thread *thread)
{
	struct moment now = calls_now(thread);
	const struct span *end = spans.inherited_top + 1;

	spans.inherited_top = NULL;
	for (const struct span *span = spans.bottom + 1; span < end; span++)
		if (span->function)
			reopen(thread, *span, now);
}

struct rt_thread *spans_make_room(void)
{
	struct rt_thread *thread = rt_thread();

	if (!thread || !calls_prepare(thread))
		return NULL;
	if (spans.inherited_top)
		inherit(thread);
	if ((size_t)(spans.top - spans.bottom) + 1 >= capacity() && !grow())
		return NULL;
	spans.last = spans.bottom + capacity() - 1;
	return thread;
}

void spans_close_below(struct rt_thread *thread, struct span *span, struct moment now)
{
	const struct span *end = spans.top + 1;
	bool ends_functions = span->function;

	while (spans.top >= span)
		spans_pop(thread, now);
	while (++span < end)
		if (!span->function || !ends_functions)
			reopen(thread, *span, now);
}

static void thread_ends(struct rt_thread *thread)
{
	/* It may end inside a change, by pthread_exit() in a signal handler. */
	spans_release();
	spans_claim();

	struct moment now = calls_now(thread);

	if (thread->shared->idle_ticks)
		now = (struct moment){thread->shared->idle_ticks, thread->shared->idle_since};
	while (spans.top != spans.bottom)
		spans_pop(thread, now);
	thread->shared->idle_ticks = 0;
	if (capacity())
		SYS(munmap, spans.bottom, capacity() * sizeof(struct span));
	spans = (struct spans){.top = &no_span, .bottom = &no_span};
}

static void forked(void)
{
	if (!spans.inherited_top && spans.top != spans.bottom)
		spans.inherited_top = spans.top;
	spans.top = spans.bottom;
	spans.last = NULL;
}

__attribute__((constructor)) static void register_hooks(void)
{
	static struct rt_hooks hooks = {.thread_ends = thread_ends, .forked = forked};

	hpcprof_rt_register(&hooks);
}
