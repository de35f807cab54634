/* The view `counters`: the kernel's accounts of the ranks, their events, and ratios of those. */
#include <math.h>
#include <strings.h>

#include "analysis/view.h"
#include "base/strbuf.h"

static const struct column columns[] = {
	{"name", COLUMN_KEY, "the counter"},
	{"value", COLUMN_MAIN, "its sum over the ranks; for wall_s and peak_bytes, the largest"},
	{"min", 0, "the least that a rank had"},
	{"max", 0, "the most that a rank had"},
	{"counted_pct", 0, "the share of the time that a multiplexed event was counted"},
	{"status", COLUMN_ESSENTIAL, "unavailable, scaled, partial or user-only"},
	{0},
};

static const struct account {
	const char *name, *figure;
	enum cell_type type;
} accounts[] = {
	{"user_s", "user_ns", CELL_NS},
	{"system_s", "system_ns", CELL_NS},
	{"peak_bytes", NULL, CELL_BYTES}, /* the largest process's, and no sum */
	{"read_bytes", "read_bytes", CELL_BYTES},
	{"written_bytes", "written_bytes", CELL_BYTES},
	{"minor_faults", "minor_faults", CELL_COUNT},
	{"major_faults", "major_faults", CELL_COUNT},
	{"voluntary_switches", "voluntary_switches", CELL_COUNT},
	{"forced_switches", "forced_switches", CELL_COUNT},
};

static const struct ratio {
	const char *name, *part, *whole;
} ratios[] = {
	{"instructions_per_cycle", "instructions", "cycles"},
	{"cycles_ghz", "cycles", "task-clock"},
	{"branch_miss_pct", "branch-misses", "branches"},
	{"cache_miss_pct", "cache-misses", "cache-references"},
	{"frontend_stall_pct", "stalled-cycles-frontend", "cycles"},
	{"backend_stall_pct", "stalled-cycles-backend", "cycles"},
	{"l1d_miss_pct", "L1-dcache-load-misses", "L1-dcache-loads"},
	{"l1i_miss_pct", "L1-icache-load-misses", "L1-icache-loads"},
	{"llc_miss_pct", "LLC-load-misses", "LLC-loads"},
	{"dtlb_miss_pct", "dTLB-load-misses", "dTLB-loads"},
	{"itlb_miss_pct", "iTLB-load-misses", "iTLB-loads"},
};

/* One counter over the ranks of all repeats. */
struct reading {
	const char *name;
	double sum, min, max;
	size_t ranks; /* that gave a value */
	double enabled_ns, running_ns;
	bool lacking, user_only;
	double of_rank; /* while a rank's processes are being added */
	bool in_rank;
};

struct readings {
	struct reading *at;
	size_t count, capacity;
};

static void take_rank(struct reading *reading, double value)
{
	reading->min = reading->ranks ? MIN(reading->min, value) : value;
	reading->max = MAX(reading->max, value);
	reading->sum += value;
	reading->ranks++;
}

static struct cell amount(enum cell_type type, double value)
{
	return (struct cell){type, .integer = llround(MAX(MIN(value, 9e18), -9e18))};
}

static const char *status_of(const struct reading *reading)
{
	return !reading->ranks                             ? "unavailable"
	       : reading->lacking                          ? "partial"
	       : reading->running_ns < reading->enabled_ns ? "scaled"
	       : reading->user_only                        ? "user-only"
							   : NULL;
}

static void add_reading(const struct run *run, const struct reading *reading, enum cell_type type,
			double value, struct table *table)
{
	bool has_spread = reading->ranks && run->rank_count > 1;
	bool is_scaled = reading->ranks && reading->running_ns < reading->enabled_ns;
	const char *status = status_of(reading);

	table_add(table, cell_text(reading->name),
		  reading->ranks ? amount(type, value) : cell_empty(),
		  has_spread ? amount(type, reading->min) : cell_empty(),
		  has_spread ? amount(type, reading->max) : cell_empty(),
		  is_scaled ? cell_share(reading->running_ns, reading->enabled_ns) : cell_empty(),
		  status ? cell_text(status) : cell_empty());
}

static void add_accounts(const struct run *run, struct table *table)
{
	struct reading wall = {"wall_s"}, peak = {"peak_bytes"};

	vec_each(rank, &run->ranks) {
		take_rank(&wall, (double)rank_wall_ns(rank));
		if (rank_peak_bytes(rank))
			take_rank(&peak, (double)rank_peak_bytes(rank));
	}
	if (wall.max > 0)
		add_reading(run, &wall, CELL_NS, (double)run_wall_ns(run), table);
	for (const struct account *account = accounts; account < accounts + COUNT_OF(accounts);
	     account++) {
		struct reading reading = {account->name};
		int64_t value;

		if (!account->figure) {
			if (peak.ranks)
				add_reading(run, &peak, CELL_BYTES, peak.max, table);
			continue;
		}
		vec_each(rank, &run->ranks)
			if (rank_figure(rank, account->figure, &value))
				take_rank(&reading, (double)value);
		reading.lacking = reading.ranks < run->ranks.count;
		if (reading.ranks)
			add_reading(run, &reading, account->type,
				    reading.sum / (double)run->repeats, table);
	}
}

static void take_counter(struct reading *reading, const struct counter *counter)
{
	reading->user_only |= counter->user_only != 0;
	/* An event that was never enabled counted nothing, and that is a true 0. */
	if (counter->running_ns <= 0 && counter->enabled_ns) {
		reading->lacking = true;
		return;
	}
	double scale = counter->running_ns < counter->enabled_ns
			       ? (double)counter->enabled_ns / (double)counter->running_ns
			       : 1;

	reading->of_rank += (double)counter->value * scale;
	reading->in_rank = true;
	reading->enabled_ns += (double)counter->enabled_ns;
	reading->running_ns += (double)counter->running_ns;
}

static void read_events(const struct run *run, struct readings *events)
{
	struct strtab names = {0};

	vec_each(rank, &run->ranks) {
		for (size_t i = 0; i < rank->process_count; i++)
			vec_each(counter, &rank->processes[i]->counters) {
				uint32_t id =
					strtab_intern(&names, counter->name, strlen(counter->name));
				struct reading *event =
					id < events->count ? &events->at[id] : vec_add(events);

				event->name = counter->name;
				take_counter(event, counter);
			}
		vec_each(event, events) {
			if (event->in_rank)
				take_rank(event, event->of_rank);
			event->of_rank = 0;
			event->in_rank = false;
		}
	}
	strtab_release(&names);
}

/* The modifiers that follow the name, such as ":u" or "", if the event has that name; else NULL. */
static const char *modifiers_if_named(const char *event, const char *name)
{
	static const char *const aliases[][2] = {{"cycles", "cpu-cycles"},
						 {"branches", "branch-instructions"}};
	size_t length = strcspn(event, ":");

	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (!strcmp(name, aliases[i][0]) && modifiers_if_named(event, aliases[i][1]))
			return event + length;
	return length == strlen(name) && !strncasecmp(event, name, length) ? event + length : NULL;
}

static void add_ratio(const struct ratio *ratio, const struct reading *part,
		      const struct reading *whole, const char *modifiers, struct table *table)
{
	bool is_known =
		part->ranks && whole->ranks && !part->lacking && !whole->lacking && whole->sum > 0;
	const char *status = !is_known         ? "unavailable"
			     : status_of(part) ? status_of(part)
					       : status_of(whole);

	table_add(table, cell_text(arena_format(&table->arena, "%s%s", ratio->name, modifiers)),
		  !is_known                         ? cell_empty()
		  : has_suffix(ratio->name, "_pct") ? cell_share(part->sum, whole->sum)
						    : cell_number(part->sum / whole->sum),
		  cell_empty(), cell_empty(), cell_empty(),
		  status ? cell_text(status) : cell_empty());
}

static void add_ratios(const struct readings *events, struct table *table)
{
	for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++)
		vec_each(part, events) {
			const char *modifiers = modifiers_if_named(part->name, ratio->part),
				   *others;

			for (size_t i = 0; modifiers && i < events->count; i++)
				if ((others = modifiers_if_named(events->at[i].name,
								 ratio->whole)) &&
				    !strcmp(modifiers, others)) {
					add_ratio(ratio, part, &events->at[i], modifiers, table);
					break;
				}
		}
}

static void add_notes(const struct run *run, const struct readings *events, struct table *table)
{
	bool scaled = false, partial = false, user_only = false;
	const char *failure = "";

	vec_each(event, events) {
		scaled |= event->running_ns < event->enabled_ns;
		partial |= event->ranks && event->lacking;
		user_only |= event->user_only;
	}
	for (size_t i = 0; i < run->processes.count && !*failure; i++)
		failure = process_info(run->processes.at[i], COUNTERS_FAILURE_INFO);
	if (*failure)
		table_note(table, "%s", failure);
	if (scaled)
		table_note(table, "scaled events took turns on the processor's counters, so their "
				  "values are estimates");
	if (partial)
		table_note(table, "partial events could not be counted in some processes, which "
				  "their sums leave out");
	if (user_only)
		table_note(table,
			   "user-only events leave out the kernel, as perf_event_paranoid demands");
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct readings events = {0};

	(void)options;
	if (run->selection.region || run->selection.threads.count)
		return error_set(err, "counters are kept for whole processes, not for each %s",
				 run->selection.region ? "region" : "thread");
	add_accounts(run, table);
	read_events(run, &events);
	vec_each(event, &events) {
		bool is_time = modifiers_if_named(event->name, "task-clock") ||
			       modifiers_if_named(event->name, "cpu-clock");

		add_reading(run, event, is_time ? CELL_NS : CELL_COUNT,
			    event->sum / (double)run->repeats, table);
	}
	add_ratios(&events, table);
	add_notes(run, &events, table);
	table->if_empty = "This run has no counters.";
	vec_release(&events);
	return 0;
}

REGISTER(view, counters) = {
	.name = "counters",
	.summary = "times, memory, I/O, and the events that -e counted",
	.columns = columns,
	.is_kept = true,
	.build = build,
};
