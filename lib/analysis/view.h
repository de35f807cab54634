/* view.h: a view turns a run into a table. Each is one file with a REGISTER(view, NAME). */
#pragma once

#include "analysis/table.h"
#include "base/options.h"
#include "base/pattern.h"
#include "base/registry.h"
#include "model/run.h"

struct view_options {
	const char *source; /* "samples", "calls" or NULL */
	/* view_build() applies these to the rows' names. Views may use them to do less work. */
	struct pattern *filter, *exclude;
	struct cli_list source_dirs;
	bool fold_mpi; /* samples inside MPI count for the MPI call itself */
	/* If set, a view that streams, and any under --by, hands over its rows: see table.drain. */
	void (*drain)(struct table *table, void *context);
	void *drain_context;
	const struct timeline_tap *tap; /* may be NULL */
};

struct view {
	const char *name, *summary;
	const struct column *columns;
	bool needs_paths; /* see selection.keep_paths; every view of the timeline does */
	bool needs_timeline; /* see selection.needs_timeline */
	bool totals_suffice; /* see selection.totals_suffice */
	void (*condense)(const struct catalog *catalog, struct process *process); /* likewise */
	bool streams; /* it never goes back to a row, so rows may be drained while it builds */
	bool holds_waiting; /* its main column has time spent waiting for other ranks */
	bool is_kept; /* `merge --summarize` keeps its table */
	bool filters_itself; /* it gives --filter and --exclude a meaning of its own */
	/* The table has its columns already. Rows go in the order that suits the view best. */
	int (*build)(const struct run *run, const struct view_options *options, struct table *table,
		     struct error *err);
};
REGISTRY(view);

/* NULL if there is none. */
const struct view *view_find(const char *name);
/* For CLI_CHOICE: the names, in alphabetical order. */
const char *view_choice(size_t index);
/* The view that a report opens on. */
const struct view *view_default(const struct run *run);
/* Sets what the view needs of a run and what it can spare. NULL stands for view_default(). */
void view_select(const struct view *view, struct selection *selection);

/* Applies --filter and --exclude. */
void view_filter(struct table *table, const struct view_options *options);
/* Initialises the table, builds it, averages repeats and filters. Release the table in any case. */
int view_build(const struct view *view, const struct run *run, const struct view_options *options,
	       struct table *table, struct error *err);

/* How to order and cut a table: --sort (COLUMN, or -COLUMN to reverse) and --top (0 keeps all). */
struct view_order {
	const char *sort;
	size_t top;
};

/* Builds the view for each "rank", "thread" or "host" of a run with keep_costs, in one table. */
int view_build_by(const struct view *view, const struct run *run,
		  const struct view_options *options, const char *by, struct view_order order,
		  struct table *table, struct error *err);

/* Adds notes on missing, killed or cut ranks, and the warnings that the processes carry. */
void view_note_weaknesses(const struct run *run, struct table *table);
