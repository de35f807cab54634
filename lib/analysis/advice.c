/* The view `advice`: runs every check, and ranks what they find. */
#include "analysis/advice.h"

#include "analysis/mpi/traffic.h"

/* The least cost that is worth a finding: this share of the run, and this long. */
static const double notable_share = 0.05, notable_ns = 1e5;

static const struct column columns[] = {
	{"kind", COLUMN_KEY, "what was found"},
	{"rank", 0, "the rank to look at; empty if many are alike"},
	{"seconds", COLUMN_MAIN, "roughly what it adds to the job's wall time"},
	{"where", COLUMN_KEY, "the place in the code"},
	{"message", COLUMN_ESSENTIAL, "what was seen, and what to try"},
	{"severity", COLUMN_EXTRA, "error, or performance"},
	{0},
};

struct entry {
	struct finding finding;
	const char *message;
};

struct advice {
	const struct run *run;
	struct arena *arena;
	double length_ns;
	VEC(struct entry) entries;
};

void advice_add(struct advice *advice, const struct finding *finding, const char *format, ...)
{
	struct entry *entry = vec_add(&advice->entries);
	va_list args;

	entry->finding = *finding;
	entry->finding.where = arena_string(advice->arena, finding->where ?: "");
	va_start(args, format);
	entry->message = arena_vformat(advice->arena, format, args);
	va_end(args);
}

bool advice_matters(const struct advice *advice, int64_t cost_ns)
{
	return (double)cost_ns >= MAX(notable_share * advice->length_ns, notable_ns);
}

double advice_length_ns(const struct advice *advice)
{
	return advice->length_ns;
}

struct arena *advice_arena(struct advice *advice)
{
	return advice->arena;
}

const char *advice_where(struct advice *advice, uint32_t node)
{
	const struct catalog *catalog = advice->run->catalog;

	return place_phrase(catalog, catalog->nodes.at[node].place, advice->arena);
}

/* Starting MPI takes long beside a small test case, and is not the program's to shorten. */
static double length_ns(const struct run *run)
{
	enum mpi_class *classes = mpi_classes(run);
	double sum_ns = 0, count = 0;

	vec_each(rank, &run->ranks)
		if (rank->lead->mpi_ranks.count) {
			sum_ns += working_time(run, classes, rank->lead).wall_ns;
			count++;
		}
	free(classes);
	return count ? sum_ns / count : (double)run_wall_ns(run);
}

static int by_importance(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = COMPARE(b->finding.is_error, a->finding.is_error);

	order = order ?: COMPARE(b->finding.cost_ns, a->finding.cost_ns);
	order = order ?: strcmp(a->finding.kind, b->finding.kind);
	order = order ?: strcmp(a->finding.where, b->finding.where);
	return order ?: strcmp(a->message, b->message);
}

static const char *why_empty(const struct run *run)
{
	if (!strcmp(run_info(run, "tool"), "stat"))
		return "No findings: `hpcprof stat` measures too little for advice; `hpcprof run` "
		       "gives it.";
	if (job_state(run) == STATE_FAILED)
		return "No findings, but the program failed: its own output should say why.";
	if (job_core_wait_share(run) >= NOTABLE_CORE_WAIT)
		return "No findings, but threads often waited for a core, which can hide waste. "
		       "Try a host that is less busy.";
	return "No findings: none of the checks saw an error or a notable waste of time.";
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct advice advice = {run, &table->arena, length_ns(run)};

	(void)options, (void)err;
	registry_each(advice_check, check)
		check->check(run, &advice);
	vec_sort(&advice.entries, by_importance);
	vec_each(entry, &advice.entries) {
		const struct finding *finding = &entry->finding;

		table_add(table, cell_text(finding->kind),
			  finding->rank < 0 ? cell_empty() : cell_id(finding->rank),
			  finding->cost_ns < 0 ? cell_empty() : cell_ns(finding->cost_ns),
			  *finding->where ? cell_symbol(finding->where) : cell_empty(),
			  cell_text(entry->message),
			  cell_text(finding->is_error ? "error" : "performance"));
	}
	table->if_empty = why_empty(run);
	vec_release(&advice.entries);
	return 0;
}

REGISTER(view, advice) = {
	.name = "advice",
	.summary = "errors and wasted time, each with its place and what to try",
	.columns = columns,
	.holds_waiting = true,
	.is_kept = true,
	.build = build,
};
