/*
 * plan.h: what the user asked of a wrapper. A process has one plan, which these option tables fill.
 * The same tables carry it to the wrappers of the ranks, so a new option is one row.
 */
#pragma once

#include "base/strbuf.h"
#include "collect/settings.h"

struct plan {
	const char *tool; /* "run", "record" or "stat" */
	const char *output, *label, *job;
	bool quiet, mpi;
	long repeats, warmups;
	const char *control;
	struct measure_settings settings;
};

extern struct plan plan;

extern const struct cli_option plan_wrapper_options[]; /* of all three wrappers */
extern const struct cli_option plan_profile_options[]; /* of run and record */
extern const struct cli_option plan_timeline_options[];

/* Checks what the option parser could not, and splits the lists of events. */
int plan_settle(const char *tool, struct error *err);
bool plan_is_stat(void);

/* Appends the options that change what is measured, as a user would type them. */
void plan_describe(struct strbuf *out);

/*
 * The words, then all options that ranks need, as one word that passes unharmed through any
 * launcher's quoting. Decoding sets the plan and returns the `count` words, which are never freed.
 */
char *plan_encode(const char *const *words, size_t count);
char **plan_decode(const char *encoded, size_t count, struct error *err);
