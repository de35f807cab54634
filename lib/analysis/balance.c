#include "analysis/balance.h"

void balance_finish(struct balance *balance)
{
	const struct world_balance *world = &balance->world;
	double excess_ns = world->most.useful_ns - world->useful_ns / MAX(world->ranks, 1);

	balance->useful_ns += world->useful_ns;
	balance->most.useful_ns += world->ranks * world->most.useful_ns;
	balance->most.wall_ns += world->ranks * world->most.wall_ns;
	if (world->ranks > 1 && (!balance->has_peers || excess_ns > balance->excess_ns)) {
		balance->has_peers = true;
		balance->excess_ns = excess_ns;
		balance->slowest_rank = world->slowest_rank;
	}
	balance->world = (struct world_balance){0};
}

void balance_add(struct balance *balance, const struct process *lead, struct working_time time)
{
	struct world_balance *world = &balance->world;

	if (world->latest && !process_same_world(world->latest, lead))
		balance_finish(balance);
	if (!world->latest || !process_same_rank(world->latest, lead)) {
		world->rank = (struct working_time){0};
		world->ranks++;
	}
	world->latest = lead;
	world->useful_ns += time.useful_ns;
	world->rank.useful_ns += time.useful_ns;
	world->rank.wall_ns += time.wall_ns;
	world->most.wall_ns = MAX(world->most.wall_ns, world->rank.wall_ns);
	if (world->rank.useful_ns > world->most.useful_ns) {
		world->most.useful_ns = world->rank.useful_ns;
		world->slowest_rank = process_rank(lead);
	}
}
