/*
 * interrupts.c: counts the calls of a signal handler that interrupted a hook.
 *
 * The thread's tree may be half changed then, so they go to a small tree of their own, which the
 * next exit hook adds to the real one.
 */
#include "runtime/instrument/instrument.h"

enum { INTERRUPT_PATHS = 256 };

struct interrupt_tree {
	uint32_t count, current; /* path 0 is the root */
	uint32_t depth_without_room;
	struct interrupt_path {
		uintptr_t function;
		uint32_t parent;
		_Atomic uint32_t calls;
		struct shm_call *node; /* while settling */
	} paths[INTERRUPT_PATHS];
};

static __thread struct interrupt_tree *tree;

SIGNAL_SAFE void interrupts_enter(uintptr_t function)
{
	struct rt_thread *thread = &hpcprof_rt_thread;

	if (!tree && thread->shm)
		tree = hpcprof_rt_alloc(thread, sizeof(*tree));
	if (!tree)
		return;

	uint32_t id = 1;

	while (id <= tree->count &&
	       (tree->paths[id].function != function || tree->paths[id].parent != tree->current))
		id++;
	if (tree->depth_without_room || id == INTERRUPT_PATHS) {
		tree->depth_without_room++;
		calls_mismatch(thread, MISMATCH_UNCOUNTED);
		return;
	}
	if (id > tree->count)
		tree->paths[++tree->count] = (struct interrupt_path){function, tree->current};
	tree->paths[id].calls += !rt_paused(thread);
	tree->current = id;
	spans.has_interrupts = true;
}

SIGNAL_SAFE void interrupts_exit(void)
{
	if (tree && tree->depth_without_room)
		tree->depth_without_room--;
	else if (tree)
		tree->current = tree->paths[tree->current].parent;
}

void interrupts_abandon(void)
{
	if (tree)
		tree->current = tree->depth_without_room = 0;
}

/* Makes the nodes on the way, as far as they are missing. */
static struct shm_call *node_of(struct rt_thread *thread, struct interrupt_path *path)
{
	if (path == tree->paths)
		return thread->current;
	if (!path->node) {
		struct shm_call *caller = node_of(thread, &tree->paths[path->parent]);

		if (caller)
			path->node = calls_step(thread, caller, path->function, CALL_FUNCTION, 0);
	}
	return path->node;
}

void interrupts_settle(void)
{
	struct rt_thread *thread = &hpcprof_rt_thread;

	while (spans.has_interrupts && spans_claim()) {
		spans.has_interrupts = false;
		for (uint32_t id = 1; id <= tree->count; id++) {
			struct interrupt_path *path = &tree->paths[id];

			path->node = NULL;
			if (path->calls && node_of(thread, path))
				path->node->count += atomic_exchange(&path->calls, 0);
		}
		spans_release();
	}
}

static void forked(void)
{
	tree = NULL;
	spans.has_interrupts = false;
}

__attribute__((constructor)) static void register_hooks(void)
{
	static struct rt_hooks hooks = {.forked = forked};

	hpcprof_rt_register(&hooks);
}
