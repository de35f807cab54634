#include "selection.h"

#include <unistd.h>

#include "analysis/phrases.h"
#include "command.h"

static const char *ranks, *threads, *by, *filter, *exclude;
static double from_s = -1, to_s = -1;
static struct selection chosen;
static struct view_options viewing;
static struct render_options rendering = {.top = -1};

REGISTER(variable, columns) = {"COLUMNS", "The width of text output, in place of the terminal's."};
REGISTER(variable, no_color) = {"NO_COLOR", "If it is not empty, text output has no colour."};

static const char *source_choice(size_t index)
{
	return (const char *[]){"samples", "calls", NULL}[index];
}

static const char *by_choice(size_t index)
{
	return (const char *[]){"rank", "thread", "host", NULL}[index];
}

const struct cli_option selection_options[] = {
	CLI_TEXT(0, "rank", &ranks, "LIST", "only these ranks, such as 0,4-7"),
	CLI_TEXT(0, "thread", &threads, "LIST", "only these threads; 0 is the main one"),
	CLI_NUMBER(0, "from", &from_s, "SECONDS", 0, 1e9,
		   "only from this time on; needs a timeline"),
	CLI_NUMBER(0, "to", &to_s, "SECONDS", 0, 1e9, "only up to this time"),
	CLI_TEXT(0, "region", &chosen.region, "NAME", "only the time inside this region"),
	CLI_TEXT(0, "metric", &chosen.metric, "NAME", "which metric, if the input has several"),
	CLI_CHOICE(0, "source", &viewing.source, "SOURCE", source_choice,
		   "what times of functions come from (default: calls if the program was "
		   "instrumented)"),
	CLI_FLAG(0, "fold-mpi", &viewing.fold_mpi,
		 "count samples inside MPI for the MPI call itself"),
	CLI_END,
};

const struct cli_option filter_options[] = {
	CLI_TEXT(0, "filter", &filter, "REGEX", "only rows whose name matches (PCRE2)"),
	CLI_TEXT(0, "exclude", &exclude, "REGEX", "leave out rows whose name matches"),
	CLI_CHOICE(0, "by", &by, "WHAT", by_choice, "show each apart, and not their sum"),
	CLI_END,
};

const struct cli_option table_options[] = {
	CLI_TEXT(0, "sort", &rendering.sort, "COLUMN",
		 "sort by it, amounts falling and names rising; -COLUMN reverses"),
	CLI_INTEGER(
		0, "top", &rendering.top, "N", 0, 1e15,
		"only the first N rows; 0 for all (default: all, but a screenful on a terminal)"),
	CLI_TEXT(0, "columns", &rendering.columns, "LIST", "only these columns, in this order"),
	CLI_FLAG(0, "no-header", &rendering.no_header, "leave out the header"),
	CLI_END,
};

int selection_from_options(struct selection *selection, struct view_options *options,
			   struct error *err)
{
	if (ranks && ranges_parse(&chosen.ranks, ranks, err) < 0)
		return error_prefix(err, "--rank");
	if (threads && ranges_parse(&chosen.threads, threads, err) < 0)
		return error_prefix(err, "--thread");
	if (to_s >= 0 && to_s <= MAX(from_s, 0))
		return error_set(err, "--to must be later than --from");
	chosen.has_window = from_s >= 0 || to_s >= 0;
	chosen.from_ns = (int64_t)(MAX(from_s, 0) * 1e9 + 0.5);
	chosen.to_ns = to_s >= 0 ? (int64_t)(to_s * 1e9 + 0.5) : INT64_MAX;
	if ((filter && !(viewing.filter = pattern_new(filter, err))) ||
	    (exclude && !(viewing.exclude = pattern_new(exclude, err))))
		return -1;
	chosen.keep_costs = by;
	*selection = chosen;
	*options = viewing;
	return 0;
}

const char *selection_by(void)
{
	return by;
}

struct render_options render_from_options(const char *format)
{
	rendering.format = format;
	rendering.terminal = terminal_of(STDOUT_FILENO);
	return rendering;
}

/* Those that the run has, of the ones that were asked for. */
static void describe_ranks(const struct run *run, struct strbuf *text)
{
	struct rank_set found = {0};
	struct arena arena = {0};

	vec_each(rank, &run->ranks)
		rank_set_add(&found, rank->number);
	strbuf_format(text, ", %s", rank_set_phrase(&found, &arena));
	arena_release(&arena);
	rank_set_release(&found);
}

char *selection_describe(const struct run *run)
{
	struct strbuf text = {0};

	strbuf_add(&text, run->name);
	if (*run_info(run, "label"))
		strbuf_format(&text, " (%s)", run_info(run, "label"));
	if (ranks)
		describe_ranks(run, &text);
	else if (run->rank_count > 1)
		strbuf_format(&text, ", %zu ranks", run->rank_count);
	if (threads)
		strbuf_format(&text, ", thread %s", threads);
	if (chosen.region)
		strbuf_format(&text, ", region %s", chosen.region);
	if (from_s >= 0)
		strbuf_format(&text, ", from %g s", from_s);
	if (to_s >= 0)
		strbuf_format(&text, ", up to %g s", to_s);
	if (run->repeats > 1)
		strbuf_format(&text, ", mean of %zu repeats", run->repeats);
	return strbuf_text(&text);
}

void print_notes(const struct table *table, const char *format)
{
	if (strcmp(format, "text") != 0 && strcmp(format, "markdown") != 0)
		vec_each(note, &table->notes)
			say("note: %s", *note);
}
