#include "counts.h"

#include <unistd.h>

#include "base/escape.h"
#include "base/output.h"
#include "format/input.h"
#include "launch/plan.h"
#include "render/render.h"
#include "summary.h"

enum { MOST_RANKS_SHOWN = 16 };

/* The wrapper has said already why events cannot be counted. */
static void drop_repeated_note(const struct run *run, struct table *table)
{
	const char *said = run_info(run, COUNTERS_FAILURE_INFO);
	size_t kept = 0;

	vec_each(note, &table->notes)
		if (strcmp(*note, said) != 0)
			table->notes.at[kept++] = *note;
	table->notes.count = kept;
}

static int add_view(const struct run *run, const char *name, const char *columns,
		    struct pattern *exclude, struct strbuf *text, struct error *err)
{
	struct render_options rendering = {"text", columns, .terminal = terminal_of(STDERR_FILENO)};
	struct table table;
	int status = view_build(view_find(name), run, &(struct view_options){.exclude = exclude},
				&table, err);

	rendering.terminal.interactive = false;
	drop_repeated_note(run, &table);
	if (!columns && !exclude)
		view_note_weaknesses(run, &table);
	strbuf_char(text, '\n');
	if (status == 0)
		status = render_table(&table, &rendering, text, err);
	table_release(&table);
	return status;
}

static int add_counts(const struct run *run, struct strbuf *text, struct error *err)
{
	strbuf_add(text, "hpcprof: ");
	escape_terminal(text, run->name);
	strbuf_add(text, ": ");
	escape_terminal(text, run_info(run, "command"));
	if (run->rank_count > 1)
		strbuf_format(text, ", %zu ranks", run->rank_count);
	if (run->repeats > 1)
		strbuf_format(text, ", %zu repeats", run->repeats);
	strbuf_char(text, '\n');
	if (run->rank_count > 1 && run->rank_count <= MOST_RANKS_SHOWN &&
	    add_view(run, "ranks",
		     "rank,host,wall_s,cpu_s,peak_bytes,read_bytes,written_bytes,state", NULL, text,
		     err) < 0)
		return -1;
	return add_view(run, run->repeats > 1 ? "repeats" : "counters", NULL, NULL, text, err);
}

static int add_events(const struct run *run, struct strbuf *text, struct error *err)
{
	struct pattern *accounts = pattern_new("_(s|bytes|faults|switches)$", err);
	int status = accounts ? add_view(run, "counters", NULL, accounts, text, err) : -1;

	pattern_free(accounts);
	return status;
}

static int print(const char *run_folder,
		 int (*add)(const struct run *, struct strbuf *, struct error *), struct error *err)
{
	struct run *run =
		input_load((char *[]){(char *)run_folder}, 1, &(struct selection){0}, err);
	struct strbuf text = {0};
	int status = run ? add(run, &text, err) : -1;

	if (status == 0)
		write_all(STDERR_FILENO, text.data, text.length);
	strbuf_release(&text);
	run_free(run);
	return status;
}

int print_counts(const char *run_folder, struct error *err)
{
	return print(run_folder, add_counts, err);
}

int print_summary_and_events(const char *run_folder, struct error *err)
{
	if (print_summary(run_folder, err) < 0)
		return -1;
	return plan.settings.counter_events.count ? print(run_folder, add_events, err) : 0;
}
