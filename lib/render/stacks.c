#include "render/stacks.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/calltree.h"
#include "analysis/diff/match.h"

static uint32_t intern_frame(struct stacks *stacks, const struct function *function)
{
	struct strbuf key = {0};

	strbuf_add(&key, function->name);
	if (stacks->compares)
		match_plain_name(&key, stacks->rebuilt);
	strbuf_char(&key, '\0');
	strbuf_char(&key, (char)function->kind);
	if (!stacks->compares)
		strbuf_add(&key, function->module);
	uint32_t frame = strtab_intern(&stacks->frame_ids, key.data, key.length);

	if (frame == stacks->frames.count) {
		struct function *added = vec_add(&stacks->frames);

		*added = *function;
		added->name = stacks->frame_ids.strings.at[frame].text;
	}
	strbuf_release(&key);
	return frame;
}

static uint32_t child_node(struct stacks *stacks, uint32_t parent, uint32_t frame)
{
	uint32_t node = idmap_child(&stacks->node_ids, &stacks->nodes, parent, frame, frame);

	if (node == stacks->nodes.count) {
		uint32_t depth = parent == NONE ? 0 : stacks->nodes.at[parent].depth + 1;

		*vec_add(&stacks->nodes) = (struct stack_node){parent, frame, depth};
	}
	return node;
}

/* A node for what is no function: the whole run, a rank or a thread. */
static uint32_t group_node(struct stacks *stacks, uint32_t parent, const char *name)
{
	struct function group = {FRAME_GAP, name, ""};

	return child_node(stacks, parent, intern_frame(stacks, &group));
}

static uint32_t numbered_node(struct stacks *stacks, uint32_t parent, const char *noun,
			      int64_t number)
{
	char *name = xformat("%s %" PRId64, noun, number);
	uint32_t node = group_node(stacks, parent, name);

	free(name);
	return node;
}

/* What one run adds to the tree. */
struct addition {
	struct stacks *stacks;
	enum stack_side side;
	enum source source;
	unsigned kinds;
	uint32_t (*frames_after)[2]; /* by function, outside and inside MPI: its frame plus one, or
					0 */
};

/* All that an MPI call runs counts as MPI, so that a picture shows its polling for what it is. */
static uint32_t frame_of(const struct addition *addition, const struct run *run, uint32_t id,
			 uint32_t parent)
{
	struct stacks *stacks = addition->stacks;
	bool in_mpi = stacks->frames.at[stacks->nodes.at[parent].frame].kind == FRAME_MPI;
	uint32_t *frame_after = &addition->frames_after[id][in_mpi];

	if (!*frame_after) {
		struct function function = run->catalog->functions.at[id];

		if (in_mpi || function.is_mpi)
			function.kind = FRAME_MPI;
		*frame_after = 1 + intern_frame(stacks, &function);
	}
	return *frame_after - 1;
}

static void add_tree(const struct addition *addition, const struct run *run, uint32_t root)
{
	struct stacks *stacks = addition->stacks;
	struct calltree tree;

	calltree_build(&tree, run, addition->source, addition->kinds);
	uint32_t *nodes = xcalloc(tree.nodes.count, sizeof(*nodes));

	nodes[0] = root;
	for (size_t i = 1; i < tree.nodes.count; i++) {
		const struct tree_node *node = &tree.nodes.at[i];
		uint32_t parent = nodes[node->parent];

		nodes[i] =
			child_node(stacks, parent, frame_of(addition, run, node->function, parent));
		stacks->nodes.at[nodes[i]].self[addition->side] += MAX(node->self, 0);
	}
	free(nodes);
	calltree_release(&tree);
}

static void add_part(const struct addition *addition, struct run *part, uint32_t root)
{
	add_tree(addition, part, root);
	run_free(part);
}

static void add_rank(const struct addition *addition, const struct run *run,
		     const struct rank *rank, enum stack_split split)
{
	uint32_t root = numbered_node(addition->stacks, 0, "rank", rank->number);
	size_t threads = 0;

	if (split == SPLIT_BY_RANK) {
		add_part(addition, run_part(run, rank->processes, rank->process_count, NONE), root);
		return;
	}
	for (size_t i = 0; i < rank->process_count; i++)
		threads = MAX(threads, rank->processes[i]->threads.count);
	for (uint32_t thread = 0; thread < threads; thread++)
		add_part(addition, run_part(run, rank->processes, rank->process_count, thread),
			 numbered_node(addition->stacks, root, "thread", thread));
}

/* Functions, as in the tree view; but a run of tasks or regions alone is drawn by those. */
static unsigned kinds_to_show(const struct run *run)
{
	vec_each(function, &run->catalog->functions)
		if (function->kind == FRAME_CODE)
			return CODE_KINDS;
	return ~FOLD_MPI;
}

static int add_run(struct stacks *stacks, const struct run *run, enum stack_side side,
		   const struct export_options *options, struct error *err)
{
	struct addition addition = {stacks, side};

	if (calltree_choose_source(run, options->source, &addition.source, err) < 0)
		return -1;
	const char *unit = run->totals[addition.source].unit;

	unit = unit ? unit : "ns";
	if (stacks->unit && (addition.source != stacks->source || strcmp(unit, stacks->unit) != 0))
		return error_set(err, "the runs were not measured alike");
	stacks->source = addition.source;
	stacks->unit = unit;
	addition.kinds = kinds_to_show(run) | (options->fold_mpi ? FOLD_MPI : 0);
	addition.frames_after =
		xcalloc(run->catalog->functions.count + 1, sizeof(*addition.frames_after));
	if (options->split == SPLIT_NONE)
		add_tree(&addition, run, 0);
	else
		vec_each(rank, &run->ranks)
			add_rank(&addition, run, rank, options->split);
	free(addition.frames_after);
	return 0;
}

static int add_side(struct stacks *stacks, const struct run *const *runs, size_t count,
		    enum stack_side side, const struct export_options *options, struct error *err)
{
	int64_t repeats = 0;

	for (size_t i = 0; i < count; i++) {
		if (add_run(stacks, runs[i], side, options, err) < 0)
			return -1;
		repeats += (int64_t)runs[i]->repeats;
	}
	for (size_t i = stacks->nodes.count; i--;) {
		struct stack_node *node = &stacks->nodes.at[i];

		node->self[side] = (node->self[side] + repeats / 2) / MAX(repeats, 1);
		if (side == SIDE_BASELINE && stacks->ideal > 0)
			node->self[side] = llround((double)node->self[side] * stacks->ideal);
		node->total[side] += node->self[side];
		if (i)
			stacks->nodes.at[node->parent].total[side] += node->total[side];
	}
	return 0;
}

static int64_t weight(const struct stack_node *node)
{
	return MAX(node->total[SIDE_SHOWN], node->total[SIDE_BASELINE]);
}

static int by_parent_then_weight(const void *left, const void *right, void *context)
{
	const struct stacks *stacks = context;
	const struct stack_node *a = &stacks->nodes.at[*(const uint32_t *)left];
	const struct stack_node *b = &stacks->nodes.at[*(const uint32_t *)right];

	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	if (weight(a) != weight(b))
		return COMPARE(weight(b), weight(a));
	return strcmp(stacks->frames.at[a->frame].name, stacks->frames.at[b->frame].name);
}

/* Puts the nodes that weigh more than `floor` in preorder, and drops the rest. */
static void arrange(struct stacks *stacks, int64_t floor)
{
	struct stack_node *old = stacks->nodes.at;
	size_t count = stacks->nodes.count, kept = 0;
	uint32_t *order = xcalloc(count, sizeof(*order));
	struct slot {
		uint32_t descendants, position, used;
	} *slots = xcalloc(count, sizeof(*slots));

	for (size_t i = count; --i;) {
		if (weight(&old[i]) <= floor)
			continue;
		order[kept++] = (uint32_t)i;
		slots[old[i].parent].descendants += slots[i].descendants + 1;
	}
	qsort_r(order, kept, sizeof(*order), by_parent_then_weight, stacks);

	stacks->nodes.count = stacks->nodes.capacity = kept + 1;
	stacks->nodes.at = xcalloc(kept + 1, sizeof(*old));
	stacks->nodes.at[0] = old[0];
	for (size_t i = 0; i < kept; i++) {
		struct slot *slot = &slots[order[i]], *parent = &slots[old[order[i]].parent];

		slot->position = parent->position + 1 + parent->used;
		parent->used += slot->descendants + 1;
		stacks->nodes.at[slot->position] = old[order[i]];
		stacks->nodes.at[slot->position].parent = parent->position;
	}
	free(slots);
	free(order);
	free(old);
}

int stacks_build(struct stacks *stacks, const struct run *run, const struct export_options *options,
		 struct error *err)
{
	*stacks = (struct stacks){0};
	group_node(stacks, NONE, "all");
	if (add_side(stacks, &run, 1, SIDE_SHOWN, options, err) < 0)
		return -1;
	arrange(stacks, 0);
	return 0;
}

int stacks_compare(struct stacks *stacks, const struct pair *pair,
		   const struct export_options *options, struct error *err)
{
	const struct side *sides[] = {
		[SIDE_SHOWN] = pair->sides[1], [SIDE_BASELINE] = pair->sides[0]};

	*stacks =
		(struct stacks){.compares = true, .ideal = pair->ideal, .rebuilt = &pair->rebuilt};
	group_node(stacks, NONE, "all");
	for (enum stack_side side = 0; side < SIDES; side++) {
		const struct run *const *runs = (const struct run *const *)sides[side]->runs.at;

		if (add_side(stacks, runs, sides[side]->runs.count, side, options, err) < 0)
			return -1;
		if (!stacks->nodes.at[0].total[side])
			return error_set(err, "%s has no call stacks", runs[0]->name);
	}
	arrange(stacks, 0);
	return 0;
}

int stacks_require(struct stacks *stacks, const struct run *run,
		   const struct export_options *options, struct error *err)
{
	if (stacks_build(stacks, run, options, err) < 0)
		return -1;
	if (stacks_are_empty(stacks))
		return error_set(err,
				 "%s has no call stacks to export: it was made by `stat`, "
				 "ended before its first sample, or has none in what was selected",
				 run->name);
	return 0;
}

void stacks_release(struct stacks *stacks)
{
	vec_release(&stacks->nodes);
	vec_release(&stacks->frames);
	strtab_release(&stacks->frame_ids);
	idmap_release(&stacks->node_ids);
}

static int heaviest_first(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)right, *(const int64_t *)left);
}

void stacks_prune(struct stacks *stacks, size_t most)
{
	size_t count = stacks->nodes.count;

	if (count <= most)
		return;
	int64_t *weights = xcalloc(count, sizeof(*weights));

	for (size_t i = 0; i < count; i++)
		weights[i] = weight(&stacks->nodes.at[i]);
	qsort(weights, count, sizeof(*weights), heaviest_first);
	/* Nodes that tie for the last place go together, unless nothing would be left. */
	arrange(stacks, MIN(weights[most], weights[1] - 1));
	stacks->nodes.count = MIN(stacks->nodes.count, most);
	stacks->pruned = count - stacks->nodes.count;
	free(weights);
}

void stacks_caption(const struct stacks *stacks, const struct run *run, struct strbuf *out)
{
	if (strcmp(stacks->unit, "ns") != 0)
		strbuf_format(out, "Widths are %s", stacks->unit);
	else
		strbuf_format(out, "Widths are %s time",
			      stacks->source == SOURCE_CALLS ? "measured" : "sampled");
	strbuf_add(out, run->rank_count > 1 ? ", summed over ranks and threads" : "");
	strbuf_add(out, run->repeats > 1 ? ", as the mean of the repeats." : ".");
	if (stacks->ideal > 0)
		strbuf_add(out, " B is the largest run, and A the smallest as if it had scaled "
				"ideally to that size.");
	if (stacks->pruned)
		strbuf_format(out, " The %zu smallest call paths are left out.", stacks->pruned);
}
