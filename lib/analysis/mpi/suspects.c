/* Follows the waits of a stalled world to their ends, and puts what it finds into words. */
#include <inttypes.h>

#include "analysis/code.h"
#include "analysis/mpi/stall.h"

enum { MOST_SENTENCES = 3, MOST_CYCLE_STEPS = 4 };

struct inquiry {
	struct stall *stall;
	struct strtab reasons; /* of suspects that wait for no one */
	VEC(struct rank_set) accused; /* for each reason */
	size_t deadlocks, spared;
};

const char *stall_call(const struct stall *stall, const struct stalled_rank *rank)
{
	return rank->blocking == NOT_BLOCKED ? ""
					     : mpi_name_at(stall->world->run, rank->position->call);
}

static bool is_system_code(const struct function *function)
{
	return function->kind != FRAME_CODE || code_is_system_module(function->module);
}

/* The innermost of the program's own functions, and what it called. */
static const char *stack_phrase(const struct catalog *catalog, uint32_t leaf, struct arena *arena)
{
	uint32_t own = leaf, called = NONE;

	for (; own != NONE && is_system_code(node_function(catalog, own));
	     own = catalog->nodes.at[own].parent)
		if (node_function(catalog, own)->kind == FRAME_CODE)
			called = own;

	const char *place =
		place_phrase(catalog, catalog->nodes.at[own == NONE ? leaf : own].place, arena);

	if (own == NONE || called == NONE)
		return place;
	return arena_format(arena, "%s, calling %s", place, node_function(catalog, called)->name);
}

const char *stall_where(const struct stall *stall, const struct stalled_rank *rank)
{
	const struct mpi_position *at = rank->position;
	const struct run *run = stall->world->run;

	if (!at)
		return mpi_phases(rank->process) ? "" : "code before MPI_Init";
	if (rank->blocking != NOT_BLOCKED)
		return place_phrase(run->catalog, at->call, stall->arena);
	if (at->stack != NONE)
		return stack_phrase(run->catalog, at->stack, stall->arena);
	if (at->call == NONE)
		return "";
	return arena_format(stall->arena, "code after %s in %s", mpi_name_at(run, at->call),
			    place_phrase(run->catalog, at->call, stall->arena));
}

/* A job whose steps take a minute is not stuck after ten seconds. */
static bool is_overdue(const struct stall *stall, const struct stalled_rank *rank)
{
	return rank->idle_ns >= STALL_SUSPECT_NS &&
	       (double)rank->idle_ns > 1.5 * (double)stall->longest_idle_ns;
}

static void accuse(struct stalled_rank *rank, const char *why)
{
	rank->verdict = VERDICT_SUSPECT;
	rank->why = why;
}

static void say_that(struct stall *stall, const char *sentence)
{
	*vec_add(&stall->sentences) = sentence;
}

static void judge_disagreement(struct stall *stall, uint32_t id)
{
	struct world_comm *comm = &stall->world->comms.at[id];
	const struct comm_nodes *nodes = &stall->comms.at[id];
	struct disagreement found;
	bool all_entered = !nodes->lacks_members;

	if (!nodes->is_blocking || !world_disagreement(stall->world, comm, stall->arena, &found))
		return;
	vec_each(seat, &comm->seats)
		all_entered &= seat->comm->collectives == nodes->fewest_collectives;
	/* One that lies further back did not stop the job then, so a missing rank matters more. */
	if (found.is_located || all_entered) {
		const char *why = arena_format(stall->arena,
					       "disagrees with other ranks on a collective on %s",
					       comm->seats.at[0].comm->name);

		vec_each(seat, &comm->seats) {
			struct stalled_rank *rank = &stall->ranks.at[seat->member];

			rank->is_explained |=
				rank->blocking != NOT_BLOCKED || reached_finalize(rank->process);
		}
		vec_each(rank, &found.odd_ranks.ranks)
			accuse(&stall->ranks.at[world_member(stall->world, *rank)], why);
		if (stall->sentences.count < MOST_SENTENCES)
			say_that(stall,
				 arena_format(stall->arena, "Suspect: %s. The ranks disagree: %s.",
					      rank_set_phrase(&found.odd_ranks, stall->arena),
					      found.sentence));
	}
	rank_set_release(&found.odd_ranks);
}

/* A rank that waits for this node, if need be through a communicator's. NULL if there is none. */
static const struct stalled_rank *find_waiter(const struct stall *stall, uint32_t node)
{
	const struct wait_graph *graph = &stall->graph;

	for (uint32_t edge = graph->nodes.at[node].first_edge[BACKWARD]; edge != NONE;
	     edge = graph->edges.at[edge].next[BACKWARD]) {
		uint32_t waiter = graph->edges.at[edge].target[BACKWARD];

		if (waiter >= stall->ranks.count)
			waiter = wait_graph_neighbour(graph, waiter, BACKWARD);
		if (waiter < stall->ranks.count)
			return &stall->ranks.at[waiter];
	}
	return NULL;
}

static const char *what_it_did(const struct stall *stall, const struct stalled_rank *rank)
{
	const char *where = stall_where(stall, rank);

	if (crash_signal(rank->process))
		return arena_format(stall->arena, "crashed (%s)",
				    strsignal(crash_signal(rank->process)));
	if (rank->has_left && reached_finalize(rank->process))
		return "went through MPI_Finalize";
	if (rank->has_left)
		return arena_format(stall->arena, "ended (%s) without MPI_Finalize",
				    process_state_words[rank->process->head.state]);
	if (rank->blocking != NOT_BLOCKED)
		return arena_format(stall->arena, "did not return from %s in %s",
				    stall_call(stall, rank), where);
	return arena_format(stall->arena, "stayed outside MPI%s%s", *where ? " in " : "", where);
}

static const char *what_it_omitted(const struct stall *stall, const struct stalled_rank *waiter)
{
	const char *call = stall_call(stall, waiter), *where = stall_where(stall, waiter);

	if (waiter->blocking != BLOCKED_ON_PEER)
		return arena_format(stall->arena, "never entered %s in %s", call, where);
	if (waiter->peer == MPI_PEER_NONE)
		return arena_format(stall->arena,
				    "never started the collective that %s awaits in %s", call,
				    where);
	return arena_format(stall->arena, "never %s that %s awaits in %s",
			    waiter->is_sending ? "posted the receive" : "sent the message", call,
			    where);
}

/* Ranks that are accused for the same reason share a sentence. */
static void charge(struct inquiry *inquiry, struct stalled_rank *rank, const char *why)
{
	uint32_t reason = strtab_intern(&inquiry->reasons, why, strlen(why));

	vec_resize(&inquiry->accused, inquiry->reasons.strings.count);
	rank_set_add(&inquiry->accused.at[reason], process_rank(rank->process));
	accuse(rank, why);
}

static void judge_halted(struct inquiry *inquiry, struct stalled_rank *rank)
{
	struct stall *stall = inquiry->stall;

	if (rank->halt == HALT_STOPPED)
		charge(inquiry, rank, "got stopped by a signal or a debugger");
	else if (stall->waiting_ranks)
		charge(inquiry, rank,
		       arena_format(stall->arena,
				    "fell silent on %s, which may have died or frozen",
				    rank->process->head.host));
}

static void judge_end_of_waits(struct inquiry *inquiry, uint32_t node)
{
	struct stall *stall = inquiry->stall;
	struct stalled_rank *rank = &stall->ranks.at[node];
	const struct stalled_rank *waiter = find_waiter(stall, node);

	if ((!waiter || rank->is_explained) && !crash_signal(rank->process))
		return;
	/* It is in a collective that a halted rank has entered too, and cannot finish. */
	if (stall->halted_ranks && rank->verdict == VERDICT_WAITING)
		return;
	if (!rank->has_left && !is_overdue(stall, rank)) {
		inquiry->spared++;
		return;
	}

	const char *why = what_it_did(stall, rank);

	if (waiter)
		why = arena_format(stall->arena, "%s, and %s", what_it_omitted(stall, waiter), why);
	charge(inquiry, rank, why);
}

static const char *deadlock_hint(const struct stall *stall, const struct node_list *cycle)
{
	bool all_send = true;

	vec_each(node, cycle) {
		const struct stalled_rank *rank = &stall->ranks.at[*node];
		struct flow flow =
			world_flow(stall->world, rank->peer, process_rank(rank->process));

		all_send &= rank->is_sending;
		if (!rank->is_sending && rank->peer >= 0 && flow.sent > flow.received)
			return arena_format(stall->arena,
					    " Rank %" PRId64 " did send to rank %" PRId64
					    ", so compare their tags and communicators.",
					    flow.from, flow.to);
	}
	return all_send ? " All of them send before they receive; use MPI_Sendrecv or MPI_Isend."
			: "";
}

static const char *cycle_sentence(struct stall *stall, uint32_t start)
{
	struct node_list cycle = {0};
	struct strbuf text = {0};
	size_t count = 0;

	wait_graph_cycle(&stall->graph, start, &cycle);
	vec_each(node, &cycle)
		if (*node < stall->ranks.count)
			cycle.at[count++] = *node;
	cycle.count = count;
	strbuf_add(&text, "Deadlock: ");
	for (size_t i = 0; i < MIN(count, MOST_CYCLE_STEPS); i++) {
		const struct stalled_rank *rank = &stall->ranks.at[cycle.at[i]];

		strbuf_format(&text, "rank %" PRId64 "%s waits in %s for ",
			      process_rank(rank->process), i ? ", which" : "",
			      stall_call(stall, rank));
	}
	if (count > MOST_CYCLE_STEPS)
		strbuf_format(&text, "the next, and so on in a cycle of %zu ranks.", count);
	else if (count == 1 && stall->ranks.at[start].peer == MPI_PEER_ANY)
		strbuf_add(&text, "any rank, and all that could send are waiting too.");
	else
		strbuf_format(&text, "rank %" PRId64 ": a cycle.",
			      process_rank(stall->ranks.at[start].process));
	strbuf_add(&text, deadlock_hint(stall, &cycle));

	const char *sentence = arena_string(stall->arena, strbuf_text(&text));

	strbuf_release(&text);
	vec_release(&cycle);
	return sentence;
}

/* Of a thousand ranks in a barrier and one in a receive, the one is to blame. */
static void judge_deadlock(struct inquiry *inquiry, const struct node_list *knot)
{
	struct stall *stall = inquiry->stall;
	enum blocking likeliest = NOT_BLOCKED;
	uint32_t first = NONE;

	vec_each(node, knot) {
		if (*node >= stall->ranks.count)
			continue;

		const struct stalled_rank *rank = &stall->ranks.at[*node];

		/* A rank that polls, or has other threads in MPI's service, may yet break out. */
		if ((rank->position->activity == MPI_ACTIVITY_POLLING ||
		     rank->process->mpi_positions.count > 1) &&
		    !is_overdue(stall, rank)) {
			inquiry->spared++;
			return;
		}
		if (rank->blocking < likeliest || (rank->blocking == likeliest && *node < first)) {
			likeliest = rank->blocking;
			first = *node;
		}
	}
	if (first == NONE || stall->ranks.at[first].is_explained)
		return;
	vec_each(node, knot) {
		if (*node >= stall->ranks.count || stall->ranks.at[*node].blocking != likeliest)
			continue;

		uint32_t peer = world_member(stall->world, stall->ranks.at[*node].peer);

		accuse(&stall->ranks.at[*node],
		       "is in a deadlock: a cycle of ranks that wait for each other");
		if (peer != NONE && stall->ranks.at[peer].blocking == BLOCKED_IN_FINALIZE)
			accuse(&stall->ranks.at[peer],
			       "entered MPI_Finalize while a peer waits for it");
	}
	if (inquiry->deadlocks++ < MOST_SENTENCES - 1)
		say_that(stall, cycle_sentence(stall, first));
}

static void judge_knot(void *context, const struct node_list *knot)
{
	struct inquiry *inquiry = context;
	const struct stall *stall = inquiry->stall;

	if (wait_graph_neighbour(&stall->graph, knot->at[0], FORWARD) != NONE)
		judge_deadlock(inquiry, knot);
	else if (knot->at[0] < stall->ranks.count && stall->ranks.at[knot->at[0]].halt)
		judge_halted(inquiry, &stall->ranks.at[knot->at[0]]);
	else if (knot->at[0] < stall->ranks.count)
		judge_end_of_waits(inquiry, knot->at[0]);
}

static void sum_up(struct inquiry *inquiry)
{
	struct stall *stall = inquiry->stall;
	size_t reasons = inquiry->accused.count;

	if (inquiry->deadlocks >= MOST_SENTENCES)
		say_that(stall,
			 arena_format(stall->arena, "There are %zu separate deadlocks in all.",
				      inquiry->deadlocks));
	for (size_t i = 0; i < MIN(reasons, MOST_SENTENCES); i++)
		say_that(stall, arena_format(stall->arena, "Suspect: %s %s.",
					     rank_set_phrase(&inquiry->accused.at[i], stall->arena),
					     inquiry->reasons.strings.at[i].text));
	if (reasons > MOST_SENTENCES)
		say_that(stall,
			 "There are more suspects; --columns rank,why gives each one's reason.");
	if (stall->absent_ranks.ranks.count && !stall->world->run->selection.ranks.count &&
	    !stall->world->run->is_part && find_waiter(stall, stall->absent_node))
		say_that(stall, arena_format(stall->arena,
					     "Ranks wait for %s, of which the run has no profile: "
					     "check the host, or gather its files.",
					     rank_set_phrase(&stall->absent_ranks, stall->arena)));
	if (inquiry->spared && !stall->sentences.count &&
	    stall->longest_idle_ns >= STALL_WAITING_NS)
		say_that(stall,
			 arena_format(stall->arena,
				      "No suspects: some ranks wait, but this job has gone on "
				      "after waits of %s before.",
				      time_phrase((double)stall->longest_idle_ns, stall->arena)));
}

void stall_find_suspects(struct stall *stall)
{
	struct inquiry inquiry = {stall};

	for (uint32_t id = 0; id < stall->comms.count; id++)
		judge_disagreement(stall, id);
	wait_graph_each_knot(&stall->graph, judge_knot, &inquiry);
	sum_up(&inquiry);
	vec_each(set, &inquiry.accused)
		rank_set_release(set);
	vec_release(&inquiry.accused);
	strtab_release(&inquiry.reasons);
}
