#include "format/import/tau_file.h"

#include <math.h>

bool tau_parse_banner(struct text line, int64_t *rows, struct text *metric)
{
	line = text_trim(line);
	if (!text_take_digits(&line, rows))
		return false;
	*metric = text_trim(line);
	if (!text_drop_prefix(metric, "templated_functions"))
		return false;
	if (!text_drop_prefix(metric, "_MULTI_"))
		text_drop_prefix(metric, "_");
	if (!metric->length)
		*metric = (struct text){"TIME", strlen("TIME")};
	return true;
}

bool tau_metric_is_time(struct text metric)
{
	static const char *const endings[] = {"TIME",       "TIMERS",         "TIME_OF_DAY",
					      "WALL_CLOCK", "CLOCK_GET_TIME", "Time"};

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (text_drop_suffix(&metric, endings[i]))
			return true;
	return false;
}

/* Quotes inside a name are not escaped, so this is called with all that follows it removed. */
static int take_name(struct tau_file *tau, struct lines *file, struct text line, struct text *name,
		     struct error *err)
{
	*name = text_trim(line);
	if (!text_drop_prefix(name, "\"") || !text_drop_suffix(name, "\""))
		return lines_fail(file, err, "expected a quoted name and five numbers, got '%.*s'",
				  TEXT_EXCERPT(line));
	*name = text_trim(*name);
	name->at = arena_copy(&tau->arena, name->at, name->length);
	return 0;
}

static void take_groups(struct text *line, struct tau_row *row)
{
	struct text rest = *line, groups;
	const char *quote;

	if (!text_drop_suffix(&rest, "\"") || !(quote = memrchr(rest.at, '"', rest.length)))
		return;
	groups = text_from(rest, quote + 1);
	rest = text_before(rest, quote);
	if (!text_drop_suffix(&rest, "GROUP="))
		return;
	*line = rest;
	row->mpi = text_find(groups, "MPI");
	row->parameter = text_find(groups, "TAU_PARAM");
}

static int read_row(struct tau_file *tau, struct lines *file, struct text line, int64_t *sum,
		    struct error *err)
{
	struct tau_row row = {0};
	int64_t unused, *values[] = {&unused, &row.total, &row.self, &unused, &row.calls};

	take_groups(&line, &row);
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		struct text word = text_take_last_word(&line);
		bool is_amount = values[i] == &row.total || values[i] == &row.self;

		if (!text_number(word, is_amount && tau->is_time ? 3 : 0, values[i]))
			return lines_fail(file, err, "expected a number below 2^61, got '%.*s'",
					  TEXT_EXCERPT(word));
		tau->had_negative |= *values[i] < 0;
		*values[i] = MAX(*values[i], 0);
	}
	if (take_name(tau, file, line, &row.name, err) < 0 ||
	    add_amount(file, sum, MAX(row.self, row.calls), err) < 0)
		return -1;
	*vec_add(&tau->rows) = row;
	return 0;
}

static int read_event(struct tau_file *tau, struct lines *file, struct text line, struct error *err)
{
	struct user_event event = {0};
	double count,
		*values[] = {&event.sum_of_squares, &event.mean, &event.min, &event.max, &count};
	struct text name;

	for (size_t i = 0; i < COUNT_OF(values); i++) {
		struct text word = text_take_last_word(&line);
		char *end;

		*values[i] = strtod(word.at, &end);
		if (!word.length || end != text_end(word))
			return lines_fail(file, err, "expected a number, got '%.*s'",
					  TEXT_EXCERPT(word));
	}
	if (take_name(tau, file, line, &name, err) < 0)
		return -1;
	if (count >= 1 && count < (double)IMPORT_AMOUNT_LIMIT &&
	    isfinite(event.min + event.max + event.mean + event.sum_of_squares)) {
		event.name = name.at;
		event.count = (uint64_t)count;
		*vec_add(&tau->events) = event;
	}
	return 0;
}

/* Skips blank lines and headings, but keeps the metadata. */
static int next_line(struct tau_file *tau, struct lines *file, struct text *line, struct error *err)
{
	int status;

	while ((status = text_next_line(file, line, err)) > 0) {
		*line = text_trim(*line);
		if (line->length && line->at[0] != '#')
			break;
		if (line->length && !tau->metadata.length)
			tau->metadata = (struct text){
				arena_copy(&tau->arena, line->at, line->length), line->length};
	}
	return status;
}

/* Reads "COUNT WORD". 0 if the file ends instead. */
static int read_count(struct tau_file *tau, struct lines *file, const char *word, int64_t *count,
		      struct error *err)
{
	struct text line;
	int status = next_line(tau, file, &line, err);
	struct text rest = line;

	if (status <= 0 || (text_take_digits(&rest, count) && text_is(text_trim(rest), word)))
		return status;
	tau->cut = file->unterminated;
	return tau->cut ? 0
			: lines_fail(file, err, "expected a count of %s, got '%.*s'", word,
				     TEXT_EXCERPT(line));
}

/* 1 if all were there. */
static int read_rows(struct tau_file *tau, struct lines *file, int64_t count, bool events,
		     struct error *err)
{
	int64_t sum = 0;

	for (; count > 0; count--) {
		struct text line;
		int status = next_line(tau, file, &line, err);

		if (status <= 0 || (file->unterminated && (!events || count > 1)))
			return MIN(status, 0);
		if ((events ? read_event(tau, file, line, err)
			    : read_row(tau, file, line, &sum, err)) < 0)
			return file->unterminated ? 0 : -1;
	}
	return 1;
}

int tau_file_read(struct tau_file *tau, struct lines *file, struct error *err)
{
	struct text line, metric;
	int64_t count;
	int status;

	*tau = (struct tau_file){0};
	if ((status = next_line(tau, file, &line, err)) < 0)
		return -1;
	if (!status || !tau_parse_banner(line, &count, &metric))
		return lines_fail(file, err, "expected the first line of a TAU profile");
	tau->metric = arena_copy(&tau->arena, metric.at, metric.length);
	tau->is_time = tau_metric_is_time(metric);
	tau->metadata.length = 0;
	status = read_rows(tau, file, count, false, err);
	if (status > 0)
		status = read_count(tau, file, "aggregates", &count, err);
	if (status > 0) {
		status = read_count(tau, file, "userevents", &count, err);
		if (!status && !tau->cut)
			return 0;
	}
	if (status > 0)
		status = read_rows(tau, file, count, true, err);
	tau->cut = !status;
	return MIN(status, 0);
}

void tau_file_release(struct tau_file *tau)
{
	vec_release(&tau->rows);
	vec_release(&tau->events);
	arena_release(&tau->arena);
}

const char *tau_attribute(const struct tau_file *tau, const char *name, struct arena *arena)
{
	static const char *const entities[] = {"&&amp;",   "<&lt;",   ">&gt;",
					       "\"&quot;", "'&apos;", "\n&#xa;"};
	char *key = xformat("<name>%s</name><value>", name), *value = NULL, *out;
	const char *start = tau->metadata.length ? strstr(tau->metadata.at, key) : NULL;

	if (start) {
		struct text rest = {start + strlen(key), strcspn(start + strlen(key), "<")};

		for (out = value = arena_copy(arena, rest.at, rest.length); rest.length; out++) {
			size_t i = 0;

			while (i < COUNT_OF(entities) && !text_drop_prefix(&rest, entities[i] + 1))
				i++;
			*out = *(i < COUNT_OF(entities) ? entities[i] : rest.at);
			rest = text_from(rest, rest.at + (i == COUNT_OF(entities)));
		}
		*out = '\0';
	}
	free(key);
	return value;
}
