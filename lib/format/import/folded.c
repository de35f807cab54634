/* folded.c: folded stacks, "root;caller;leaf COUNT". */
#include "format/import/costs.h"
#include "format/import/text.h"
#include "format/importer.h"

struct reader {
	struct lines *file;
	struct process *process;
	struct cost_index costs;
	struct strtab names; /* a name's id is its frame's */
	/* Stacks mostly come sorted, so a line shares its outer frames with the one before. */
	struct strbuf previous;
	VEC(struct step {
		size_t end; /* of the frame in `previous` */
		uint32_t path;
	}) steps;
	size_t columns; /* 2 in a differential file */
	bool fractional; /* the weights are in thousandths */
	int64_t total;
};

static size_t trailing_numbers(struct text line)
{
	size_t count = 0;
	int64_t value;

	while (count < 2 && text_number(text_take_last_word(&line), 0, &value) &&
	       text_trim(line).length)
		count++;
	return count;
}

/* How many counts end every line of the file's start. */
static size_t count_columns(struct text start)
{
	const char *last = memrchr(start.at, '\n', start.length);
	size_t columns = 2, lines = 0;
	struct text line;

	if (last)
		start = text_before(start, last);
	for (; columns && text_take_line(&start, &line); lines++)
		columns = MIN(columns, trailing_numbers(line));
	return lines ? columns : 0;
}

static bool recognises(const char *name, const char *start, size_t length)
{
	struct text text = {start, length}, line;

	(void)name;
	if (memchr(start, '\0', length) || !text_take_line(&text, &line))
		return false;
	if (!memchr(line.at, ';', line.length))
		return count_columns((struct text){start, length}) > 0;
	/* A stack may be longer than what is shown here. */
	return trailing_numbers(line) || (!text.length && length >= IMPORT_PEEK_BYTES / 2);
}

static size_t common_length(const char *a, const char *b, size_t most)
{
	size_t length = 0;

	while (length + 8 <= most && !memcmp(a + length, b + length, 8))
		length += 8;
	while (length < most && a[length] == b[length])
		length++;
	return length;
}

static uint32_t frame_of(struct reader *reader, struct text name)
{
	struct process *process = reader->process;
	uint32_t id;

	if (!name.length)
		name = (struct text){"[unknown]", strlen("[unknown]")};
	id = strtab_intern(&reader->names, name.at, name.length);
	if (id == process->frames.count)
		*vec_add(&process->frames) = (struct frame){
			.kind = FRAME_CODE,
			.module = NONE,
			.name = arena_copy(&process->arena, name.at, name.length),
		};
	return id;
}

/*
 * Goes on through the frames of `stack` for as long as each is the first child of the one before,
 * which comes right after its parent: those need neither be cut out nor be looked up.
 */
static void follow_first_children(struct reader *reader, struct text stack, struct step *step)
{
	const struct path *paths = reader->process->paths.at;

	for (uint32_t next = step->path + 1;
	     next < reader->process->paths.count && paths[next].parent == step->path &&
	     reader->steps.count < IMPORT_DEPTH_LIMIT;
	     next++) {
		const struct strtab_entry *name = &reader->names.strings.at[paths[next].frame];
		size_t start = step->end + 1, end = start + name->length;

		if (end > stack.length || (end < stack.length && stack.at[end] != ';') ||
		    !bytes_equal(name->text, stack.at + start, name->length))
			return;
		*vec_add(&reader->steps) = *step = (struct step){end, next};
	}
}

/* NONE if the stack is too deep. */
static uint32_t path_of(struct reader *reader, struct text stack)
{
	size_t common = common_length(stack.at, strbuf_text(&reader->previous),
				      MIN(stack.length, reader->previous.length));
	struct step step = {.end = SIZE_MAX, .path = NONE};

	while (reader->steps.count && reader->steps.at[reader->steps.count - 1].end >= common)
		reader->steps.count--;
	if (reader->steps.count)
		step = reader->steps.at[reader->steps.count - 1];
	do {
		struct text name = text_from(stack, stack.at + (step.end + 1));
		const char *end = memchr(name.at, ';', name.length);

		if (reader->steps.count == IMPORT_DEPTH_LIMIT)
			return NONE;
		name = end ? text_before(name, end) : name;
		step.end = text_end(name) - stack.at;
		step.path = process_path(reader->process, step.path, frame_of(reader, name));
		*vec_add(&reader->steps) = step;
		follow_first_children(reader, stack, &step);
	} while (step.end < stack.length);
	reader->previous.length = common;
	strbuf_bytes(&reader->previous, stack.at + common, stack.length - common);
	return step.path;
}

static int use_thousandths(struct reader *reader, struct error *err)
{
	if (reader->total > IMPORT_AMOUNT_LIMIT / 1000)
		return lines_fail(reader->file, err, "the counts are too large to have fractions");
	reader->fractional = true;
	reader->total *= 1000;
	vec_each(cost, &reader->process->costs)
		cost->self *= 1000;
	vec_each(metric, &reader->process->metrics)
		metric->unit = "thousandths";
	return 0;
}

static int read_line(struct reader *reader, struct text line, struct error *err)
{
	struct text words[2] = {line, line};
	size_t columns = MIN(reader->columns, COUNT_OF(words));
	uint32_t path;

	for (size_t i = 0; i < columns; i++)
		words[i] = text_take_last_word(&line);
	/* perf leaves some frames a blank for a name. */
	if (!text_drop_suffix(&(struct text){line.at, line.length}, ";  "))
		line = text_trim(line);
	else
		line.length--;
	path = path_of(reader, line);
	if (path == NONE)
		return lines_fail(reader->file, err, "a stack has over %d frames",
				  IMPORT_DEPTH_LIMIT);
	for (size_t i = 0; i < columns; i++) {
		int64_t weight, thousandths;
		struct cost *cost;

		if (!text_number(words[i], 0, &weight) || words[i].at[0] == '-')
			return lines_fail(reader->file, err,
					  "expected a count after the stack, got '%.*s'",
					  TEXT_EXCERPT(words[i]));
		if (!text_number(words[i], 3, &thousandths))
			thousandths = INT64_MAX;
		else if (thousandths % 1000 && !reader->fractional &&
			 use_thousandths(reader, err) < 0)
			return -1;
		if (add_amount(reader->file, &reader->total,
			       reader->fractional ? thousandths : weight, err) < 0)
			return -1;
		cost = cost_index_get(&reader->costs, reader->process, 0, i, path);
		cost->count += weight;
		cost->self += reader->fractional ? thousandths : weight;
	}
	return 0;
}

static int read_folded(struct lines *file, struct import *import, struct error *err)
{
	struct reader reader = {.file = file, .process = import->process};
	long peeked = lines_peek(file, IMPORT_PEEK_BYTES, err);
	struct text line;
	int status;

	if (peeked < 0)
		return -1;
	line = (struct text){file->next, MIN(peeked, IMPORT_PEEK_BYTES)};
	reader.columns = count_columns(line) == 2 ? 2 : 1;
	vec_add(&reader.process->threads);
	process_metric(reader.process, SOURCE_SAMPLES, reader.columns == 2 ? "after" : "stacks",
		       "count");
	if (reader.columns == 2) {
		process_metric(reader.process, SOURCE_SAMPLES, "before", "count");
		process_warn(reader.process,
			     "each stack has two counts, read as the metrics 'before' and 'after'");
	}
	while ((status = text_next_line(file, &line, err)) > 0) {
		line = text_trim(line);
		if (!line.length || line.at[0] == '#')
			continue;
		if (file->unterminated && trailing_numbers(line) < reader.columns)
			break;
		if ((status = read_line(&reader, line, err)) < 0)
			break;
	}
	importer_note_end(file, import, status > 0);
	cost_index_release(&reader.costs);
	strtab_release(&reader.names);
	strbuf_release(&reader.previous);
	vec_release(&reader.steps);
	return MIN(status, 0);
}

REGISTER(importer, folded) = {
	.name = "folded",
	.last_resort = true,
	.recognises = recognises,
	.identify = importer_identify_by_name,
	.read = read_folded,
};
