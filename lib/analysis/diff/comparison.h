/* comparison.h: one view of two sides, row by row. */
#pragma once

#include "analysis/diff/match.h"
#include "analysis/diff/setup.h"
#include "analysis/view.h"

struct comparison {
	const struct pair *pair;
	double scales[2]; /* what each side's values are multiplied by */
	const char *by; /* as for view_build_by(), or NULL */
	VEC(struct table) tables; /* one per trial, A's first */
	struct matching matching;
	bool paired;
	struct strtab throttled; /* the functions whose calls a run stopped timing */
	/* If the values were sampled: what one sample weighs, and what all of a trial's do. */
	double periods[2], totals[2];
	double waiting_steps[2]; /* a lone run's variance for each second of a row that may wait */
};

/* Set the first three members first. Release the comparison in any case. */
int comparison_build(struct comparison *comparison, const struct view *view,
		     const struct view_options *options, struct error *err);
void comparison_release(struct comparison *comparison);

/* The view's main column, and a matched row's cell in it. */
const struct column *comparison_column(const struct comparison *comparison);
struct cell comparison_amount(const struct comparison *comparison, size_t row);

/* The change in one value per trial, such as a matched row's. `type` is that of their cells. */
struct estimate comparison_estimate(const struct comparison *comparison, const double *values,
				    enum cell_type type);
/* Whether the rows are figures, as in `summary`: each has its own unit, and one that is absent is
 * unknown. */
bool comparison_is_of_figures(const struct comparison *comparison);
/* Whether more of it is better, as of an efficiency. */
bool comparison_row_is_merit(const struct comparison *comparison, size_t row);
bool comparison_row_is_throttled(const struct comparison *comparison, size_t row);
struct estimate comparison_row(const struct comparison *comparison, size_t row);

/* Initialises the table of `diff` and fills it, the largest changes first. It borrows. */
void comparison_table(const struct comparison *comparison, struct table *table);

enum gate_result { GATE_PASSED = 0, GATE_FAILED = 1, GATE_UNCLEAR = 3 };

/* Judges wall time, or the rows that the filter picked. Adds a heading that says so. -1 on an
 * error. */
int comparison_gate(const struct comparison *comparison, struct pattern *filter, double percent,
		    struct table *table, struct error *err);

/*
 * Whether the runs have teams of threads whose main thread works too. Its time is then the wall
 * time, while a mean over the team would hide a serial part behind the others' sleep.
 */
bool scaling_follows_main_threads(const struct side *sides, size_t count);
/* Initialises the pair with the smallest side and the largest. */
void scaling_ends(const struct side *sides, size_t count, bool weak, struct pair *ends);
/* Compares each side with the smallest, against ideal scaling. Release the table in any case. */
int scaling_table(const struct side *sides, size_t count, bool weak,
		  const struct view_options *options, size_t top, struct table *table,
		  struct error *err);
