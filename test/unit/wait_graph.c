/* Compares the knots and cycles of random graphs with what plain reachability says. */
#include "analysis/mpi/wait_graph.h"

#include <assert.h>

enum { GRAPHS = 5000, NODES = 12 };

struct trial {
	struct wait_graph graph;
	bool edge[NODES][NODES], reaches[NODES][NODES];
	int visits[NODES];
};

static void check_knot(void *context, const struct node_list *knot)
{
	struct trial *trial = context;
	uint32_t start = knot->at[knot->count - 1];
	struct node_list cycle = {0};

	vec_each(node, knot) {
		trial->visits[*node]++;
		assert(*node == start ||
		       (trial->reaches[*node][start] && trial->reaches[start][*node]));
	}
	if (!trial->reaches[start][start])
		return;
	wait_graph_cycle(&trial->graph, start, &cycle);
	assert(cycle.at[0] == start);
	for (size_t i = 0; i < cycle.count; i++)
		assert(trial->edge[cycle.at[i]][cycle.at[(i + 1) % cycle.count]]);
	vec_release(&cycle);
}

static void make_graph(struct trial *trial, unsigned *seed)
{
	for (int node = 0; node < NODES; node++)
		wait_graph_node(&trial->graph);
	for (int edges = rand_r(seed) % (3 * NODES); edges--;) {
		int from = rand_r(seed) % NODES, to = rand_r(seed) % NODES;

		wait_graph_edge(&trial->graph, from, to);
		trial->edge[from][to] = trial->reaches[from][to] = true;
	}
	for (int via = 0; via < NODES; via++)
		for (int from = 0; from < NODES; from++)
			for (int to = 0; to < NODES; to++)
				trial->reaches[from][to] |=
					trial->reaches[from][via] && trial->reaches[via][to];
}

int main(void)
{
	unsigned seed = 1;

	for (int i = 0; i < GRAPHS; i++) {
		struct trial trial = {0};

		make_graph(&trial, &seed);
		wait_graph_each_knot(&trial.graph, check_knot, &trial);
		for (int node = 0; node < NODES; node++) {
			bool is_in_knot = true;

			for (int other = 0; other < NODES; other++)
				is_in_knot &=
					!trial.reaches[node][other] || trial.reaches[other][node];
			assert(trial.visits[node] == is_in_knot);
		}
		wait_graph_release(&trial.graph);
	}
	return 0;
}
