#include "analysis/calltree.h"

/* Whether it is the program's own, and not of a library that was instrumented alone. */
static bool is_main_program(const struct function *function)
{
	return function->kind == FRAME_CODE && !has_suffix(function->module, ".so") &&
	       !strstr(function->module, ".so.");
}

int calltree_choose_source(const struct run *run, const char *wanted, enum source *source,
			   struct error *err)
{
	/* The parts of a run stand in one table, so all must take the same. */
	while (run->whole)
		run = run->whole;
	const struct totals *calls = &run->totals[SOURCE_CALLS];
	bool sampled = run->totals[SOURCE_SAMPLES].metric || run->totals[SOURCE_BLOCKED].metric;

	if (wanted) {
		*source = !strcmp(wanted, "calls") ? SOURCE_CALLS : SOURCE_SAMPLES;
		if (*source == SOURCE_CALLS ? !calls->metric : !sampled)
			return error_set(err, "%s has no %s", run->name,
					 *source == SOURCE_CALLS
						 ? "measured calls; build with 'hpcprof cc'"
						 : "samples");
		return 0;
	}
	*source = sampled || !calls->metric ? SOURCE_SAMPLES : SOURCE_CALLS;
	for (uint32_t node = 0; node < calls->nodes.count && *source != SOURCE_CALLS; node++)
		if ((calls->nodes.at[node].count || calls->nodes.at[node].self) &&
		    is_main_program(node_function(run->catalog, node)))
			*source = SOURCE_CALLS;
	return 0;
}

static struct node_cost cost_of(const struct run *run, enum source source, uint32_t node)
{
	const struct totals *own = &run->totals[source], *blocked = &run->totals[SOURCE_BLOCKED];
	struct node_cost cost =
		node < own->nodes.count ? own->nodes.at[node] : (struct node_cost){0};

	if (source == SOURCE_SAMPLES && node < blocked->nodes.count) {
		cost.count += blocked->nodes.at[node].count;
		cost.self += blocked->nodes.at[node].self;
	}
	return cost;
}

/* Marks the catalog's nodes that have a cost at or below them. The caller frees it. */
static bool *nodes_in_use(const struct run *run, enum source source)
{
	const struct catalog *catalog = run->catalog;
	bool *used = xcalloc(catalog->nodes.count, sizeof(*used));

	for (uint32_t node = (uint32_t)catalog->nodes.count; node--;) {
		struct node_cost cost = cost_of(run, source, node);

		used[node] |= cost.count || cost.self;
		if (used[node] && catalog->nodes.at[node].parent != NONE)
			used[catalog->nodes.at[node].parent] = true;
	}
	return used;
}

struct ranking {
	const struct calltree *tree;
	const struct catalog *catalog; /* NULL for a tree of lines */
};

static int larger_first(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	const struct tree_node *a = &ranking->tree->nodes.at[*(const uint32_t *)left];
	const struct tree_node *b = &ranking->tree->nodes.at[*(const uint32_t *)right];

	if (a->total != b->total || !ranking->catalog)
		return COMPARE(b->total, a->total);
	/* By name, so that the order does not depend on that of the inputs. */
	const struct function *first = &ranking->catalog->functions.at[a->function];
	const struct function *second = &ranking->catalog->functions.at[b->function];
	int order = strcmp(first->name, second->name);

	return order ? order : strcmp(first->module, second->module);
}

static void adopt(struct calltree *tree, uint32_t id)
{
	struct tree_node *node = &tree->nodes.at[id], *parent = &tree->nodes.at[node->parent];

	node->next_sibling = parent->first_child;
	parent->first_child = id;
}

void calltree_link_siblings(struct calltree *tree, const struct catalog *catalog)
{
	uint32_t *family = xrealloc(NULL, tree->nodes.count, sizeof(*family));

	for (uint32_t id = (uint32_t)tree->nodes.count; --id;)
		adopt(tree, id);
	vec_each(parent, &tree->nodes) {
		size_t count = 0;

		for (uint32_t id = parent->first_child; id != NONE;
		     id = tree->nodes.at[id].next_sibling)
			family[count++] = id;
		if (count < 2)
			continue;
		qsort_r(family, count, sizeof(*family), larger_first,
			&(struct ranking){tree, catalog});
		for (parent->first_child = NONE; count;)
			adopt(tree, family[--count]);
	}
	free(family);
}

void calltree_init(struct calltree *tree, const struct run *run, enum source source)
{
	*tree = (struct calltree){.source = source,
				  .unit = run->totals[source].unit ? run->totals[source].unit
								   : "ns",
				  .functions = run->catalog->functions.count};
	*vec_add(&tree->nodes) = (struct tree_node){NONE, NONE, NONE, NONE};
}

uint32_t calltree_child(struct calltree *tree, uint32_t parent, uint32_t function)
{
	uint32_t id = idmap_child(&tree->ids, &tree->nodes, parent, function, function);

	if (id == tree->nodes.count) {
		uint32_t depth = parent ? tree->nodes.at[parent].depth + 1 : 0;

		*vec_add(&tree->nodes) = (struct tree_node){function, parent, NONE, NONE, depth};
	}
	return id;
}

static void build(struct calltree *tree, const struct run *run, enum source source, unsigned kinds,
		  bool by_line)
{
	const struct catalog *catalog = run->catalog;
	uint32_t *image = xcalloc(catalog->nodes.count, sizeof(*image));
	bool *used = nodes_in_use(run, source);

	calltree_init(tree, run, source);
	tree->by_line = by_line;
	if (by_line)
		tree->functions = catalog->places.count;
	for (uint32_t id = 0; id < catalog->nodes.count; id++) {
		if (!used[id])
			continue;
		const struct node *node = &catalog->nodes.at[id];
		struct node_cost cost = cost_of(run, source, id);
		bool is_kept = kinds & KIND_BIT(node_function(catalog, id)->kind);

		if (kinds & FOLD_MPI && node->parent != NONE &&
		    catalog->nodes.at[node->parent].in_mpi)
			is_kept = false;
		image[id] = node->parent == NONE ? 0 : image[node->parent];
		if (is_kept)
			image[id] = calltree_child(tree, image[id],
						   by_line ? node->place
							   : node_place(catalog, id)->function);
		if (!image[id])
			continue;
		tree->nodes.at[image[id]].self += cost.self;
		if (is_kept || source != SOURCE_CALLS)
			tree->nodes.at[image[id]].count += cost.count;
	}
	for (size_t id = tree->nodes.count; --id;) {
		struct tree_node *node = &tree->nodes.at[id];

		node->total += node->self;
		tree->nodes.at[node->parent].total += node->total;
	}
	calltree_link_siblings(tree, by_line ? NULL : catalog);
	free(image);
	free(used);
}

void calltree_build(struct calltree *tree, const struct run *run, enum source source,
		    unsigned kinds)
{
	build(tree, run, source, kinds, false);
}

void calltree_build_lines(struct calltree *tree, const struct run *run, enum source source)
{
	build(tree, run, source, CODE_KINDS, true);
}

void calltree_release(struct calltree *tree)
{
	vec_release(&tree->nodes);
	idmap_release(&tree->ids);
}

uint32_t calltree_next(const struct calltree *tree, uint32_t node)
{
	if (tree->nodes.at[node].first_child != NONE)
		return tree->nodes.at[node].first_child;
	while (node && tree->nodes.at[node].next_sibling == NONE)
		node = tree->nodes.at[node].parent;
	return tree->nodes.at[node].next_sibling;
}

uint32_t *calltree_recursions(const struct calltree *tree)
{
	uint32_t *outer = xcalloc(tree->nodes.count, sizeof(*outer));
	uint32_t *innermost = xcalloc(tree->functions, sizeof(*innermost));

	memset(innermost, 0xff, tree->functions * sizeof(*innermost));
	outer[0] = NONE;
	for (uint32_t open = 0, id = 0; (id = calltree_next(tree, id)) != NONE; open = id) {
		const struct tree_node *node = &tree->nodes.at[id];

		for (; open != node->parent; open = tree->nodes.at[open].parent)
			innermost[tree->nodes.at[open].function] = outer[open];
		outer[id] = innermost[node->function];
		innermost[node->function] = id;
	}
	free(innermost);
	return outer;
}

struct function_cost *calltree_by_function(const struct calltree *tree, const struct run *run)
{
	struct function_cost *costs = xcalloc(tree->functions, sizeof(*costs));
	const struct totals *totals = &run->totals[tree->source];
	uint32_t *outer = calltree_recursions(tree);

	for (size_t id = 1; id < tree->nodes.count; id++) {
		const struct tree_node *node = &tree->nodes.at[id];
		struct function_cost *cost = &costs[node->function];

		cost->count += node->count;
		cost->self += node->self;
		if (outer[id] == NONE)
			cost->total += node->total;
	}
	for (size_t id = 0; !tree->by_line && id < totals->functions.count; id++)
		if (totals->functions.at[id].stated_total)
			costs[id].total = totals->functions.at[id].stated_total;
	free(outer);
	return costs;
}
