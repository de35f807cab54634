#include "analysis/mpi/world.h"

#include <signal.h>

static uint64_t flow_key(int64_t from, int64_t to)
{
	return id_pair((uint32_t)from, (uint32_t)to);
}

static struct flow *add_flow(struct world *world, int64_t from, int64_t to)
{
	uint32_t id = idmap_intern(&world->flow_ids, flow_key(from, to), world->flows.count);

	if (id == world->flows.count)
		*vec_add(&world->flows) = (struct flow){from, to, .last_send = NONE};
	return &world->flows.at[id];
}

static void add_flows(struct world *world, const struct process *process)
{
	vec_each(peer, &process->mpi_peers) {
		if (peer->peer < 0)
			continue;
		if (peer->sent_messages || peer->paused_sent) {
			struct flow *flow = add_flow(world, process_rank(process), peer->peer);

			flow->sent += peer->sent_messages + peer->paused_sent;
			flow->last_send = peer->last_send;
		}
		if (peer->received_messages || peer->paused_received)
			add_flow(world, peer->peer, process_rank(process))->received +=
				peer->received_messages + peer->paused_received;
	}
}

static void add_member(struct world *world, const struct process *process)
{
	uint32_t member = world->members.count;

	*vec_add(&world->members) = process;
	idmap_intern(&world->member_ids, process_rank(process), member);
	vec_each(comm, &process->mpi_comms) {
		uint32_t id = idmap_intern(&world->comm_ids, comm->id, world->comms.count);

		vec_resize(&world->comms, world->comm_ids.count);
		*vec_add(&world->comms.at[id].seats) = (struct seat){member, comm};
	}
	vec_each(collective, &process->mpi_collectives) {
		const struct mpi_comm *comm = mpi_comm_at(process, collective->comm);

		if (comm && comm->collectives)
			*vec_add(&world->comms.at[idmap_get(&world->comm_ids, comm->id)].entries) =
				(struct entry){member, collective,
					       mpi_name_at(world->run, collective->site)};
	}
	add_flows(world, process);
}

void worlds_init(struct worlds *worlds, const struct run *run)
{
	struct strtab names = {0};
	struct idmap ids = {0};

	*worlds = (struct worlds){0};
	/* The first pass finds the worlds; the second takes in their ranks that have no MPI yet. */
	for (int pass = 0; pass < 2; pass++)
		vec_each(rank, &run->ranks) {
			const struct process_head *head = &rank->lead->head;
			uint64_t key =
				id_pair(strtab_intern(&names, head->world, strlen(head->world)),
					(uint32_t)head->repeat);
			uint32_t id = idmap_get(&ids, key);

			if (pass == 0 && id == NONE && mpi_phases(rank->lead)) {
				idmap_intern(&ids, key, worlds->count);
				vec_add(worlds)->run = run;
			} else if (pass == 1 && id != NONE) {
				add_member(&worlds->at[id], rank->lead);
			}
		}
	strtab_release(&names);
	idmap_release(&ids);
}

void worlds_release(struct worlds *worlds)
{
	vec_each(world, worlds) {
		vec_each(comm, &world->comms) {
			vec_release(&comm->seats);
			vec_release(&comm->entries);
		}
		vec_release(&world->members);
		vec_release(&world->comms);
		vec_release(&world->flows);
		idmap_release(&world->member_ids);
		idmap_release(&world->comm_ids);
		idmap_release(&world->flow_ids);
	}
	vec_release(worlds);
}

int crash_signal(const struct process *process)
{
	int64_t number = figure_or_zero(process, "signal");

	return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL
		       ? (int)number
		       : 0;
}

uint32_t world_member(const struct world *world, int64_t rank)
{
	return rank < 0 ? NONE : idmap_get(&world->member_ids, rank);
}

struct flow world_flow(const struct world *world, int64_t from, int64_t to)
{
	uint32_t id = idmap_get(&world->flow_ids, flow_key(from, to));

	return id == NONE ? (struct flow){0} : world->flows.at[id];
}
