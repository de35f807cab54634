/*
 * perf.c: the text of `perf script`. A file is one process, with a thread for each tid.
 *
 * Frames are named as in flame graphs, under the command's name, so that the two can be compared.
 */
#include <ctype.h>

#include "format/import/costs.h"
#include "format/import/text.h"
#include "format/importer.h"

struct header {
	struct text command, event;
	struct text rest; /* a tracepoint's fields, or the only frame */
	int64_t tid, time_ns, period; /* the last two are -1 if absent */
};

struct frames {
	uint32_t first, count; /* in reader.frames, outermost first */
};

struct reader {
	struct lines *file;
	struct process *process;
	struct cost_index costs;
	struct idmap threads;
	/* What follows the address on a frame's line, and the frames that it stands for. */
	struct strtab symbols;
	VEC(struct frames) symbol_frames;
	VEC(uint32_t) frames;
	struct strtab events, commands;
	VEC(uint32_t) command_paths;
	struct strbuf name, library;
	int64_t first_ns, last_ns, total;

	bool in_sample, java;
	uint32_t thread, metric, root;
	int64_t weight;
	VEC(uint32_t) stack; /* symbols, innermost first */
};

/* "PID", "PID/TID" or "-1". */
static bool parse_tid(struct text word, int64_t *tid)
{
	const char *slash = memchr(word.at, '/', word.length);

	if (slash && !text_number(text_before(word, slash), 0, tid))
		return false;
	word = slash ? text_from(word, slash + 1) : word;
	*tid = -1;
	return text_is(word, "-1") || (text_take_digits(&word, tid) && !word.length);
}

/* What follows the tid: [CPU] TIME: PERIOD EVENT:, of which the time or the event must be there. */
static bool parse_after_tid(struct text line, struct header *header)
{
	struct text word = text_take_word(&line), part = word;
	int64_t number;

	header->time_ns = header->period = -1;
	if (text_drop_prefix(&part, "[") && text_drop_suffix(&part, "]") &&
	    text_number(part, 0, &number))
		word = text_take_word(&line);
	part = word;
	if (text_drop_suffix(&part, ":") && text_number(part, 9, &header->time_ns))
		word = text_take_word(&line);
	header->rest = text_from(line, word.at);
	part = word;
	if (text_take_digits(&part, &header->period) && !part.length)
		word = text_take_word(&line);
	else
		header->period = -1;
	header->event = word;
	if (text_drop_suffix(&header->event, ":") && header->event.length &&
	    !is_digit(header->event.at[0])) {
		header->rest = line;
		return true;
	}
	header->event.length = 0;
	if (word.length)
		header->period = -1;
	return header->time_ns >= 0;
}

static bool parse_header(struct text line, struct header *header)
{
	line = text_trim(line);
	header->command = text_take_word(&line);
	while (line.length) {
		struct text word = text_take_word(&line);

		if (parse_tid(word, &header->tid) && parse_after_tid(line, header))
			return true;
		header->command.length = text_end(word) - header->command.at;
	}
	return false;
}

/* Leaves what follows the address. False if the line is no frame. */
static bool drop_address(struct text *line)
{
	const char *at = line->at, *end = text_end(*line);

	while (at < end && isxdigit((unsigned char)*at))
		at++;
	if (at == line->at || (at < end && !is_blank(*at)))
		return false;
	*line = text_trim(text_from(*line, at));
	return true;
}

static bool recognises(const char *name, const char *start, size_t length)
{
	struct text text = {start, length}, line;
	struct header header;
	int64_t count;

	(void)name;
	if (!text_take_line(&text, &line) || !parse_header(line, &header))
		return false;
	/* A folded stack could pass for a header that has no time. */
	return header.time_ns >= 0 || !text_number(text_take_last_word(&line), 0, &count);
}

/* Removes the last parenthesised part and returns what is in it, which may hold parentheses too. */
static struct text take_binary(struct text *symbol)
{
	size_t depth = 0;

	if (!symbol->length || text_end(*symbol)[-1] != ')')
		return (struct text){"", 0};
	for (const char *at = text_end(*symbol); at-- > symbol->at;) {
		depth += (*at == ')') - (*at == '(');
		if (!depth && (at == symbol->at || is_blank(at[-1]))) {
			struct text binary = {at + 1, text_end(*symbol) - at - 2};

			*symbol = text_trim(text_before(*symbol, at));
			text_drop_suffix(&binary, " (deleted)");
			return binary;
		}
		if (!depth)
			break;
	}
	return (struct text){"", 0};
}

static void drop_offset(struct text *symbol)
{
	struct text rest = *symbol;

	while (rest.length && isxdigit((unsigned char)text_end(rest)[-1]))
		rest.length--;
	if (text_drop_suffix(&rest, "+0x"))
		*symbol = rest;
}

static bool follows(struct text name, const char *at, const char *word)
{
	struct text before = text_before(name, at);

	return text_drop_suffix(&before, word);
}

/* Cuts at the parenthesis that opens the arguments. */
static struct text without_arguments(struct text name)
{
	size_t depth = 0;

	for (const char *at = name.at; at < text_end(name); at++) {
		struct text rest = text_from(name, at);

		if (follows(name, at, "operator")) {
			at += text_starts(rest, "()") ? 2 : 0;
			while (at < text_end(name) && strchr("<>=-", *at))
				at++;
			if (at == text_end(name))
				break;
			rest = text_from(name, at);
		}
		if (*at == '<' || *at == '{')
			depth++;
		else if ((*at == '>' || *at == '}') && depth)
			depth--;
		else if (*at == '(' && !depth && at > name.at && at[-1] != '.' &&
			 !text_starts(rest, "(anonymous namespace)"))
			return text_before(name, at);
	}
	return name;
}

static void add_frame(struct reader *reader, struct text name, bool inlined)
{
	struct frame frame = {.kind = FRAME_CODE, .module = NONE};

	frame.library = strbuf_text(&reader->library);
	frame.flags = inlined ? FRAME_INLINED : 0;
	reader->name.length = 0;
	if (!name.length || text_is(name, "[unknown]")) {
		strbuf_format(&reader->name, "[%s]", *frame.library ? frame.library : "unknown");
	} else {
		name = without_arguments(name);
		if (reader->java && memchr(name.at, '/', name.length))
			text_drop_prefix(&name, "L");
		for (const char *at = name.at; at < text_end(name); at++)
			if (*at != '"' && *at != '\'')
				strbuf_char(&reader->name, *at == ';' ? ':' : *at);
	}
	frame.name = strbuf_text(&reader->name);
	*vec_add(&reader->frames) = process_frame(reader->process, &frame);
}

static struct frames parse_symbol(struct reader *reader, struct text symbol)
{
	struct frames frames = {.first = reader->frames.count};
	struct text binary = take_binary(&symbol);
	const char *slash = memrchr(binary.at, '/', binary.length), *arrow;
	bool inlined = text_is(binary, "inlined"), compiled_at_run_time;

	binary = slash ? text_from(binary, slash + 1) : binary;
	compiled_at_run_time = text_starts(binary, "perf-") && text_find(binary, ".map");
	reader->library.length = 0;
	if (!inlined && !text_is(binary, "[unknown]"))
		strbuf_bytes(&reader->library, binary.at, binary.length);
	drop_offset(&symbol);
	while (compiled_at_run_time && (arrow = text_find(symbol, "->"))) {
		add_frame(reader, text_before(symbol, arrow), inlined);
		symbol = text_from(symbol, arrow + 2);
		inlined = true;
	}
	add_frame(reader, symbol, inlined);
	frames.count = reader->frames.count - frames.first;
	return frames;
}

static void push_symbol(struct reader *reader, struct text symbol)
{
	uint32_t id = strtab_intern(&reader->symbols, symbol.at, symbol.length);

	if (id == reader->symbol_frames.count)
		*vec_add(&reader->symbol_frames) = parse_symbol(reader, symbol);
	*vec_add(&reader->stack) = id;
}

static void end_sample(struct reader *reader)
{
	uint32_t path = reader->root;
	struct cost *cost;

	if (!reader->in_sample)
		return;
	while (reader->stack.count) {
		struct frames frames =
			reader->symbol_frames.at[reader->stack.at[--reader->stack.count]];

		for (uint32_t i = 0; i < frames.count; i++)
			path = process_path(reader->process, path,
					    reader->frames.at[frames.first + i]);
	}
	cost = cost_index_get(&reader->costs, reader->process, reader->thread, reader->metric,
			      path);
	cost->count++;
	cost->self += reader->weight;
	reader->in_sample = false;
}

/* Any other event has only modifiers after its colon. */
static bool is_tracepoint(const char *event)
{
	const char *colon = strchr(event, ':');

	return colon && colon[strspn(colon, ":ukhIGHpPSDWeb")];
}

static uint32_t metric_of(struct reader *reader, const struct header *header)
{
	struct process *process = reader->process;
	struct text event = header->event.length ? header->event : (struct text){"samples", 7};
	uint32_t id = strtab_intern(&reader->events, event.at, event.length);
	char *name, *unit;

	if (id < process->metrics.count)
		return id;
	name = arena_copy(&process->arena, event.at, event.length);
	unit = arena_string(&process->arena, name);
	unit[strcspn(unit, ":")] = '\0';
	for (char *at = unit; *at; at++)
		*at = isalnum((unsigned char)*at) ? *at : '_';
	*vec_add(&process->metrics) = (struct metric){SOURCE_SAMPLES, name, unit};
	if (header->period < 0)
		process->metrics.at[id].unit = "samples";
	else if (!strcmp(unit, "cpu_clock") || !strcmp(unit, "task_clock"))
		process->metrics.at[id].unit = "ns";
	else if (is_tracepoint(name))
		process->metrics.at[id].unit = "events";
	return id;
}

static uint32_t root_of(struct reader *reader, struct text command)
{
	struct process *process = reader->process;
	uint32_t id = strtab_intern(&reader->commands, command.at, command.length);

	if (id == reader->command_paths.count) {
		char *name = arena_copy(&process->arena, command.at, command.length);

		for (char *at = name; (at = strchr(at, ' '));)
			*at = '_';
		*vec_add(&reader->command_paths) = process_path(
			process, NONE,
			process_frame(process, &(struct frame){FRAME_CODE, NONE, .name = name,
							       .library = "[command]"}));
		if (!id)
			process->head.program = name;
	}
	return reader->command_paths.at[id];
}

static int begin_sample(struct reader *reader, const struct header *header, struct error *err)
{
	struct process *process = reader->process;
	struct text rest = text_trim(header->rest);

	end_sample(reader);
	reader->thread = idmap_intern(&reader->threads, header->tid, process->threads.count);
	if (reader->thread == process->threads.count)
		*vec_add(&process->threads) = (struct thread){
			.tid = header->tid,
			.name = arena_copy(&process->arena, header->command.at,
					   header->command.length),
		};
	if (header->time_ns >= 0) {
		reader->first_ns = MIN(reader->first_ns, header->time_ns);
		reader->last_ns = MAX(reader->last_ns, header->time_ns);
	}
	reader->in_sample = true;
	reader->java = text_starts(header->command, "java");
	reader->metric = metric_of(reader, header);
	reader->root = root_of(reader, header->command);
	reader->weight = header->period < 0 ? 1 : header->period;
	if (rest.length && text_end(rest)[-1] == ')' && drop_address(&rest)) {
		push_symbol(reader, rest);
		end_sample(reader);
	}
	return add_amount(reader->file, &reader->total, reader->weight, err);
}

static void read_comment(struct process *process, struct text line)
{
	if (text_drop_prefix(&line, "# hostname : "))
		process->head.host = arena_copy(&process->arena, line.at, line.length);
	else if (text_drop_prefix(&line, "# cmdline : "))
		process_set_info(process, "command",
				 arena_copy(&process->arena, line.at, line.length));
	else if (text_drop_prefix(&line, "# cpudesc : "))
		process_set_info(process, "cpu", arena_copy(&process->arena, line.at, line.length));
}

static int read_line(struct reader *reader, struct text raw, struct error *err)
{
	struct text line = text_trim(raw), symbol = line;
	/* A command such as "dd" or "cc1" looks like an address, so only a tab settles it. */
	bool surely_frame = reader->in_sample && raw.length && raw.at[0] == '\t';
	struct header header;

	if (!line.length) {
		end_sample(reader);
	} else if (raw.at[0] == '#') {
		read_comment(reader->process, line);
	} else if (!surely_frame && parse_header(line, &header)) {
		return begin_sample(reader, &header, err);
	} else if (reader->in_sample && drop_address(&symbol)) {
		if (reader->stack.count == IMPORT_DEPTH_LIMIT)
			return lines_fail(reader->file, err, "a stack has over %d frames",
					  IMPORT_DEPTH_LIMIT);
		push_symbol(reader, symbol);
	} else if (!is_blank(raw.at[0]) || !reader->process->threads.count) {
		/* Indented lines of other kinds are source lines or registers. */
		return lines_fail(reader->file, err, "expected a sample or a frame, got '%.*s'",
				  TEXT_EXCERPT(line));
	}
	return 0;
}

static void release_reader(struct reader *reader)
{
	cost_index_release(&reader->costs);
	idmap_release(&reader->threads);
	strtab_release(&reader->symbols);
	strtab_release(&reader->events);
	strtab_release(&reader->commands);
	strbuf_release(&reader->name);
	strbuf_release(&reader->library);
	vec_release(&reader->symbol_frames);
	vec_release(&reader->frames);
	vec_release(&reader->command_paths);
	vec_release(&reader->stack);
}

static int read_perf(struct lines *file, struct import *import, struct error *err)
{
	struct reader reader = {.file = file, .process = import->process, .first_ns = INT64_MAX};
	struct text line;
	int status;

	while ((status = text_next_line(file, &line, err)) > 0) {
		if (file->unterminated && (!line.length || text_end(line)[-1] != ')'))
			break;
		if ((status = read_line(&reader, line, err)) < 0)
			break;
	}
	importer_note_end(file, import, status > 0);
	/* A stack that lacks its outer frames would hang in the wrong place. */
	if (!import->process->cut)
		end_sample(&reader);
	if (reader.last_ns > reader.first_ns)
		import->process->head.wall_ns = reader.last_ns - reader.first_ns;
	release_reader(&reader);
	return MIN(status, 0);
}

REGISTER(importer, perf) = {
	.name = "perf",
	.recognises = recognises,
	.identify = importer_identify_by_name,
	.read = read_perf,
};
