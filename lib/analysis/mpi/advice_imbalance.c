/*
 * Advice on imbalance. The rank that comes last to a collective spends least time in the call,
 * and what the others spend beyond that is waiting.
 */
#include <inttypes.h>

#include "analysis/advice.h"
#include "analysis/mpi/stall.h"
#include "analysis/mpi/traffic.h"

/* Less than this is within what starting up and the scheduler cause. */
enum { NOTABLE_WAIT_NS = 20000000 };

/* A rank over all repeats. */
struct worker {
	const struct process *lead; /* of one repeat */
	double useful_ns, cpu_ns, runnable_ns;
};

struct attendance {
	uint32_t worker;
	double ns;
};

/* One collective call on one communicator; without one, all point-to-point calls together. */
struct meeting {
	uint32_t node;
	const struct mpi_comm *comm;
	VEC(struct attendance) members;
	double cost_ns, wait_ns; /* wait_ns is the mean of the others */
	const struct process *latest;
	size_t ranks;
	double on_core; /* the share of the time in which it wanted a core that it had one */
	uint64_t calls;
};

struct survey {
	const struct run *run;
	enum mpi_class *classes;
	VEC(struct worker) workers;
	VEC(struct meeting) meetings;
	struct strtab meeting_ids;
};

static bool is_blocking_collective(const struct survey *survey, uint32_t function)
{
	const char *name = survey->run->catalog->functions.at[function].name;

	return survey->classes[function] == MPI_CLASS_COLLECTIVE && !has_prefix(name, "MPI_I") &&
	       !strstr(name, "_init") && !has_prefix(name, "MPI_Neighbor");
}

/* In these, no rank can leave before all have come. */
static bool holds_everyone(const char *name)
{
	return has_prefix(name, "MPI_Barrier") || has_prefix(name, "MPI_All") ||
	       has_prefix(name, "MPI_Reduce_scatter");
}

/* With `place` NONE, the meeting takes in the function's calls from every site. */
static struct meeting *find_meeting(struct survey *survey, const struct process *process,
				    const struct mpi_call *call, uint32_t place)
{
	const struct mpi_comm *comm = mpi_comm_at(process, call->comm);
	uint64_t key[] = {mpi_comm_key(process, comm),
			  id_pair(node_place(survey->run->catalog, call->path)->function, place)};
	uint32_t id = strtab_intern(&survey->meeting_ids, key, sizeof(key));

	if (id == survey->meetings.count)
		*vec_add(&survey->meetings) = (struct meeting){call->path, comm};
	return &survey->meetings.at[id];
}

/* Leaves out a wait that has not ended: that is a hang, which even work would not cure. */
static double ended_ns(const struct run *run, const struct process *process,
		       const struct mpi_call *call)
{
	vec_each(position, &process->mpi_positions)
		if (position->activity != MPI_ACTIVITY_OUTSIDE &&
		    position->for_ns >= STALL_WAITING_NS && position->thread == call->thread &&
		    position->comm == call->comm &&
		    position->call == run->catalog->nodes.at[call->path].place)
			return MAX((double)call->total_ns - (double)position->for_ns, 0);
	return (double)call->total_ns;
}

static void attend(struct meeting *meeting, uint32_t worker, const struct mpi_call *call, double ns)
{
	if (!meeting->members.count ||
	    meeting->members.at[meeting->members.count - 1].worker != worker)
		vec_add(&meeting->members)->worker = worker;
	meeting->calls += call->calls;
	meeting->members.at[meeting->members.count - 1].ns += ns;
}

static void add_worker(struct survey *survey, uint32_t id, const struct process *process)
{
	vec_resize(&survey->workers, id + 1);
	survey->workers.at[id].lead = process;
	survey->workers.at[id].useful_ns +=
		working_time(survey->run, survey->classes, process).useful_ns;
	if (process->threads.count) {
		survey->workers.at[id].cpu_ns += (double)process->threads.at[0].cpu_ns;
		survey->workers.at[id].runnable_ns += (double)process->threads.at[0].runnable_ns;
	}
}

/* Ranks may make one collective from different lines. The second pass pools those sites. */
static void gather(struct survey *survey, bool pools_sites)
{
	const struct run *run = survey->run;
	uint32_t worker = 0;

	vec_each(rank, &run->ranks) {
		worker += rank > run->ranks.at && !process_same_rank(rank[-1].lead, rank->lead);
		if (!pools_sites)
			add_worker(survey, worker, rank->lead);
		mpi_each_call(call, rank->lead) {
			const struct mpi_comm *comm = mpi_comm_at(rank->lead, call->comm);

			if (!comm || comm->size < 2 ||
			    !is_blocking_collective(survey,
						    node_place(run->catalog, call->path)->function))
				continue;

			struct meeting *meeting = find_meeting(
				survey, rank->lead, call, run->catalog->nodes.at[call->path].place);
			double ns = ended_ns(run, rank->lead, call);

			if (!pools_sites)
				attend(meeting, worker, call, ns);
			else if (meeting->members.count < comm->size)
				attend(find_meeting(survey, rank->lead, call, NONE), worker, call,
				       ns);
		}
	}
}

static void blame(const struct run *run, struct meeting *meeting, const struct worker *late,
		  const struct worker *mean, double cost_ns)
{
	/* A rank that was kept off its core is late through no fault of the program. */
	cost_ns -= MAX(late->runnable_ns - mean->runnable_ns, 0);
	meeting->cost_ns = cost_ns / (double)run->repeats;
	meeting->latest = late->lead;
	meeting->on_core = (late->cpu_ns + 1) / (late->cpu_ns + late->runnable_ns + 1);
}

static void weigh(const struct survey *survey, struct meeting *meeting)
{
	bool is_held = holds_everyone(node_function(survey->run->catalog, meeting->node)->name);
	const struct worker *workers = survey->workers.at;
	const struct attendance *latest = meeting->members.at;
	double count = (double)meeting->members.count, mean_ns = 0;
	struct worker mean = {0};

	if (meeting->members.count < meeting->comm->size)
		return;
	/* Around a root, some leave early without being late, so the work outside MPI must tell. */
	vec_each(member, &meeting->members) {
		mean_ns += member->ns / count;
		mean.useful_ns += workers[member->worker].useful_ns / count;
		mean.runnable_ns += workers[member->worker].runnable_ns / count;
		if (is_held ? member->ns < latest->ns
			    : workers[member->worker].useful_ns > workers[latest->worker].useful_ns)
			latest = member;
	}

	const struct worker *late = &workers[latest->worker];
	double cost_ns = mean_ns - latest->ns;

	if (!is_held)
		cost_ns = MIN(cost_ns, late->useful_ns - mean.useful_ns);
	meeting->ranks = meeting->members.count;
	blame(survey->run, meeting, late, &mean, cost_ns);
	meeting->wait_ns =
		(mean_ns * count - latest->ns) / (count - 1) / (double)survey->run->repeats;
}

/* The function in which this rank is furthest above the mean, if that explains much of the cost. */
static const char *extra_work(const struct run *run, const struct meeting *meeting)
{
	const struct totals *totals = &run->totals[SOURCE_SAMPLES];
	const struct catalog *catalog = run->catalog;
	double *sums = xcalloc(catalog->functions.count, sizeof(*sums));
	double best_ns = meeting->cost_ns * meeting->on_core * (double)run->repeats / 4;
	const char *best = NULL;

	for (enum source source = SOURCE_SAMPLES; source <= SOURCE_BLOCKED; source++)
		for (size_t id = 0; id < run->totals[source].nodes.count; id++)
			if (catalog->nodes.at[id].owner != NONE && !catalog->nodes.at[id].in_mpi)
				sums[catalog->nodes.at[id].owner] +=
					(double)run->totals[source].nodes.at[id].self;
	for (size_t id = 0;
	     totals->unit && !strcmp(totals->unit, "ns") && id < totals->functions.count; id++) {
		const struct spread *spread = &totals->functions.at[id];
		double excess_ns =
			MIN((double)spread->max, sums[id]) - sums[id] / (double)run->rank_count;

		if (spread->slowest_rank == process_rank(meeting->latest) && excess_ns > best_ns &&
		    catalog->functions.at[id].kind == FRAME_CODE) {
			best_ns = excess_ns;
			best = catalog->functions.at[id].name;
		}
	}
	free(sums);
	return best;
}

static void report(const struct run *run, const struct meeting *meeting, struct advice *advice)
{
	struct arena *arena = advice_arena(advice);
	bool has_worlds = job_has_worlds(run);
	/* The functions' spreads are over the ranks of all worlds. */
	const char *function = has_worlds ? NULL : extra_work(run, meeting);
	const char *world = has_worlds ? meeting->latest->head.world : "";
	int64_t rank = process_rank(meeting->latest);
	const char *call = node_function(run->catalog, meeting->node)->name;
	const char *wait = time_phrase(meeting->wait_ns, arena);
	const char *fault =
		meeting->comm ? arena_format(arena, "comes late to %s", call) : "has the most work";
	const char *waiting =
		meeting->comm ? "for it" : arena_format(arena, "for messages, mostly in %s", call);

	advice_add(advice,
		   &(struct finding){"imbalance", false, rank, (int64_t)meeting->cost_ns,
				     advice_where(advice, meeting->node)},
		   "Rank %" PRId64 "%s%s %s.%s The %s %s %s. Spread the work more evenly; `--by "
		   "rank` compares the ranks.",
		   rank, *world ? " of " : "", world, fault,
		   function ? arena_format(arena, " Its extra time goes to %s.", function) : "",
		   meeting->ranks > 2 ? "others each wait" : "other rank waits", wait, waiting);
}

/* The ranks of one world, and the same over all repeats. */
struct crew {
	struct {
		const struct rank *at;
		size_t count;
	} ranks;
	struct {
		const struct worker *at;
		size_t count;
	} workers;
};

/* How much longer the mean rank spends in point-to-point calls than the busiest, and where most. */
static double excess_by_site(const struct survey *survey, const struct crew *crew,
			     const struct worker *busiest, uint32_t *worst_node)
{
	const struct run *run = survey->run;
	double *excess_ns = xcalloc(run->catalog->places.count, sizeof(*excess_ns)), sum_ns = 0,
	       worst_ns = 0;

	for (int pass = 0; pass < 2; pass++)
		vec_each(rank, &crew->ranks)
			mpi_each_call(call, rank->lead) {
				uint32_t place = run->catalog->nodes.at[call->path].place;
				enum mpi_class class =
					survey->classes[run->catalog->places.at[place].function];
				double weight = 1.0 / (double)crew->workers.count -
						process_same_rank(rank->lead, busiest->lead);

				if (class != MPI_CLASS_P2P && class != MPI_CLASS_WAIT)
					continue;
				if (pass == 0) {
					double ns = weight * ended_ns(run, rank->lead, call);

					excess_ns[place] += ns;
					sum_ns += ns;
				} else if (excess_ns[place] > worst_ns) {
					worst_ns = excess_ns[place];
					*worst_node = call->path;
				}
			}
	free(excess_ns);
	return sum_ns;
}

/* Where neighbours exchange in each step, the waiting never reaches a collective. */
static void add_exchanges(struct survey *survey, const struct crew *crew)
{
	const struct run *run = survey->run;
	const struct worker *busiest = crew->workers.at;
	double count = (double)crew->workers.count;
	struct meeting meeting = {NONE, .ranks = crew->workers.count};
	struct worker mean = {0};

	vec_each(worker, &crew->workers) {
		mean.useful_ns += worker->useful_ns / count;
		mean.runnable_ns += worker->runnable_ns / count;
		busiest = worker->useful_ns > busiest->useful_ns ? worker : busiest;
	}

	double excess_ns = excess_by_site(survey, crew, busiest, &meeting.node);

	blame(run, &meeting, busiest, &mean, MIN(excess_ns, busiest->useful_ns - mean.useful_ns));
	meeting.wait_ns = excess_ns * count / (count - 1) / (double)run->repeats;
	if (meeting.node != NONE)
		*vec_add(&survey->meetings) = meeting;
}

static void add_exchanges_of_worlds(struct survey *survey)
{
	const struct rank *rank = survey->run->ranks.at, *end = rank + survey->run->ranks.count;
	struct crew crew = {{rank}, {survey->workers.at}};

	vec_each(worker, &survey->workers) {
		crew.workers.count++;
		if (worker + 1 < survey->workers.at + survey->workers.count &&
		    process_same_world(worker->lead, worker[1].lead))
			continue;
		for (; rank < end && process_same_world(rank->lead, worker->lead); rank++)
			crew.ranks.count++;
		if (crew.workers.count > 1)
			add_exchanges(survey, &crew);
		crew = (struct crew){{rank}, {worker + 1}};
	}
}

static int costliest_first(const void *left, const void *right)
{
	const struct meeting *a = left, *b = right;

	return COMPARE(b->cost_ns, a->cost_ns)
		       ?: COMPARE(a->latest ? process_rank(a->latest) : -1,
				  b->latest ? process_rank(b->latest) : -1);
}

/*
 * Many programs mean a short phase to be one rank's. That shows in collectives that are seldom
 * called, and in the sum of all point-to-point calls, so these need more.
 */
static bool is_notable(const struct run *run, const struct meeting *meeting,
		       const struct advice *advice)
{
	enum { FEW_CALLS = 10, WEIGHT_OF_FEW = 3 };
	bool is_rare = !meeting->comm ||
		       meeting->calls < FEW_CALLS * meeting->members.count * run->repeats;

	return meeting->cost_ns >= NOTABLE_WAIT_NS && meeting->cost_ns < 9e18 &&
	       advice_matters(advice, (int64_t)meeting->cost_ns / (is_rare ? WEIGHT_OF_FEW : 1));
}

static void check(const struct run *run, struct advice *advice)
{
	struct survey survey = {run, mpi_classes(run)};
	struct idmap reported = {0};

	gather(&survey, false);
	gather(&survey, true);
	vec_each(meeting, &survey.meetings)
		weigh(&survey, meeting);
	add_exchanges_of_worlds(&survey);
	vec_sort(&survey.meetings, costliest_first);
	vec_each(meeting, &survey.meetings) {
		size_t count = reported.count;

		/* One line may serve a hundred communicators; its worst speaks for them. */
		if (is_notable(run, meeting, advice) &&
		    idmap_intern(&reported, run->catalog->nodes.at[meeting->node].place, count) ==
			    count)
			report(run, meeting, advice);
		vec_release(&meeting->members);
	}
	idmap_release(&reported);
	vec_release(&survey.workers);
	vec_release(&survey.meetings);
	strtab_release(&survey.meeting_ids);
	free(survey.classes);
}

REGISTER(advice_check, mpi_imbalance) = {check};
