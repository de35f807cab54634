#include "launch/plan.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/pattern.h"
#include "base/ranges.h"
#include "collect/events.h"
#include "format/input.h"
#include "format/select.h"

#define DEFAULT_PLAN \
	{ \
		.output = DEFAULT_COLLECTION, .repeats = 1, \
		.settings = {.clock = "cpu", .throttle_calls = 100000, .throttle_us = 10}, \
	}

enum { JOB_ID_BYTES = 100 };

struct plan plan = DEFAULT_PLAN;
static const struct plan defaults = DEFAULT_PLAN;

static const char *clock_choice(size_t index)
{
	return (const char *const[]){"cpu", "wall", NULL}[index];
}

static const struct cli_option counting_options[] = {
	CLI_LIST('e', "counters", &plan.settings.counter_events, "EVENTS",
		 "count these events, by perf's names: cycles,instructions"),
	CLI_FLAG(0, "paused", &plan.settings.paused,
		 "measure nothing until the program or --control enables it"),
	CLI_END};

static const struct cli_option reach_options[] = {
	CLI_FLAG('q', "quiet", &plan.quiet, "print no summary"),
	CLI_TEXT(0, "control", &plan.control, "CHANNEL",
		 "obey enable and disable from fifo:CTL[,ACK] or fd:CTL[,ACK], as perf does"),
	CLI_FLAG(0, "mpi", &plan.mpi,
		 "expect MPI although the command shows none, as with a plugin"),
	CLI_END};

const struct cli_option plan_wrapper_options[] = {
	CLI_FILE('o', "output", &plan.output, "DIR",
		 "the collection that gets the run (" DEFAULT_COLLECTION ")"),
	CLI_TEXT(0, "name", &plan.label, "LABEL",
		 "label the run, for report and diff; clean spares it"),
	CLI_TEXT(0, "job", &plan.job, "ID", "put all processes with this id into one run"),
	CLI_INTEGER('r', "repeat", &plan.repeats, "N", 1, 100000,
		    "run the command N times, into one run"),
	CLI_INTEGER(0, "warmup", &plan.warmups, "N", 0, 100000, "first run it N times unmeasured"),
	CLI_GROUP(counting_options),
	CLI_GROUP(reach_options),
	CLI_END};

const struct cli_option plan_profile_options[] = {
	CLI_INTEGER('F', "rate", &plan.settings.rate_hz, "HZ", 1, 10000,
		    "samples a second in each thread (250)"),
	CLI_CHOICE(0, "clock", &plan.settings.clock, "CLOCK", clock_choice,
		   "wall also samples where threads are blocked"),
	CLI_TEXT(0, "event", &plan.settings.sample_event, "EVENT",
		 "sample on this event in place of time: page-faults"),
	CLI_TEXT(0, "announce", &plan.settings.announce, "REGEX",
		 "print a line as a rank enters a matching MPI call"),
	CLI_FILE(0, "select", &plan.settings.select_file, "FILE",
		 "choose instrumented functions by a TAU selection file"),
	CLI_FLAG(0, "no-throttle", &plan.settings.no_throttle,
		 "time every instrumented call, however short"),
	CLI_INTEGER(0, "throttle-calls", &plan.settings.throttle_calls, "N", 1, 1e15,
		    "stop timing a short function after N calls (100000)"),
	CLI_NUMBER(0, "throttle-us", &plan.settings.throttle_us, "US", 0, 1e9,
		   "a function is short below this many microseconds a call (10)"),
	CLI_END};

const struct cli_option plan_timeline_options[] = {
	CLI_SIZE(0, "limit", &plan.settings.timeline_limit_bytes,
		 "cap each process's timeline (1G, less in a large job)"),
	CLI_FLAG(0, "keep-last", &plan.settings.keep_last,
		 "at the cap, keep the end and not the start"),
	CLI_TEXT(0, "ranks", &plan.settings.timeline_ranks, "LIST",
		 "keep timelines of these ranks only: 0,4-7"),
	CLI_FLAG(0, "compress", &plan.settings.compress,
		 "gzip the timelines once the program has ended"),
	CLI_END};

static const struct cli_option measuring_options[] = {CLI_GROUP(counting_options),
						      CLI_GROUP(plan_profile_options),
						      CLI_GROUP(plan_timeline_options), CLI_END};
static const struct cli_option forwarded_options[] = {CLI_GROUP(measuring_options),
						      CLI_GROUP(reach_options), CLI_END};

bool plan_is_stat(void)
{
	return !strcmp(plan.tool, "stat");
}

static bool list_has(const struct cli_list *list, const char *text)
{
	vec_each(item, list)
		if (!strcmp(*item, text))
			return true;
	return false;
}

static int split_events(struct cli_list *events, struct error *err)
{
	static struct arena names;
	struct cli_list lists = *events;
	struct perf_event_attr attr;
	int status = 0;

	*events = (struct cli_list){0};
	vec_each(list, &lists)
		for (const char *rest = *list; rest && status == 0;) {
			size_t length = event_name_length(rest);
			/* Braces ask perf for a group, which changes only how it multiplexes. */
			size_t start = strspn(rest, "{ "), end = length;

			while (end > start && strchr("} ", rest[end - 1]))
				end--;
			const char *name = arena_copy(&names, rest + start, end - start);

			status = event_parse(name, &attr, err);
			if (!list_has(events, name))
				*vec_add(events) = name;
			rest = rest[length] ? rest + length + 1 : NULL;
		}
	vec_release(&lists);
	return status;
}

static int check_settings(struct measure_settings *settings, struct error *err)
{
	struct perf_event_attr attr;
	struct ranges ranks = {0};

	if (settings->sample_event && event_parse(settings->sample_event, &attr, err) < 0)
		return -1;
	if (settings->timeline_ranks && ranges_parse(&ranks, settings->timeline_ranks, err) < 0)
		return error_prefix(err, "--ranks");
	vec_release(&ranks);
	if (settings->announce) {
		struct pattern *pattern = pattern_new(settings->announce, err);

		if (!pattern)
			return error_prefix(err, "--announce");
		pattern_free(pattern);
	}
	if (settings->select_file) {
		static char absolute[PATH_MAX];

		if (!realpath(settings->select_file, absolute) || access(absolute, R_OK) < 0)
			return error_errno(err, "--select: %s", settings->select_file);
		if (select_check(settings->select_file, err) < 0)
			return -1;
		settings->select_file = absolute;
	}
	return split_events(&settings->counter_events, err);
}

int plan_settle(const char *tool, struct error *err)
{
	struct measure_settings *settings = &plan.settings;

	plan.tool = tool;
	settings->timeline = !strcmp(tool, "record");
	if (!*plan.output)
		return error_set(err, "-o needs the name of a folder");
	if (plan.job && (!*plan.job || strlen(plan.job) > JOB_ID_BYTES))
		return error_set(err, "--job needs an id of 1 to %d bytes", JOB_ID_BYTES);
	/* HPCPROF_OPTIONS may hold options of the other wrappers. */
	if (plan_is_stat()) {
		struct measure_settings counting = defaults.settings;

		counting.paused = settings->paused;
		counting.counter_events = settings->counter_events;
		*settings = counting;
		/* Only events can be switched on and off, so take perf's usual ones. */
		if (!settings->counter_events.count && (settings->paused || plan.control))
			*vec_add(&settings->counter_events) = "task-clock,page-faults";
	}
	return check_settings(settings, err);
}

/* Appends the option's word, or one for each item of a list, unless it has its default value. */
static void add_words(const struct cli_option *option, struct cli_list *words, struct arena *arena)
{
	const void *value = option->value;
	const void *initial = (const char *)&defaults + ((const char *)value - (const char *)&plan);
	const char *name = option->name;

	if (option->type == CLI_TYPE_FLAG) {
		if (*(const bool *)value)
			*vec_add(words) = arena_format(arena, "--%s", name);
	} else if (option->type == CLI_TYPE_LIST) {
		vec_each(item, (const struct cli_list *)value)
			*vec_add(words) = arena_format(arena, "--%s=%s", name, *item);
	} else if (option->type == CLI_TYPE_INTEGER || option->type == CLI_TYPE_SIZE) {
		if (*(const long *)value != *(const long *)initial)
			*vec_add(words) =
				arena_format(arena, "--%s=%ld", name, *(const long *)value);
	} else if (option->type == CLI_TYPE_NUMBER) {
		if (*(const double *)value != *(const double *)initial)
			*vec_add(words) =
				arena_format(arena, "--%s=%.15g", name, *(const double *)value);
	} else {
		const char *text = *(const char *const *)value,
			   *usual = *(const char *const *)initial;

		if (text && (!usual || strcmp(text, usual) != 0))
			*vec_add(words) = arena_format(arena, "--%s=%s", name, text);
	}
}

static void add_all_words(const struct cli_option *options, struct cli_list *words,
			  struct arena *arena)
{
	const struct cli_option *option;

	for (size_t i = 0; (option = cli_option_at(options, i)); i++)
		add_words(option, words, arena);
}

void plan_describe(struct strbuf *out)
{
	struct cli_list words = {0};
	struct arena arena = {0};

	add_all_words(measuring_options, &words, &arena);
	vec_each(word, &words) {
		if (word != words.at)
			strbuf_char(out, ' ');
		escape_shell(out, *word);
	}
	vec_release(&words);
	arena_release(&arena);
}

char *plan_encode(const char *const *words, size_t count)
{
	struct cli_list all = {0};
	struct arena arena = {0};
	struct strbuf out = {0};

	*vec_add(&all) = HPCPROF_RELEASE;
	*vec_add(&all) = plan.tool;
	for (size_t i = 0; i < count; i++)
		*vec_add(&all) = words[i];
	add_all_words(forwarded_options, &all, &arena);
	vec_each(word, &all) {
		if (word != all.at)
			strbuf_char(&out, '+');
		for (const unsigned char *c = (const unsigned char *)*word; *c; c++)
			if (isalnum(*c) || strchr("/._-", *c))
				strbuf_char(&out, *c);
			else
				strbuf_format(&out, "%%%02x", *c);
	}
	vec_release(&all);
	arena_release(&arena);
	return strbuf_text(&out);
}

static char *decode_word(char *word)
{
	char *to = word;

	for (const char *from = word; *from; from++, to++) {
		*to = *from;
		if (*from == '%' && from[1] && from[2]) {
			*to = strtol((const char[]){from[1], from[2], '\0'}, NULL, 16);
			from += 2;
		}
	}
	*to = '\0';
	return word;
}

char **plan_decode(const char *encoded, size_t count, struct error *err)
{
	static VEC(char *) words;
	struct cli_args args = {0};

	for (char *rest = xstrdup(encoded), *word; (word = strsep(&rest, "+"));)
		*vec_add(&words) = decode_word(word);
	if (words.count < 2 + count || strcmp(words.at[0], HPCPROF_RELEASE) != 0) {
		error_set(err, "this is hpcprof " HPCPROF_RELEASE
			       ", but another release started the job");
		return NULL;
	}
	vec_add(&words);
	plan.tool = words.at[1];
	plan.settings.timeline = !strcmp(plan.tool, "record");
	int status = cli_parse(forwarded_options, CLI_MIXED, words.at + 2 + count, &args, err);

	free(args.operand);
	return status < 0 ? NULL : words.at + 2;
}
