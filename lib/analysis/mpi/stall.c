#include "analysis/mpi/stall.h"

/* One thing that a rank may be waiting for. */
struct need {
	int64_t peer, tag;
	const struct mpi_comm *comm;
	bool is_send;
};

struct needs {
	struct need *at;
	size_t count, capacity;
};

/* A thread in MPI tells more than one outside, and the longer there the more. */
static const struct mpi_position *choose_position(const struct process *process)
{
	const struct mpi_position *best = NULL;

	vec_each(position, &process->mpi_positions) {
		bool is_outside = position->activity == MPI_ACTIVITY_OUTSIDE;

		if (!best || (best->activity == MPI_ACTIVITY_OUTSIDE
				      ? !is_outside || position->for_ns < best->for_ns
				      : !is_outside && position->for_ns > best->for_ns))
			best = position;
	}
	return best;
}

static enum blocking blocking_of(const struct run *run, const struct mpi_position *position)
{
	if (!position || position->activity == MPI_ACTIVITY_OUTSIDE)
		return NOT_BLOCKED;

	enum mpi_class class = mpi_class_of(mpi_name_at(run, position->call));

	if (class == MPI_CLASS_FINALIZE)
		return BLOCKED_IN_FINALIZE;
	return mpi_class_is_collective(class) || class == MPI_CLASS_INIT ? BLOCKED_IN_COLLECTIVE
									 : BLOCKED_ON_PEER;
}

/* Ranks leave MPI_Init together, so time since then compares across hosts whose clocks differ. */
static double job_time_ns(const struct process *process)
{
	const struct mpi_rank *phases = mpi_phases(process);

	return (double)process->head.wall_ns - (phases ? (double)MAX(phases->init_end_ns, 0) : 0);
}

/* A living collector writes every 2 s or tenth of the run, and at least once a minute. */
static bool is_silent(const struct process *process, double lag_ns)
{
	const struct process_head *head = &process->head;
	const struct mpi_rank *phases = mpi_phases(process);
	int64_t interval_ns = MIN(MAX(head->wall_ns / 10, 2 * NS_PER_SECOND), 60 * NS_PER_SECOND);

	return head->state == STATE_RUNNING && phases && phases->init_end_ns >= 0 &&
	       lag_ns > 2 * (double)interval_ns;
}

static enum halt halt_of(const struct stalled_rank *rank, double lag_ns)
{
	if (figure_or_zero(rank->process, "stopped") && rank->idle_ns >= STALL_WAITING_NS)
		return HALT_STOPPED;
	return !rank->has_left && is_silent(rank->process, lag_ns) ? HALT_SILENT : NOT_HALTED;
}

static struct stalled_rank locate(const struct run *run, const struct process *process,
				  double last_news_ns)
{
	const struct mpi_rank *phases = mpi_phases(process);
	enum process_state state = process->head.state;
	bool is_through = state == STATE_FINISHED || (phases && phases->finalize_end_ns >= 0);
	double lag_ns = last_news_ns - job_time_ns(process);
	struct stalled_rank rank = {
		process,
		is_through ? NULL : choose_position(process),
		.idle_ns = phases ? phases->idle_ns : process->head.wall_ns,
		.has_left = is_through || crash_signal(process) ||
			    (state != STATE_RUNNING && lag_ns > STALL_WAITING_NS),
		.peer = MPI_PEER_NONE,
		.tag = MPI_TAG_NONE,
		.verdict = VERDICT_PROGRESSING,
	};

	rank.blocking = blocking_of(run, rank.position);
	rank.halt = halt_of(&rank, lag_ns);
	if (rank.has_left)
		rank.verdict = VERDICT_FINISHED;
	else if (!rank.halt && rank.blocking != NOT_BLOCKED && rank.idle_ns >= STALL_WAITING_NS)
		rank.verdict = VERDICT_WAITING;
	return rank;
}

static uint32_t node_of_rank(struct stall *stall, int64_t rank)
{
	uint32_t member = world_member(stall->world, rank);

	if (member != NONE)
		return member;
	if (rank >= 0)
		rank_set_add(&stall->absent_ranks, rank);
	return stall->absent_node;
}

static uint32_t comm_id(const struct stall *stall, const struct mpi_comm *comm)
{
	return idmap_get(&stall->world->comm_ids, comm->id);
}

/* A member that has no record of the communicator has entered none of its collectives. */
static void find_laggards(struct stall *stall, const struct mpi_comm *comm,
			  struct comm_nodes *nodes)
{
	const struct world_comm *shared = &stall->world->comms.at[comm_id(stall, comm)];
	struct idmap seated = {0};
	mpi_members members = {0};

	nodes->laggards = wait_graph_node(&stall->graph);
	nodes->fewest_collectives = UINT64_MAX;
	vec_each(seat, &shared->seats) {
		idmap_intern(&seated, seat->member, 0);
		nodes->fewest_collectives = MIN(nodes->fewest_collectives, seat->comm->collectives);
	}
	mpi_parse_members(comm->members, &members);
	mpi_parse_members(comm->remote_members, &members);
	vec_each(rank, &members) {
		uint32_t node = node_of_rank(stall, *rank);

		if (node == stall->absent_node) {
			nodes->lacks_members = true;
		} else if (idmap_get(&seated, node) == NONE) {
			nodes->fewest_collectives = 0;
			wait_graph_edge(&stall->graph, nodes->laggards, node);
		}
	}
	vec_each(seat, &shared->seats)
		if (seat->comm->collectives == nodes->fewest_collectives)
			wait_graph_edge(&stall->graph, nodes->laggards, seat->member);
	idmap_release(&seated);
	vec_release(&members);
}

static void await_collective(struct stall *stall, uint32_t member, const struct mpi_comm *comm)
{
	struct comm_nodes *nodes = &stall->comms.at[comm_id(stall, comm)];

	if (nodes->laggards == NONE)
		find_laggards(stall, comm, nodes);
	nodes->is_blocking = true;
	if (comm->collectives > nodes->fewest_collectives)
		wait_graph_edge(&stall->graph, member, nodes->laggards);
	else if (nodes->lacks_members)
		wait_graph_edge(&stall->graph, member, stall->absent_node);
}

/* Ranks that have left are awaited only if no other could send. */
static uint32_t new_anyone_node(struct stall *stall, const char *senders)
{
	uint32_t anyone = wait_graph_node(&stall->graph);
	mpi_members members = {0};
	size_t present = 0;

	mpi_parse_members(senders, &members);
	for (int take_all = 0; take_all < 2 && present <= 1; take_all++)
		vec_each(rank, &members) {
			uint32_t node = node_of_rank(stall, *rank);

			if (take_all || node == stall->absent_node ||
			    !stall->ranks.at[node].has_left) {
				wait_graph_edge(&stall->graph, anyone, node);
				present++;
			}
		}
	vec_release(&members);
	return anyone;
}

static void await_anyone(struct stall *stall, uint32_t member, const struct mpi_comm *comm)
{
	struct comm_nodes *nodes = &stall->comms.at[comm_id(stall, comm)];

	/* The two sides of an intercommunicator share a node, which then leads to both. */
	if (nodes->anyone == NONE)
		nodes->anyone =
			new_anyone_node(stall, arena_format(stall->arena, "%s%s%s", comm->members,
							    *comm->remote_members ? "," : "",
							    comm->remote_members));
	wait_graph_edge(&stall->graph, member, nodes->anyone);
}

static void await_init(struct stall *stall, uint32_t member)
{
	const struct world *world = stall->world;

	if (stall->before_init_node == NONE) {
		int64_t size = MIN(world->members.at[member]->head.ranks, MPI_MOST_MEMBERS);

		stall->before_init_node = wait_graph_node(&stall->graph);
		for (int64_t rank = 0; rank < size; rank++) {
			uint32_t node = node_of_rank(stall, rank);

			if (node == stall->absent_node || !mpi_phases(world->members.at[node]))
				wait_graph_edge(&stall->graph, stall->before_init_node, node);
		}
	}
	wait_graph_edge(&stall->graph, member, stall->before_init_node);
}

static void list_needs(const struct stalled_rank *rank, struct needs *needs)
{
	const struct mpi_position *at = rank->position;
	const struct mpi_comm *comm = mpi_comm_at(rank->process, at->comm);

	needs->count = 0;
	if (rank->blocking != BLOCKED_ON_PEER) {
		*vec_add(needs) = (struct need){MPI_PEER_NONE, MPI_TAG_NONE, comm};
		return;
	}
	vec_each(request, &rank->process->mpi_requests) {
		const struct mpi_comm *its_comm = mpi_comm_at(rank->process, request->comm);

		if (request->thread != at->thread)
			continue;
		if (request->from != MPI_PEER_NONE || request->to == MPI_PEER_NONE)
			*vec_add(needs) = (struct need){request->from, request->tag, its_comm};
		if (request->to != MPI_PEER_NONE)
			*vec_add(needs) = (struct need){request->to, request->tag, its_comm, true};
	}
	if (needs->count)
		return;
	if (at->from != MPI_PEER_NONE)
		*vec_add(needs) = (struct need){at->from, at->receive_tag, comm};
	if (at->to != MPI_PEER_NONE)
		*vec_add(needs) = (struct need){at->to, at->send_tag, comm, true};
}

/*
 * MPI does not tell which of a wait's requests are done, so the counts of messages must: a receive
 * whose message has not been sent is surely open, and a send that has not been received may be.
 * The lower the doubt, the surer.
 */
static int doubt_of(const struct stall *stall, int64_t rank, const struct need *need,
		    const struct needs *needs)
{
	uint64_t alike = 0;

	if (need->peer < 0)
		return need->peer == MPI_PEER_NONE;
	if (need->is_send) {
		struct flow flow = world_flow(stall->world, rank, need->peer);

		return flow.sent > flow.received ? 1 : 2;
	}

	struct flow flow = world_flow(stall->world, need->peer, rank);

	vec_each(other, needs)
		alike += !other->is_send && other->peer == need->peer;
	return flow.sent < flow.received + alike ? 0 : 2;
}

static void await(struct stall *stall, uint32_t member, const struct need *need)
{
	const struct mpi_rank *phases = mpi_phases(stall->ranks.at[member].process);

	if (phases && phases->init_end_ns < 0)
		await_init(stall, member);
	else if (need->peer >= 0 || need->peer == MPI_PEER_OUTSIDE)
		wait_graph_edge(&stall->graph, member, node_of_rank(stall, need->peer));
	else if (need->comm && need->peer == MPI_PEER_ANY)
		await_anyone(stall, member, need->comm);
	else if (need->comm)
		await_collective(stall, member, need->comm);
}

static void add_waits(struct stall *stall, uint32_t member, struct needs *needs)
{
	enum { MOST_NEEDS = 256 };
	struct stalled_rank *rank = &stall->ranks.at[member];
	int doubts[MOST_NEEDS], least = INT32_MAX;

	list_needs(rank, needs);
	needs->count = MIN(needs->count, MOST_NEEDS);
	rank->comm = mpi_comm_at(rank->process, rank->position->comm);
	for (size_t i = 0; i < needs->count; i++) {
		const struct need *need = &needs->at[i];

		doubts[i] = doubt_of(stall, process_rank(rank->process), need, needs);
		if (doubts[i] >= least)
			continue;
		least = doubts[i];
		rank->peer = need->peer;
		rank->tag = need->tag;
		rank->comm = need->comm;
		rank->is_sending = need->is_send;
	}
	for (size_t i = 0; rank->verdict == VERDICT_WAITING && i < needs->count; i++)
		if (doubts[i] == least)
			await(stall, member, &needs->at[i]);
}

void stall_init(struct stall *stall, struct world *world, struct arena *arena)
{
	struct needs needs = {0};
	double last_news_ns = 0;

	*stall = (struct stall){world, arena, .before_init_node = NONE};
	vec_each(member, &world->members) {
		const struct mpi_rank *phases = mpi_phases(*member);

		last_news_ns = MAX(last_news_ns, job_time_ns(*member));
		stall->longest_idle_ns =
			MAX(stall->longest_idle_ns, phases ? phases->longest_idle_ns : 0);
	}
	vec_each(member, &world->members) {
		struct stalled_rank *rank = vec_add(&stall->ranks);

		*rank = locate(world->run, *member, last_news_ns);
		stall->waiting_ranks += rank->verdict == VERDICT_WAITING;
		stall->halted_ranks += rank->halt != NOT_HALTED;
		wait_graph_node(&stall->graph);
	}
	stall->absent_node = wait_graph_node(&stall->graph);
	while (stall->comms.count < world->comms.count)
		*vec_add(&stall->comms) = (struct comm_nodes){NONE, NONE};
	for (uint32_t member = 0; member < stall->ranks.count; member++)
		if (stall->ranks.at[member].blocking != NOT_BLOCKED)
			add_waits(stall, member, &needs);
	vec_release(&needs);
}

void stall_release(struct stall *stall)
{
	vec_release(&stall->ranks);
	vec_release(&stall->comms);
	vec_release(&stall->sentences);
	wait_graph_release(&stall->graph);
	rank_set_release(&stall->absent_ranks);
}
