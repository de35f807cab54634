/* --fail-above. */
#include <math.h>

#include "analysis/diff/comparison.h"

/* Of failing a change that is just at the gate, or passing it; and of failing no change at all. */
static const double border_chance = 0.05, false_failure_chance = 0.005;

static enum gate_result judge(const struct estimate *estimate, double percent, double share)
{
	double gate = estimate->base * percent / 100;

	if (estimate_chance_above(estimate, gate) < border_chance * share &&
	    estimate_chance_above(estimate, 0) < false_failure_chance * share)
		return GATE_FAILED;
	if (estimate_chance_below(estimate, gate) < border_chance ||
	    (estimate->change == 0 && estimate->error == 0))
		return GATE_PASSED;
	return GATE_UNCLEAR;
}

/* How many repeats a side would settle it, if the change and the noise stayed as they are. */
static void advise_repeats(const struct estimate *estimate, double percent, struct strbuf *text)
{
	enum { FEWEST = 5, MOST = 1000 };
	double gate = estimate->base * percent / 100;
	/* One run says little of the change, so plan for there being none. */
	double distance = estimate->trials == 1 && estimate->change < 2 * gate
				  ? gate
				  : fabs(estimate->change - gate);
	double needed = (double)estimate->trials * pow(2.5 * estimate->error / distance, 2);

	if (needed <= MOST)
		strbuf_format(text, "; about %.0f repeats of each would (-r)",
			      ceil(MAX(needed, MAX(1.5 * (double)estimate->trials, FEWEST))));
	else
		strbuf_format(text, "; so near the gate, even %d repeats would not", MOST);
}

static int conclude(enum gate_result result, const char *what, const struct estimate *estimate,
		    double percent, struct table *table)
{
	struct strbuf text = {0};

	strbuf_format(&text, "gate of %g%% on %s: ", percent, what);
	strbuf_add(&text, result == GATE_PASSED   ? "passed"
			  : result == GATE_FAILED ? "FAILED"
						  : "cannot tell");
	if (estimate->base > 0)
		strbuf_format(&text, " at %+.1f%% +- %.1f%%",
			      100 * estimate->change / estimate->base,
			      100 * estimate_margin(estimate) / estimate->base);
	/* Other lines give the change of the plain means. */
	if (estimate->base > 0 && fabs(estimate->change / estimate->base -
				       (estimate->b - estimate->a) / estimate->a) >= 0.0005)
		strbuf_add(&text, ", with extreme repeats left out");
	if (result == GATE_UNCLEAR)
		advise_repeats(estimate, percent, &text);
	table_heading(table, "%s", strbuf_text(&text));
	strbuf_release(&text);
	return result;
}

/* A filtered tree also holds the rows above and below a match, which must not count again. */
static bool *picked_rows(const struct comparison *comparison, struct pattern *filter, size_t *count)
{
	const struct matching *matching = &comparison->matching;
	bool is_tree = table_flagged_column(comparison->tables.at, COLUMN_DEPTH) >= 0;
	bool *picked = xcalloc(matching->rows.count, sizeof(*picked));
	bool *covered = xcalloc(matching->rows.count, sizeof(*covered));

	for (size_t id = 0; id < matching->rows.count; id++) {
		const struct matched_row *row = &matching->rows.at[id];

		covered[id] = row->parent != NONE && covered[row->parent];
		picked[id] = !covered[id] && (!is_tree || pattern_matches(filter, row->name));
		covered[id] |= picked[id];
		*count += picked[id];
	}
	free(covered);
	return picked;
}

static int require_timed(const struct comparison *comparison, struct pattern *filter,
			 struct error *err)
{
	for (size_t id = 0; id < comparison->matching.rows.count; id++) {
		const char *name = comparison->matching.rows.at[id].name;

		if (comparison_row_is_throttled(comparison, id) && pattern_matches(filter, name))
			return error_set(err,
					 "cannot gate: %s was throttled, so its time is not known; "
					 "use --source samples, or run with --no-throttle",
					 name);
	}
	return 0;
}

/* Figures have no sum, so the worst of them decides. */
static int gate_figures(const struct comparison *comparison, double percent, struct table *table,
			struct error *err)
{
	static const int badness[] = {[GATE_PASSED] = 1, [GATE_UNCLEAR] = 2, [GATE_FAILED] = 3};
	const struct matching *matching = &comparison->matching;
	enum gate_result worst = GATE_PASSED;
	size_t worst_id = 0;

	if (!matching->rows.count)
		return error_set(err, "--filter matches no row, so there is nothing to gate");
	for (size_t id = 0; id < matching->rows.count; id++) {
		const struct matched_row *row = &matching->rows.at[id];
		struct estimate estimate = comparison_row(comparison, id);
		enum gate_result result =
			judge(&estimate, percent, 1 / (double)matching->rows.count);

		if (!row->in_side[0] || !row->in_side[1])
			return error_set(err, "cannot gate: %s has no %s",
					 row->in_side[0] ? "B" : "A", row->name);
		if (comparison_row_is_merit(comparison, id))
			return error_set(err,
					 "cannot gate: more %s is better; gate on a cost, such as "
					 "wall_s or imbalance_s",
					 row->name);
		if (badness[result] > badness[worst]) {
			worst = result;
			worst_id = id;
		}
	}
	struct estimate estimate = comparison_row(comparison, worst_id);

	return conclude(worst, matching->rows.at[worst_id].name, &estimate, percent, table);
}

/* Who names a function means the work that it stands for, which may well be done by its callees. */
static int check_own_time(const struct comparison *comparison, struct table *table,
			  struct error *err)
{
	const struct table *source = comparison->tables.at;
	int own = table_flagged_column(source, COLUMN_MAIN),
	    total = table_column(source, "total_s");
	double own_s = 0, total_s = 0;

	if (total < 0 || total == own || table_column(source, "self_s") != own)
		return 0;
	for (const struct table *trial = source; trial < source + comparison->tables.count;
	     trial++) {
		double most_s = 0;

		for (size_t row = 0; row < table_rows(trial); row++) {
			own_s += cell_value(table_row(trial, row)[own]);
			most_s = MAX(most_s, cell_value(table_row(trial, row)[total]));
		}
		total_s += most_s;
	}
	if (own_s == 0 && total_s > 0)
		return error_set(err, "cannot gate: what --filter picks has no time of its own; "
				      "--view tree counts what it calls too");
	if (own_s < total_s / 2)
		table_heading(table,
			      "the gate sees only these rows' own time, %.0f%% of their total; "
			      "--view tree counts what they call too",
			      100 * own_s / total_s);
	return 0;
}

/* Their sum decides, but one row that is surely over the gate fails it. */
static int gate_rows(const struct comparison *comparison, struct pattern *filter, double percent,
		     struct table *table, struct error *err)
{
	const struct matching *matching = &comparison->matching;
	size_t trials = comparison->tables.count, count = 0;
	bool *picked = picked_rows(comparison, filter, &count);
	enum cell_type type = CELL_NS;
	double *sums = xcalloc(trials, sizeof(*sums));
	int result = -1;
	bool in_side[2] = {false, false};

	for (size_t id = 0; id < matching->rows.count && result < 0; id++) {
		const struct matched_row *row = &matching->rows.at[id];
		struct estimate estimate = comparison_row(comparison, id);

		if (!picked[id])
			continue;
		for (size_t i = 0; i < trials; i++)
			sums[i] += matching->values[id * trials + i];
		if (comparison_amount(comparison, id).type != CELL_NS)
			type = comparison_amount(comparison, id).type;
		in_side[0] |= row->in_side[0];
		in_side[1] |= row->in_side[1];
		if (count > 1 && row->in_side[0] &&
		    judge(&estimate, percent, 1 / (double)count) == GATE_FAILED)
			result = conclude(GATE_FAILED, row->name, &estimate, percent, table);
	}
	if (result < 0 && !(in_side[0] && in_side[1])) {
		error_set(err, "--filter matches no row%s, so there is nothing to gate",
			  in_side[0]   ? " of B"
			  : in_side[1] ? " of A"
				       : "");
	} else if (result < 0) {
		struct estimate sum = comparison_estimate(comparison, sums, type);

		result = conclude(judge(&sum, percent, 1), "the rows that --filter picks", &sum,
				  percent, table);
	}
	free(picked);
	free(sums);
	return result;
}

int comparison_gate(const struct comparison *comparison, struct pattern *filter, double percent,
		    struct table *table, struct error *err)
{
	for (size_t side = 0; side < 2; side++)
		if (side_require_whole(comparison->pair->sides[side], err) < 0)
			return error_prefix(err, "cannot gate");
	if (filter && comparison_is_of_figures(comparison))
		return gate_figures(comparison, percent, table, err);
	if (filter)
		return require_timed(comparison, filter, err) ?: check_own_time(comparison, table, err)
			       ?: gate_rows(comparison, filter, percent, table, err);
	struct estimate wall =
		sides_wall_change(comparison->pair->sides[0], comparison->pair->sides[1], 1);

	for (size_t side = 0; side < 2; side++)
		if (side_require_wall_time(comparison->pair->sides[side], err) < 0)
			return error_prefix(err, "cannot gate without --filter");
	return conclude(judge(&wall, percent, 1), side_time_words(comparison->pair->sides[0]),
			&wall, percent, table);
}
