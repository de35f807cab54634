/* tree.c: stores a stack in the thread's tree of call paths. Signal-safe. */
#include "runtime/sample/sampler.h"

enum {
	/* Deeper in a function's direct recursion, which of its calls was taken is not kept. */
	DISTINCT_RECURSIONS = 4,
	NODE_LIMIT = 1 << 20,
	/* Past that limit, there is still room for this many functions without their callers. */
	SPARE_NODES = 1 << 16,
};

static SIGNAL_SAFE struct sample_node *find_child(struct rt_thread *thread,
						  struct sample_thread *tree,
						  struct sample_node *parent,
						  const struct stack_frame *frame, size_t limit)
{
	_Atomic shm_offset *link = &parent->children;
	uint32_t address = (uint32_t)frame->address;
	uint64_t hash = (address ^ frame->module) * 0x9e3779b97f4a7c15;
	size_t bytes = frame->module & MARK_LEAF ? sizeof(struct sample_leaf) : sizeof(*parent);
	struct sample_node *node;

	for (shm_offset at; (at = atomic_load_explicit(link, memory_order_relaxed)); hash <<= 1) {
		node = rt_at(thread, at);
		if (node->address == address && node->module == frame->module)
			return node;
		link = &node->siblings[hash >> 63];
	}
	if (tree->node_count >= limit || !(node = hpcprof_rt_alloc(thread, bytes)))
		return NULL;
	tree->node_count++;
	node->address = address;
	node->module = frame->module;
	node->parent = rt_offset(thread, parent);
	if (frame->module & MARK_LEAF)
		node->into_function = frame->into_function;
	atomic_store_explicit(link, rt_offset(thread, node), memory_order_release);
	return node;
}

/* A recursion with two calls would otherwise give nearly every sample a path of its own. */
static SIGNAL_SAFE void fold_recursion(struct stack_frame *frames, size_t depth)
{
	uintptr_t outer_function = 0;
	size_t recursions = 0;

	for (size_t i = depth; i-- > 0;) {
		uintptr_t function = frames[i].address - frames[i].into_function;

		recursions = function == outer_function ? recursions + 1 : 0;
		if (unlikely(recursions > DISTINCT_RECURSIONS))
			frames[i + 1] = frames[i + 2];
		outer_function = function;
	}
}

static SIGNAL_SAFE size_t omit_middle(struct stack_frame *frames, size_t depth)
{
	const size_t half = STACK_KEEP_LIMIT / 2;

	if (likely(depth <= STACK_KEEP_LIMIT + 1))
		return depth;
	frames[half] = (struct stack_frame){.module = MARK_OMITTED};
	for (size_t i = 0; i < half; i++)
		frames[half + 1 + i] = frames[depth - half + i];
	return STACK_KEEP_LIMIT + 1;
}

static SIGNAL_SAFE struct sample_node *
find_without_callers(struct rt_thread *thread, struct sample_thread *tree, struct stack_frame *leaf)
{
	const struct stack_frame mark = {.module = MARK_TOO_MANY_PATHS};
	struct sample_node *node =
		find_child(thread, tree, &tree->root, &mark, NODE_LIMIT + SPARE_NODES);

	return node ? find_child(thread, tree, node, leaf, NODE_LIMIT + SPARE_NODES) : NULL;
}

SIGNAL_SAFE struct sample_leaf *tree_find(struct rt_thread *thread, struct sampler *sampler,
					  size_t depth)
{
	struct stack_frame *frames = sampler->frames;
	struct path_step *steps = sampler->last_path;
	struct sample_thread *tree = sampler->shared;
	size_t level = 0;

	depth = omit_middle(frames, depth);
	fold_recursion(frames, depth);
	frames[0].module |= MARK_LEAF;
	while (level < depth && level < sampler->last_depth &&
	       steps[level].address == frames[depth - 1 - level].address &&
	       steps[level].module == frames[depth - 1 - level].module)
		level++;

	struct sample_node *node =
		rt_at(thread, level ? steps[level - 1].node : rt_offset(thread, &tree->root));

	for (; level < depth; level++) {
		const struct stack_frame *frame = &frames[depth - 1 - level];

		if (!(node = find_child(thread, tree, node, frame, NODE_LIMIT)))
			break;
		steps[level] =
			(struct path_step){frame->address, frame->module, rt_offset(thread, node)};
	}
	sampler->last_depth = level;
	return (struct sample_leaf *)(node ? node : find_without_callers(thread, tree, &frames[0]));
}
