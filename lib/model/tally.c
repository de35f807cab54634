#include "model/tally.h"

/* Each function's own cost in the rank at hand. */
struct rank_costs {
	VEC(int64_t) self;
	VEC(uint32_t) touched;
};

struct tally {
	const struct process *latest; /* of the rank at hand */
	struct rank_costs sources[SOURCE_COUNT];
};

static bool choose_metric(struct run *run, const struct metric *metric)
{
	struct strtab *strings = &run->catalog->strings;
	struct totals *totals = &run->totals[metric->source];
	const char *name = strtab_string(strings, metric->name);
	bool listed = false;

	vec_each(known, &run->metrics)
		listed |= *known == name;
	if (!listed)
		*vec_add(&run->metrics) = name;
	if (!totals->metric &&
	    (!run->selection.metric || !strcasecmp(run->selection.metric, name))) {
		totals->metric = name;
		totals->unit = strtab_string(strings, metric->unit);
	}
	return totals->metric == name;
}

static void time_thread(const struct run *run, struct process *process, const struct cost *cost)
{
	struct thread_time *time = &process->thread_times[cost->thread];
	enum source source = process->metrics.at[cost->metric].source;
	bool in_mpi = run->catalog->nodes.at[cost->path].in_mpi;

	if (source == SOURCE_CALLS && in_mpi)
		add_saturating(&time->mpi_ns, cost->self);
	else if (source == SOURCE_SAMPLES && !in_mpi)
		add_saturating(&time->compute_ns, cost->self);
}

void tally_choose_metrics(struct run *run, struct process *process)
{
	struct use {
		bool chosen, is_time;
	} *uses = xcalloc(process->metrics.count, sizeof(*uses));
	size_t kept = 0;

	for (size_t id = 0; id < process->metrics.count; id++) {
		uses[id].chosen = choose_metric(run, &process->metrics.at[id]);
		uses[id].is_time = !strcmp(process->metrics.at[id].unit, "ns");
	}
	process->thread_times = xcalloc(process->threads.count, sizeof(*process->thread_times));
	vec_each(cost, &process->costs) {
		if (!uses[cost->metric].chosen)
			continue;
		if (uses[cost->metric].is_time)
			time_thread(run, process, cost);
		process->costs.at[kept++] = *cost;
	}
	process->costs.count = kept;
	kept = 0;
	vec_each(inclusive, &process->inclusives)
		if (uses[inclusive->metric].chosen)
			process->inclusives.at[kept++] = *inclusive;
	process->inclusives.count = kept;
	free(uses);
}

void spread_add(struct spread *spread, const struct spread *more)
{
	if (more->ranks && (!spread->ranks || more->min < spread->min))
		spread->min = more->min;
	if (more->ranks && (!spread->ranks || more->max > spread->max)) {
		spread->max = more->max;
		spread->slowest_rank = more->slowest_rank;
	}
	spread->ranks += more->ranks;
	add_saturating(&spread->stated_total, more->stated_total);
}

static void end_rank(struct run *run)
{
	int64_t rank = process_rank(run->tally->latest);

	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		struct rank_costs *costs = &run->tally->sources[source];

		vec_each(function, &costs->touched) {
			int64_t self = costs->self.at[*function];

			spread_add(&run->totals[source].functions.at[*function],
				   &(struct spread){self, self, rank, .ranks = self != 0});
			costs->self.at[*function] = 0;
		}
		costs->touched.count = 0;
	}
}

static void add_cost(struct run *run, enum source source, const struct cost *cost)
{
	struct node_cost *total = &run->totals[source].nodes.at[cost->path];
	struct rank_costs *costs =
		&run->tally->sources[source == SOURCE_BLOCKED ? SOURCE_SAMPLES : source];
	const struct node *node = &run->catalog->nodes.at[cost->path];
	uint32_t owner = run->selection.fold_mpi ? node->folded_owner : node->owner;

	total->count += cost->count;
	add_saturating(&total->self, cost->self);
	if (owner == NONE)
		return;
	if (!costs->self.at[owner])
		*vec_add(&costs->touched) = owner;
	add_saturating(&costs->self.at[owner], cost->self);
}

void tally_add(struct run *run, const struct process *process, const struct cost *costs,
	       size_t count)
{
	const struct catalog *catalog = run->catalog;

	if (!run->tally) {
		run->tally = xcalloc(1, sizeof(*run->tally));
	} else if (!process_same_rank(run->tally->latest, process)) {
		end_rank(run);
	}
	run->tally->latest = process;
	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		vec_resize(&run->totals[source].nodes,
			   run->totals[source].metric ? catalog->nodes.count : 0);
		vec_resize(&run->totals[source].functions, catalog->functions.count);
		vec_resize(&run->tally->sources[source].self, catalog->functions.count);
	}
	for (size_t i = 0; i < count; i++)
		add_cost(run, process->metrics.at[costs[i].metric].source, &costs[i]);
	vec_each(inclusive, &process->inclusives) {
		struct totals *totals = &run->totals[process->metrics.at[inclusive->metric].source];

		add_saturating(&totals->functions.at[catalog->places.at[inclusive->frame].function]
					.stated_total,
			       inclusive->total);
	}
}

void tally_finish(struct run *run)
{
	if (!run->tally)
		return;
	end_rank(run);
	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		vec_release(&run->tally->sources[source].self);
		vec_release(&run->tally->sources[source].touched);
	}
	free(run->tally);
	run->tally = NULL;
}
