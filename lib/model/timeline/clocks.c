/*
 * clocks.c: aligns the clocks of a job's hosts from its own communication.
 *
 * Each message bounds the difference between two clocks, as it cannot arrive before it was sent,
 * and ranks leave a barrier at nearly the same moment. The second gives a guess for each host,
 * which is then moved as little as the bounds require. If no constant offsets fit, drift is fitted
 * too.
 */
#include <math.h>

#include "model/timeline/match.h"

enum {
	EXIT_SAMPLES = 256,
	/* Ranks leave a barrier, and MPI_Init, this far apart even by true clocks. */
	EXIT_NOISE_NS = 10 * 1000 * 1000,
	INIT_NOISE_NS = 100 * 1000 * 1000,
};
#define DRIFT_LIMIT 0.001
#define OFFSET_LIMIT_NS (INT64_C(1) << 60)

struct exit_sample {
	int64_t time_ns, behind_ns; /* behind the first host */
};

struct host {
	int64_t offset_ns, guess_ns;
	double drift;
	bool related;
	int64_t exit_ns; /* from the gathering being read */
	uint64_t gathering, exits_seen, exit_stride;
	VEC(struct exit_sample) exits; /* spread evenly over those seen */
};

/* The offset of `from` may exceed that of `to` by at most slack_ns. */
struct bound {
	uint32_t from, to;
	int64_t slack_ns;
};

struct aligner {
	const struct process_set *processes;
	int64_t origin_unix_ns;
	struct strtab names;
	uint32_t *host_ids; /* by process */
	struct idmap bound_ids;
	VEC(struct host) hosts;
	VEC(struct bound) bounds;
	uint64_t gatherings;
};

static struct host *host_of(const struct aligner *aligner, struct process *const *process)
{
	return &aligner->hosts.at[aligner->host_ids[process - aligner->processes->at]];
}

static int64_t raw_start_ns(const struct aligner *aligner, const struct process *process)
{
	uint64_t since_ns =
		(uint64_t)process->head.start_unix_ns - (uint64_t)aligner->origin_unix_ns;

	return MAX(MIN((int64_t)since_ns, OFFSET_LIMIT_NS), -OFFSET_LIMIT_NS);
}

static void require_order(struct aligner *aligner, const struct call *before,
			  const struct call *after)
{
	uint32_t from = aligner->host_ids[before->process], to = aligner->host_ids[after->process];
	int64_t slack_ns = after->end_ns - before->start_ns;

	if (from == to)
		return;

	uint32_t id = idmap_intern(&aligner->bound_ids, id_pair(from, to),
				   (uint32_t)aligner->bounds.count);

	if (id == aligner->bounds.count)
		*vec_add(&aligner->bounds) = (struct bound){from, to, slack_ns};
	aligner->bounds.at[id].slack_ns = MIN(aligner->bounds.at[id].slack_ns, slack_ns);
	aligner->hosts.at[from].related = aligner->hosts.at[to].related = true;
}

static void see_message(void *context, const struct message *message)
{
	require_order(context, &message->send, &message->receive);
}

/* Others, such as MPI_Alltoallv or MPI_Comm_free, may end on one rank before another enters. */
static bool always_synchronises(const struct process *process, const struct call *call)
{
	static const char *const names[] = {"MPI_Barrier", "MPI_Allreduce", "MPI_Allgather",
					    "MPI_Alltoall", "MPI_Comm_split"};
	const struct frame *frame = path_frame(process, call->path);

	for (size_t i = 0; frame && frame->name && i < COUNT_OF(names); i++)
		if (!strcmp(frame->name, names[i]))
			return true;
	return false;
}

static void add_exit(struct host *host, int64_t behind_ns)
{
	if (host->exits.count == EXIT_SAMPLES) {
		for (size_t i = 0; i < EXIT_SAMPLES / 2; i++)
			host->exits.at[i] = host->exits.at[2 * i];
		host->exits.count /= 2;
		host->exit_stride = 2 * host->exit_stride + 1;
	}
	if (!(host->exits_seen++ & host->exit_stride))
		*vec_add(&host->exits) = (struct exit_sample){host->exit_ns, behind_ns};
}

static void see_gathering(void *context, const struct call *calls, size_t count)
{
	struct aligner *aligner = context;
	struct process *const *processes = aligner->processes->at;
	const struct call *anchor = calls;
	uint64_t serial = ++aligner->gatherings;

	if (!always_synchronises(processes[calls->process], calls))
		return;
	for (const struct call *call = calls; call < calls + count; call++) {
		struct host *host = host_of(aligner, &processes[call->process]);

		host->exit_ns =
			host->gathering == serial ? MIN(host->exit_ns, call->end_ns) : call->end_ns;
		host->gathering = serial;
		if (processes[call->process]->head.rank < processes[anchor->process]->head.rank)
			anchor = call;
	}

	const struct host *first = aligner->hosts.at;

	for (const struct call *call = calls; call < calls + count; call++) {
		struct host *host = host_of(aligner, &processes[call->process]);

		require_order(aligner, call, anchor);
		require_order(aligner, anchor, call);
		if (host != first && host->gathering == serial && first->gathering == serial) {
			add_exit(host, first->exit_ns - host->exit_ns);
			host->gathering = 0;
		}
	}
}

static int by_lag(const void *left, const void *right)
{
	return COMPARE(((const struct exit_sample *)left)->behind_ns,
		       ((const struct exit_sample *)right)->behind_ns);
}

static struct exit_sample median_exit(const struct exit_sample *exits, size_t count)
{
	struct exit_sample sorted[EXIT_SAMPLES];

	qsort(memcpy(sorted, exits, count * sizeof(*exits)), count, sizeof(*exits), by_lag);
	return sorted[count / 2];
}

static int64_t init_end_ns(const struct aligner *aligner, const struct process *process)
{
	int64_t end_ns = process->mpi_ranks.count ? process->mpi_ranks.at->init_end_ns : -1;

	return end_ns < 0 || end_ns > OFFSET_LIMIT_NS ? INT64_MIN
						      : raw_start_ns(aligner, process) + end_ns;
}

static void guess_offsets(struct aligner *aligner)
{
	struct process *const *first = NULL;

	vec_each(process, aligner->processes) {
		struct host *host = host_of(aligner, process);

		if (init_end_ns(aligner, *process) == INT64_MIN)
			continue;
		if (!first)
			first = process;
		if (host_of(aligner, first) != aligner->hosts.at ||
		    strcmp((*first)->head.world, (*process)->head.world) != 0)
			break;

		int64_t behind_ns = init_end_ns(aligner, *first) - init_end_ns(aligner, *process);

		host->related = true;
		if (host != aligner->hosts.at)
			host->guess_ns = llabs(behind_ns) > INIT_NOISE_NS ? behind_ns : 0;
	}
	vec_each(host, &aligner->hosts)
		if (host->exits.count)
			host->guess_ns = median_exit(host->exits.at, host->exits.count).behind_ns;
}

/* Moves clocks forward until every bound holds to within the tolerance. False if none can do. */
static bool satisfy_bounds(struct aligner *aligner, int64_t tolerance_ns)
{
	struct host *hosts = aligner->hosts.at;
	bool moved = true;

	vec_each(host, &aligner->hosts)
		host->offset_ns = host->guess_ns;
	for (size_t round = 0; moved && round <= aligner->hosts.count; round++) {
		moved = false;
		vec_each(bound, &aligner->bounds) {
			int64_t least_ns =
				hosts[bound->from].offset_ns - bound->slack_ns - tolerance_ns;

			if (hosts[bound->to].offset_ns < least_ns) {
				hosts[bound->to].offset_ns = MIN(least_ns, 2 * OFFSET_LIMIT_NS);
				moved = true;
			}
		}
	}
	return !moved;
}

static bool clocks_agree(const struct aligner *aligner)
{
	vec_each(bound, &aligner->bounds)
		if (bound->slack_ns < 0)
			return false;
	vec_each(host, &aligner->hosts)
		if (llabs(host->guess_ns) > EXIT_NOISE_NS)
			return false;
	return true;
}

static bool fit_drifts(struct aligner *aligner)
{
	bool fitted = false;

	vec_each(host, &aligner->hosts) {
		size_t part = (host->exits.count + 1) / 3;

		if (!part)
			continue;

		struct exit_sample early = median_exit(host->exits.at, part);
		struct exit_sample late =
			median_exit(host->exits.at + host->exits.count - part, part);
		double drift = (double)(late.behind_ns - early.behind_ns) /
			       (double)MAX(late.time_ns - early.time_ns, 1);

		host->drift = fabs(drift) <= DRIFT_LIMIT ? drift : 0;
		fitted |= host->drift != 0;
	}
	return fitted;
}

static void set_shifts(const struct aligner *aligner)
{
	vec_each(process, aligner->processes) {
		const struct host *host = host_of(aligner, process);
		struct timeline *timeline = (*process)->timeline;
		int64_t start_ns = raw_start_ns(aligner, *process);

		timeline->drift = host->drift;
		timeline->shift_ns = start_ns + (int64_t)(host->drift * (double)start_ns) +
				     host->offset_ns - aligner->hosts.at->offset_ns;
		timeline->correction_ns = timeline->shift_ns - start_ns;
		timeline->unrelated = !host->related && host != aligner->hosts.at;
	}
}

static int read_bounds(struct aligner *aligner, struct error *err)
{
	struct stream_handlers handlers = {
		.message = see_message, .gathering = see_gathering, .context = aligner};
	uint64_t repeat = (*aligner->processes->at)->head.repeat;

	vec_each(host, &aligner->hosts)
		host->offset_ns = 0, host->exits.count = host->exits_seen = host->exit_stride = 0;
	vec_each(bound, &aligner->bounds)
		bound->slack_ns = OFFSET_LIMIT_NS;
	set_shifts(aligner);
	if (stream_match(aligner->processes, repeat, &handlers, err) < 0)
		return -1;
	guess_offsets(aligner);
	return 0;
}

static int find_offsets(struct aligner *aligner, struct error *err)
{
	int64_t tolerance_ns = 0;

	if (read_bounds(aligner, err) < 0)
		return -1;
	if (!clocks_agree(aligner)) {
		if (!satisfy_bounds(aligner, 0) && fit_drifts(aligner) &&
		    read_bounds(aligner, err) < 0)
			return -1;
		while (!satisfy_bounds(aligner, tolerance_ns) && tolerance_ns < OFFSET_LIMIT_NS)
			tolerance_ns += tolerance_ns / 2 + 100;
	}
	vec_each(process, aligner->processes) {
		(*process)->timeline->clock_error_ns = tolerance_ns;
		(*process)->timeline->unmatched = false; /* a wrong clock can cause that */
	}
	return 0;
}

/* Time 0 is the earliest start on a host whose clock is known. */
static void start_at_zero(const struct aligner *aligner, struct process *const *all, size_t count)
{
	int64_t start_ns = INT64_MAX;

	vec_each(process, aligner->processes)
		start_ns = MIN(start_ns, (*process)->timeline->shift_ns);
	for (size_t i = 0; i < count; i++) {
		const struct process_head *head = &all[i]->head;
		uint32_t host = strtab_find(&aligner->names, head->host, strlen(head->host));

		if (!all[i]->timeline && host != NONE &&
		    head->repeat == (*aligner->processes->at)->head.repeat)
			start_ns = MIN(start_ns, raw_start_ns(aligner, all[i]) +
							 aligner->hosts.at[host].offset_ns -
							 aligner->hosts.at->offset_ns);
	}
	vec_each(process, aligner->processes) {
		(*process)->timeline->shift_ns -= start_ns;
		(*process)->timeline->aligned = true;
	}
}

static int align_repeat(const struct process_set *processes, struct process *const *all,
			size_t count, struct error *err)
{
	struct aligner aligner = {processes, (*processes->at)->head.start_unix_ns};

	aligner.host_ids = xcalloc(processes->count, sizeof(*aligner.host_ids));
	for (size_t i = 0; i < processes->count; i++) {
		const char *name = processes->at[i]->head.host;

		aligner.host_ids[i] = strtab_intern(&aligner.names, name, strlen(name));
	}
	vec_resize(&aligner.hosts, aligner.names.strings.count);

	int status = aligner.hosts.count > 1 ? find_offsets(&aligner, err) : 0;

	if (!status) {
		set_shifts(&aligner);
		start_at_zero(&aligner, all, count);
	}
	vec_each(host, &aligner.hosts)
		vec_release(&host->exits);
	vec_release(&aligner.hosts);
	vec_release(&aligner.bounds);
	free(aligner.host_ids);
	idmap_release(&aligner.bound_ids);
	strtab_release(&aligner.names);
	return status;
}

int timeline_align(struct process *const *processes, size_t count, struct error *err)
{
	struct process_set set = {0};
	int status = 0;

	for (uint64_t repeat = 0; !status && next_repeat(processes, count, &repeat, &set);)
		status = align_repeat(&set, processes, count, err);
	vec_release(&set);
	return status;
}

int run_align(const struct run *run, struct error *err)
{
	struct process_set job = run_job(run);

	vec_each(process, &job)
		if ((*process)->timeline)
			return (*process)->timeline->aligned
				       ? 0
				       : timeline_align(job.at, job.count, err);
	return 0;
}
