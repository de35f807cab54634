/* Advice on wrong use of MPI. Each fault gets one finding, however many ranks have it. */
#include <inttypes.h>

#include "analysis/advice.h"
#include "analysis/mpi/world.h"

enum fault_kind { FAULT_ERROR, FAULT_OPEN_REQUEST, FAULT_UNRECEIVED, FAULT_NO_FINALIZE };

/* One kind of fault at one place. */
struct fault {
	enum fault_kind kind;
	uint32_t place;
	uint64_t count;
	struct rank_set ranks;
	struct rank_set peers; /* the receivers; or the ranks that ended by themselves */
	const char *detail; /* the error's name; or how the first of those ranks ended */
};

struct audit {
	const struct run *run;
	struct advice *advice;
	struct arena *arena;
	VEC(struct fault) faults;
	struct idmap fault_ids, disputed_places;
};

static struct fault *add_fault(struct audit *audit, enum fault_kind kind, uint32_t place,
			       int64_t rank, uint64_t count)
{
	uint32_t id = idmap_intern(&audit->fault_ids, id_pair(kind, place), audit->faults.count);

	if (id == audit->faults.count)
		*vec_add(&audit->faults) = (struct fault){kind, place};
	audit->faults.at[id].count += count;
	rank_set_add(&audit->faults.at[id].ranks, rank);
	return &audit->faults.at[id];
}

/* The standard fixes no numbers, but all MPIs agree on the first six. */
static const char *error_name(const struct process *process, int64_t class, struct arena *arena)
{
	static const char *const common[] = {"BUFFER", "COUNT", "TYPE", "TAG", "COMM", "RANK"};
	static const char *const open_mpi[] = {"REQUEST",  "ROOT",  "GROUP",  "OP",
					       "TOPOLOGY", "DIMS",  "ARG",    "UNKNOWN",
					       "TRUNCATE", "OTHER", "INTERN", "IN_STATUS"};
	static const char *const mpich[] = {"ROOT",  "GROUP",  "OP",        "TOPOLOGY",
					    "DIMS",  "ARG",    "UNKNOWN",   "TRUNCATE",
					    "OTHER", "INTERN", "IN_STATUS", "PENDING"};
	const char *library = mpi_phases(process) ? mpi_phases(process)->library : "";
	uint64_t index = (uint64_t) class - 1, later = index - COUNT_OF(common);

	if (index < COUNT_OF(common))
		return arena_format(arena, "MPI_ERR_%s", common[index]);
	if (has_prefix(library, "Open MPI") && later < COUNT_OF(open_mpi))
		return arena_format(arena, "MPI_ERR_%s", open_mpi[later]);
	if (has_prefix(library, "MPICH") && !strstr(library, "ABI") && later < COUNT_OF(mpich))
		return arena_format(arena, "MPI_ERR_%s", mpich[later]);
	return arena_format(arena, "error class %" PRId64, class);
}

static const char *how_it_ended(const struct process *process, struct arena *arena)
{
	if (crash_signal(process))
		return arena_format(arena, "crashed (%s)", strsignal(crash_signal(process)));
	if (process->head.state == STATE_ABORTED)
		return arena_format(arena, "called MPI_Abort with code %" PRId64,
				    figure_or_zero(process, "abort_code"));
	return arena_format(arena, "exited with status %" PRId64,
			    figure_or_zero(process, "exit_status"));
}

static uint32_t place_of_abort(const struct catalog *catalog, const struct process *process)
{
	mpi_each_call(call, process)
		if (!strcmp(node_function(catalog, call->path)->name, "MPI_Abort"))
			return catalog->nodes.at[call->path].place;
	return NONE;
}

static void audit_process(struct audit *audit, const struct process *process)
{
	enum process_state state = process->head.state;
	int64_t rank = process_rank(process);

	mpi_each_call(call, process) {
		uint32_t place = audit->run->catalog->nodes.at[call->path].place;

		if (call->errors)
			add_fault(audit, FAULT_ERROR, place, rank, call->errors)->detail =
				error_name(process, call->error_class, audit->arena);
		if (call->open_requests && reached_finalize(process) && !process->cut)
			add_fault(audit, FAULT_OPEN_REQUEST, place, rank, call->open_requests);
	}
	if (!mpi_phases(process) || reached_finalize(process) || state == STATE_RUNNING)
		return;

	struct fault *fault = add_fault(audit, FAULT_NO_FINALIZE, NONE, rank, 1);

	if (state == STATE_KILLED && !crash_signal(process))
		return;
	if (!fault->detail) {
		fault->detail = arena_format(audit->arena, "Rank %" PRId64 " %s", rank,
					     how_it_ended(process, audit->arena));
		fault->place = place_of_abort(audit->run->catalog, process);
	}
	rank_set_add(&fault->peers, rank);
}

/* Whether its counts of messages received are final and whole. */
static bool has_settled_receives(const struct run *run, const struct process *process)
{
	mpi_each_call(call, process)
		if (call->open_requests && !call->sent_messages &&
		    mpi_class_of(node_function(run->catalog, call->path)->name) == MPI_CLASS_P2P)
			return false;
	return reached_finalize(process) && !process->cut && !mpi_phases(process)->unsure_messages;
}

static void audit_flows(struct audit *audit, const struct world *world)
{
	bool *settled = xcalloc(world->members.count, sizeof(*settled));

	for (size_t member = 0; member < world->members.count; member++)
		settled[member] = has_settled_receives(audit->run, world->members.at[member]);
	vec_each(flow, &world->flows) {
		uint32_t sender = world_member(world, flow->from),
			 receiver = world_member(world, flow->to);

		if (flow->sent <= flow->received || sender == NONE || receiver == NONE ||
		    !settled[receiver])
			continue;

		const struct mpi_rank *phases = mpi_phases(world->members.at[sender]);

		if (phases && !phases->unsure_messages)
			rank_set_add(&add_fault(audit, FAULT_UNRECEIVED, flow->last_send,
						flow->from, flow->sent - flow->received)
					      ->peers,
				     flow->to);
	}
	free(settled);
}

/* Members that have all reached MPI_Finalize must have made equally many collective calls. */
static bool find_unequal_counts(const struct world *world, const struct world_comm *comm,
				struct arena *arena, struct disagreement *found)
{
	const struct seat *most = comm->seats.at, *fewest = most;

	vec_each(seat, &comm->seats) {
		if (!reached_finalize(world->members.at[seat->member]) ||
		    world->members.at[seat->member]->cut)
			return false;
		most = seat->comm->collectives > most->comm->collectives ? seat : most;
		fewest = seat->comm->collectives < fewest->comm->collectives ? seat : fewest;
	}
	if (most == fewest)
		return false;
	*found = (struct disagreement){.place = NONE};
	vec_each(entry, &comm->entries)
		if (entry->member == most->member &&
		    entry->collective->number == fewest->comm->collectives + 1)
			found->place = entry->collective->site;
	rank_set_add(&found->odd_ranks, process_rank(world->members.at[fewest->member]));
	found->sentence =
		arena_format(arena,
			     "on %s, rank %" PRId64 " made %" PRIu64
			     " collective call%s, but rank %" PRId64 " made %" PRIu64,
			     most->comm->name, process_rank(world->members.at[most->member]),
			     most->comm->collectives, plural(most->comm->collectives),
			     found->odd_ranks.ranks.at[0], fewest->comm->collectives);
	return true;
}

static int64_t only_rank(const struct rank_set *ranks)
{
	return ranks->ranks.count == 1 ? ranks->ranks.at[0] : -1;
}

static void audit_comm(struct audit *audit, const struct world *world, struct world_comm *comm)
{
	size_t count = audit->disputed_places.count;
	struct disagreement found;

	if (!world_disagreement(world, comm, audit->arena, &found) &&
	    !find_unequal_counts(world, comm, audit->arena, &found))
		return;
	if (idmap_intern(&audit->disputed_places, found.place, count) == count)
		advice_add(audit->advice,
			   &(struct finding){
				   "collective-mismatch", true, only_rank(&found.odd_ranks), -1,
				   place_phrase(audit->run->catalog, found.place, audit->arena)},
			   "The ranks disagree: %s. All members must make the same collective "
			   "calls in the same order, with the same root and size.",
			   found.sentence);
	rank_set_release(&found.odd_ranks);
}

static const char *message(struct audit *audit, struct fault *fault)
{
	struct arena *arena = audit->arena;
	const char *name = mpi_name_at(audit->run, fault->place),
		   *ranks = rank_set_phrase(&fault->ranks, arena);
	uint64_t count = (fault->count + audit->run->repeats - 1) / audit->run->repeats;

	switch (fault->kind) {
	case FAULT_ERROR:
		return arena_format(arena,
				    "%s returned an error (%s) %" PRIu64 " time%s on %s. Check its "
				    "arguments, and what it returns.",
				    name, fault->detail, count, plural(count), ranks);
	case FAULT_OPEN_REQUEST:
		return arena_format(arena,
				    "%s left %" PRIu64
				    " request%s never completed on %s. End each with "
				    "MPI_Wait, a test that succeeds, or MPI_Request_free.",
				    name, count, plural(count), ranks);
	case FAULT_UNRECEIVED:
		return arena_format(
			arena,
			"%" PRIu64 " message%s from %s to %s %s never received; this is the "
			"last send between them. Compare the sends' and receives' numbers, tags "
			"and communicators.",
			count, plural(count), ranks, rank_set_phrase(&fault->peers, arena),
			count == 1 ? "was" : "were");
	default:
		if (!fault->peers.ranks.count)
			return arena_format(arena,
					    "MPI_Finalize was never reached by %s, which %s "
					    "killed. `--view hang` shows where.",
					    ranks, fault->ranks.ranks.count == 1 ? "was" : "were");
		return arena_format(arena,
				    "%s. MPI_Finalize was never reached by %s; `--view ranks` "
				    "shows how each ended.",
				    fault->detail, ranks);
	}
}

static void check(const struct run *run, struct advice *advice)
{
	static const char *const kinds[] = {"mpi-error", "open-request", "unreceived-send",
					    "no-finalize"};
	struct audit audit = {run, advice, advice_arena(advice)};
	struct worlds worlds = {0};

	vec_each(process, &run->processes)
		audit_process(&audit, *process);
	/* Parts of ranks do not balance. */
	if (!job_is_partial(run))
		worlds_init(&worlds, run);
	vec_each(world, &worlds) {
		audit_flows(&audit, world);
		vec_each(comm, &world->comms)
			audit_comm(&audit, world, comm);
	}
	vec_each(fault, &audit.faults) {
		bool blames_peers = fault->kind == FAULT_NO_FINALIZE && fault->peers.ranks.count;

		advice_add(advice,
			   &(struct finding){
				   kinds[fault->kind], true,
				   only_rank(blames_peers ? &fault->peers : &fault->ranks), -1,
				   place_phrase(run->catalog, fault->place, audit.arena)},
			   "%s", message(&audit, fault));
		rank_set_release(&fault->ranks);
		rank_set_release(&fault->peers);
	}
	worlds_release(&worlds);
	vec_release(&audit.faults);
	idmap_release(&audit.fault_ids);
	idmap_release(&audit.disputed_places);
}

REGISTER(advice_check, mpi_errors) = {check};
