/* compare.h: what `diff` and `stat --vs` print. */
#pragma once

#include "analysis/diff/setup.h"
#include "render/render.h"

struct compare_request {
	const struct view *view; /* NULL chooses one */
	struct selection selection; /* with what the view needs */
	struct view_options viewing;
	struct render_options rendering;
	const char *output; /* a path, "-" for stdout, or "" for stderr */
	double fail_above_pct; /* negative for no gate */
	const char *by; /* or NULL */
};

/* Adds one input to a side. */
int compare_load(struct side *side, char *const *inputs, size_t count,
		 const struct compare_request *request, struct error *err);
/* Prints a table of `diff`. The pair is for the page's flame graph. */
int compare_print(struct table *table, const struct pair *pair,
		  const struct compare_request *request, struct error *err);
/* Compares and prints. Returns diff's exit status, or -1. */
int compare_sides(const struct side *a, const struct side *b, const struct compare_request *request,
		  struct error *err);

/* Compares two runs' times and counts on stderr, and returns the exit status. */
int compare_runs(const char *a, const char *b, double fail_above_pct);
