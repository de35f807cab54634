/* The summary on one screen. */
#include "analysis/job.h"
#include "base/escape.h"
#include "render/render.h"

enum { LABEL_WIDTH = 11, BAR_WIDTH = 10, MOST_PHRASES = 6 };

/* {name} stands for a figure, and {+name} for one that is not 0. A phrase that lacks one is left
 * out, and so is a line without phrases. */
static const struct summary_line {
	const char *label;
	const char *phrases[MOST_PHRASES];
} lines[] = {
	{"wall time",
	 {"{wall_s}", "{paused_s} of it paused", "{cpu_s} of CPU time",
	  "about {overhead_s} added by measuring"}},
	{"per rank", {"{compute_pct} computing", "{mpi_pct} in MPI", "{blocked_pct} blocked"}},
	{"imbalance",
	 {"{imbalance_pct}: rank {slowest_rank} spends {imbalance_s} more than the mean outside "
	  "MPI"}},
	{"efficiency",
	 {"{parallel_efficiency_pct} parallel", "{load_balance_pct} load balance",
	  "{communication_efficiency_pct} communication"}},
	{"messages",
	 {"{+sent_messages} sent ({sent_bytes})",
	  "{+received_messages} received ({received_bytes})"}},
	{"waiting",
	 {"{+wait_s} in all", "{longest_wait_s} at longest", "barriers passed: {+barriers}"}},
	{"OpenMP",
	 {"{omp_threads} threads", "{omp_useful_pct} useful work",
	  "{omp_wait_pct} waiting in regions", "{omp_idle_pct} idle outside them"}},
	{"tasks", {"{tasks}", "{task_self_s} of their own time"}},
	{"memory", {"{peak_bytes} in the largest process"}},
	{"I/O", {"{read_bytes} read", "{written_bytes} written"}},
};

struct page {
	const struct table *table;
	const struct terminal *terminal;
	struct strbuf *out;
	bool *used; /* for each row */
};

/* Empty if the summary lacks it. */
static struct cell figure(const struct page *page, const char *name, size_t length)
{
	for (size_t row = 0; row < table_rows(page->table); row++) {
		const struct cell *cells = table_row(page->table, row);

		if (!strncmp(cells[0].text, name, length) && !cells[0].text[length]) {
			page->used[row] = true;
			return cells[1];
		}
	}
	return cell_empty();
}

PRINTF_LIKE(2) static struct cell named(const struct page *page, const char *format, ...)
{
	struct strbuf name = {0};
	va_list args;

	va_start(args, format);
	strbuf_vformat(&name, format, args);
	va_end(args);
	struct cell cell = figure(page, name.data, name.length);

	strbuf_release(&name);
	return cell;
}

static void add_phrase(const struct page *page, const char *phrase, struct strbuf *text)
{
	size_t start = text->length;

	strbuf_add(text, start ? ", " : "");
	while (*phrase) {
		if (*phrase != '{') {
			strbuf_char(text, *phrase++);
			continue;
		}
		bool omits_zero = phrase[1] == '+';
		size_t length = strcspn(phrase += 1 + omits_zero, "}");
		struct cell cell = figure(page, phrase, length);

		if (cell.type == CELL_EMPTY || (omits_zero && cell_value(cell) == 0)) {
			text->length = start;
			return;
		}
		render_cell_text(text, cell);
		phrase += length + 1;
	}
}

static void write_label(const struct page *page, const char *label)
{
	render_style(page->out, page->terminal, STYLE_BOLD);
	strbuf_format(page->out, "  %-*s", LABEL_WIDTH, label);
	render_style(page->out, page->terminal, STYLE_PLAIN);
}

/* Empties the text. */
static void write_line(const struct page *page, const char *label, struct strbuf *text)
{
	if (!text->length)
		return;
	write_label(page, label);
	render_wrapped(page->out, strbuf_text(text), LABEL_WIDTH + 2, page->terminal->width);
	strbuf_char(page->out, '\n');
	text->length = 0;
}

static void add_count(const struct page *page, const char *name, const char *one, int64_t least,
		      struct strbuf *text)
{
	struct cell count = named(page, "%s", name);

	if (count.type == CELL_EMPTY || count.integer < least)
		return;
	strbuf_add(text, text->length ? ", " : "");
	render_cell_text(text, count);
	strbuf_format(text, " %s", count.integer == 1 ? one : name);
}

static void write_job(const struct page *page, struct strbuf *text)
{
	struct cell command = named(page, "command");
	int64_t ranks = named(page, "ranks").integer;

	if (command.type != CELL_EMPTY)
		render_symbol(text, command.text, 2 * (page->terminal->width - LABEL_WIDTH - 2));
	write_line(page, "command", text);
	add_phrase(page, "{state}", text);
	add_count(page, "ranks", "rank", 2, text);
	add_count(page, "processes", "process", ranks > 1 ? ranks + 1 : 1, text);
	add_count(page, "threads", "thread", 1, text);
	add_count(page, "hosts", "host", 2, text);
	if (named(page, "repeats").integer > 1)
		add_phrase(page, "mean of {repeats} repeats", text);
	write_line(page, "job", text);
}

static void write_core_wait(const struct page *page, struct strbuf *text)
{
	if (cell_value(named(page, "core_wait_pct")) >= 100 * NOTABLE_CORE_WAIT)
		add_phrase(
			page,
			"threads waited for a core {core_wait_pct} of the time that they could run",
			text);
	write_line(page, "busy host", text);
}

static void write_top_functions(const struct page *page, struct strbuf *text)
{
	size_t bar = page->terminal->interactive ? BAR_WIDTH + 1 : 0;
	struct cell name;

	add_phrase(page, "by {source}", text);
	write_line(page, "hot spots", text);
	for (int i = 1; (name = named(page, "top_%d", i)).type != CELL_EMPTY; i++) {
		double share = cell_value(named(page, "top_%d_pct", i));

		strbuf_format(page->out, "%*.1f%% ", LABEL_WIDTH, share);
		if (bar) {
			render_bar(page->out, page->terminal, share / 100, BAR_WIDTH);
			strbuf_char(page->out, ' ');
		}
		render_symbol(page->out, name.text, page->terminal->width - LABEL_WIDTH - 2 - bar);
		strbuf_char(page->out, '\n');
	}
}

static void write_advice(const struct page *page, struct strbuf *text)
{
	bool is_list = named(page, "advice_2").type != CELL_EMPTY;
	struct cell message;

	for (int i = 1; (message = named(page, "advice_%d", i)).type != CELL_EMPTY; i++) {
		struct cell cost = named(page, "advice_%d_s", i),
			    where = named(page, "advice_%d_where", i);
		bool has_where = cell_is_text(where) &&
				 !(cell_is_text(message) && strstr(message.text, where.text));

		if (is_list)
			strbuf_format(text, "%d. ", i);
		if (cell_value(cost) > 0) {
			render_cell_text(text, cost);
			strbuf_add(text, has_where ? " " : ": ");
		}
		if (has_where) {
			strbuf_add(text, "at ");
			render_symbol(text, where.text, page->terminal->width / 2);
			strbuf_add(text, ": ");
		}
		render_cell_text(text, message);
		write_line(page, i == 1 ? "advice" : "", text);
	}
}

/* The view that follows up on what the summary found. */
static const char *next_view(const struct page *page)
{
	const char *state = named(page, "state").text;

	if (named(page, "mpi_s").type != CELL_EMPTY && state &&
	    (!strcmp(state, "killed") || !strcmp(state, "running")))
		return " --view hang";
	if (named(page, "findings").integer > 0)
		return " --view advice";
	if (state && !strcmp(state, "failed") && named(page, "ranks").integer > 1)
		return " --view ranks";
	return cell_value(named(page, "mpi_pct")) >= 50 ? " --view sites" : "";
}

static void write_page(const struct page *page)
{
	struct strbuf text = {0};

	write_job(page, &text);
	for (const struct summary_line *line = lines; line < lines + COUNT_OF(lines); line++) {
		for (size_t i = 0; i < MOST_PHRASES && line->phrases[i]; i++)
			add_phrase(page, line->phrases[i], &text);
		write_line(page, line->label, &text);
	}
	write_core_wait(page, &text);
	write_top_functions(page, &text);
	write_advice(page, &text);
	strbuf_release(&text);
}

void render_summary(const struct table *summary, const char *next, const struct terminal *terminal,
		    struct strbuf *out)
{
	struct page page = {summary, terminal, out, xcalloc(table_rows(summary), sizeof(bool))};
	struct strbuf input = {0};

	write_page(&page);
	write_label(&page, "next");
	strbuf_format(out, "hpcprof report%s", next_view(&page));
	if (*next) {
		escape_shell(&input, next);
		strbuf_char(out, ' ');
		escape_terminal(out, strbuf_text(&input));
	}
	strbuf_char(out, '\n');
	strbuf_release(&input);
	free(page.used);
}

/* `report` adds the figures that the one screen leaves out. */
static bool print(const struct run *run, const struct view_options *options,
		  const struct table *table, const struct terminal *terminal, struct strbuf *out)
{
	struct page page = {table, terminal, out, NULL};
	struct strbuf text = {0};

	if (options->filter || options->exclude)
		return false;
	page.used = xcalloc(table_rows(table), sizeof(bool));
	write_page(&page);
	strbuf_char(out, '\n');
	for (size_t row = 0; row < table_rows(table); row++) {
		if (page.used[row])
			continue;
		text.length = 0;
		render_cell_text(&text, table_row(table, row)[1]);
		strbuf_format(out, "  %-26s ", table_row(table, row)[0].text);
		render_wrapped(out, strbuf_text(&text), 29, terminal->width);
		strbuf_char(out, '\n');
	}
	(void)run;
	strbuf_release(&text);
	free(page.used);
	return true;
}

REGISTER(text_layout, summary) = {"summary", print};
