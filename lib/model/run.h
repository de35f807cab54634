/*
 * run.h: a job in memory, as views see it.
 *
 * Processes are linked in one at a time. Their costs are added to the run's totals and then
 * dropped, unless keep_costs is set, so memory does not grow with ranks times call paths.
 */
#pragma once

#include "base/ranges.h"
#include "model/catalog.h"
#include "model/process.h"

/* What to take from the inputs. All zeros takes everything. */
struct selection {
	struct ranges ranks, threads, repeats;
	const char *region; /* only records whose path passes through this region */
	const char *metric; /* NULL takes each source's first */
	bool has_window; /* only the time from from_ns to to_ns after the job's start */
	int64_t from_ns, to_ns;
	bool fold_mpi; /* in the spreads, all below an MPI call counts for that call */

	/* What the reader needs beyond the totals and each process's other records. */
	bool keep_costs; /* each process's, for run_part() */
	bool splits_repeats; /* fill run.repeat_parts, if the run has several repeats */
	bool keep_paths; /* each process's node_of_path, and its timeline */
	bool needs_timeline; /* the other ranks' timelines too, in run.job */
	bool timeline_if_any; /* keep_paths and needs_timeline, if the run has a timeline */

	/* What it can spare. */
	bool totals_suffice; /* it reads only totals and outlines, so a merged file's head will do
			      */
	bool needs_setup; /* but with the catalog's binaries and the first rank's threads */
	/* Drops or adds up the records of a process that has just been linked. May be NULL. */
	void (*condense)(const struct catalog *catalog, struct process *process);
};

/* The processes that count as one rank in one repeat. Without a launcher they are all rank 0. */
struct rank {
	int64_t number;
	const struct process *lead; /* the one that used MPI, or else the first */
	struct process **processes;
	size_t process_count;
};

struct node_cost {
	uint64_t count;
	int64_t self;
};

/* How a function's own cost spreads over ranks. A rank without the function counts as 0. */
struct spread {
	int64_t min, max; /* over the ranks that had it */
	int64_t slowest_rank;
	uint64_t ranks; /* how many had it */
	int64_t stated_total; /* from `inclusive` records; 0 if there were none */
};

/* Sums over all ranks and repeats. An array may stop short: missing entries are zero. */
struct totals {
	const char *metric, *unit; /* NULL if there are no costs */
	VEC(struct node_cost) nodes;
	VEC(struct spread) functions; /* that of SOURCE_SAMPLES includes SOURCE_BLOCKED */
};

struct run {
	char *name; /* what the user would type to read it */
	struct catalog *catalog;
	struct selection selection;
	VEC(struct process *) processes; /* in process_compare() order */
	VEC(struct rank) ranks;
	size_t repeats; /* at least 1 */
	size_t rank_count; /* in one repeat */
	int64_t start_unix_ns; /* of the job, whatever was selected */
	struct totals totals[SOURCE_COUNT];
	VEC(char *) warnings; /* about the inputs as a whole */
	VEC(const char *) metrics; /* every metric that the inputs have, chosen or not */
	/* From `merge --summarize`: it has totals, outlines of processes, and these lines. */
	bool is_summary;
	struct strbuf kept_tables;
	bool is_part; /* see run_part() */
	const struct run *whole; /* that it is a part of */
	struct range part_thread;
	VEC(struct run *) repeat_parts; /* with splits_repeats: one for each, in order */
	struct idmap repeat_ids;
	/* With a window or needs_timeline: all processes, and those that only it needs. */
	VEC(struct process *) job, bystanders;
	struct linker *linker;
	struct tally *tally;
	/* What the resolver and the timelines rely on, for run_free() to release. */
	void *source;
	void (*release_source)(void *source);
};

/* The selection's ranges and strings, and the resolver, must outlive the run. */
struct run *run_new(const char *name, const struct selection *selection, struct resolver resolver);
/* Takes the process. Call it in process_compare() order, and then run_finish() once. */
void run_link(struct run *run, struct process *process);
/* Likewise, but only so that its events can be named: it adds to nothing. */
void run_link_bystander(struct run *run, struct process *process);
void run_finish(struct run *run);
void run_free(struct run *run);
PRINTF_LIKE(2) void run_warn(struct run *run, const char *format, ...);

/*
 * A run of some of the processes of one that was loaded with keep_costs, and of one thread of each
 * unless `thread` is NONE. It borrows from the whole: run_free() it first.
 */
struct run *run_part(const struct run *whole, struct process *const *processes, size_t count,
		     uint32_t thread);

/* Without code, a reader opens on a view that needs more than totals. */
static inline bool run_totals_suffice(const struct run *run)
{
	return run->selection.totals_suffice && run->catalog->has_code;
}

/* Whether the selection takes this thread. Records of other threads have been dropped already. */
bool run_has_thread(const struct run *run, uint32_t thread);
/* From the first start to the last end, averaged over repeats. */
int64_t run_wall_ns(const struct run *run);
/* The rank that a process counts toward. */
static inline int64_t process_rank(const struct process *process)
{
	return MAX(process->head.rank, 0);
}

static inline bool process_same_world(const struct process *a, const struct process *b)
{
	return !strcmp(a->head.world, b->head.world);
}

/* Whether they count toward the same rank, be it in different repeats. */
static inline bool process_same_rank(const struct process *a, const struct process *b)
{
	return process_rank(a) == process_rank(b) && process_same_world(a, b);
}

/* From the first start to the last end among the rank's processes. */
int64_t rank_wall_ns(const struct rank *rank);
/* The state of its lead, or of a wrapper that fared worse. */
enum process_state rank_state(const struct rank *rank);
/* The peak memory of its largest process; 0 if unknown. */
int64_t rank_peak_bytes(const struct rank *rank);
/* The sum of a figure over the rank's processes. False if none has it. */
bool rank_figure(const struct rank *rank, const char *name, int64_t *sum);
/* A fact of the first rank; "" if absent. */
const char *run_info(const struct run *run, const char *name);
