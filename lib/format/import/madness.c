/* madness.c: the task traces of MADNESS, one file per rank and one line per task. */
#include "format/import/intervals.h"
#include "format/import/text.h"
#include "format/importer.h"

enum { MOST_THREADS = 1 << 16 };

struct row {
	struct text name;
	int64_t thread, threads, submit_ns, start_ns, stop_ns;
};

/* Returns what is wrong, with the text at fault, or NULL. Only the name may hold blanks. */
static const char *parse_row(struct text line, struct row *row, struct text *word)
{
	int64_t *times[] = {&row->stop_ns, &row->start_ns, &row->submit_ns};

	*word = text_take_word(&line);
	if (!text_number(*word, 0, &row->thread) || row->thread < -1 || row->thread >= MOST_THREADS)
		return "a thread's number";
	*word = text_take_word(&line);
	if (!text_starts(*word, "0x") && !text_starts(*word, "0X") && !text_is(*word, "0"))
		return "an address";
	for (size_t i = 0; i < COUNT_OF(times); i++)
		if (!text_take_last_number(&line, 9, times[i], word) || *times[i] < 0)
			return "a time in seconds";
	if (!text_take_last_number(&line, 0, &row->threads, word) || row->threads < 1 ||
	    row->threads > MOST_THREADS || memchr(word->at, '.', word->length))
		return "a count of threads";
	row->name = text_trim(line);
	return NULL;
}

/* From NAME_<rank>x<threads>. Returns where the rank stands, or NULL. */
static const char *parse_name(const char *path, int64_t *rank, int64_t *threads)
{
	struct text name = text_file_name(path);

	for (const char *mark; (mark = memrchr(name.at, '_', name.length));) {
		struct text rest = text_from(name, mark + 1);

		if (text_take_digits(&rest, rank) && text_drop_prefix(&rest, "x") &&
		    text_take_digits(&rest, threads))
			return mark + 1;
		name = text_before(name, mark);
	}
	return NULL;
}

static bool recognises(const char *name, const char *start, size_t length)
{
	struct text text = {start, length}, line, word;
	struct row row;

	if (!length)
		return parse_name(name, &row.thread, &row.threads);
	return text_take_line(&text, &line) && !parse_row(line, &row, &word);
}

static int identify(struct lines *file, struct import_identity *identity, struct error *err)
{
	int64_t threads;
	const char *rank = parse_name(file->name, &identity->rank, &threads);

	if (!rank)
		return importer_identify_by_name(file, identity, err);
	identity->origin = xformat("%.*s%%", (int)(rank - file->name), file->name);
	return 0;
}

struct reader {
	struct lines *file;
	struct process *process;
	struct intervals intervals;
	struct strtab names; /* a name's id is its frame's */
	int64_t total_ns;
};

/* The main thread, -1 in the file, is thread 0. */
static void have_threads(struct process *process, int64_t count)
{
	for (int64_t tid = (int64_t)process->threads.count - 1; tid + 1 < count; tid++)
		*vec_add(&process->threads) = (struct thread){
			.tid = tid,
			.name = tid < 0 ? "main"
					: arena_format(&process->arena, "pool %d", (int)tid),
		};
}

static int add_row(struct reader *reader, const struct row *row, struct error *err)
{
	struct process *process = reader->process;
	uint32_t frame = strtab_intern(&reader->names, row->name.at, row->name.length);
	int64_t ns;

	if (row->stop_ns < row->start_ns)
		return lines_fail(reader->file, err, "the task stops before it starts");
	if (__builtin_mul_overflow(row->stop_ns - row->start_ns, row->threads, &ns))
		ns = INT64_MAX;
	if (add_amount(reader->file, &reader->total_ns, ns, err) < 0 ||
	    add_amount(reader->file, &reader->total_ns, llabs(row->start_ns - row->submit_ns),
		       err) < 0)
		return -1;
	if (frame == process->frames.count)
		*vec_add(&process->frames) = (struct frame){
			.kind = FRAME_TASK,
			.module = NONE,
			.name = row->name.length ? arena_copy(&process->arena, row->name.at,
							      row->name.length)
						 : "[unknown]",
		};
	have_threads(process, row->thread + 2);
	*vec_add(&reader->intervals) = (struct interval){
		.start_ns = row->start_ns,
		.end_ns = row->stop_ns,
		.submit_ns = row->submit_ns,
		.thread = row->thread + 1,
		.frame = frame,
		.group = row->thread + 1,
		.weight = row->threads,
	};
	return 0;
}

/* Times are written with six decimals, so fewer show that the last line was cut. */
static bool ends_whole(struct text line)
{
	struct text stop = text_take_last_word(&line);

	return stop.length > 7 && text_end(stop)[-7] == '.';
}

static int read_madness(struct lines *file, struct import *import, struct error *err)
{
	struct reader reader = {.file = file, .process = import->process};
	struct process *process = import->process;
	struct text line, word;
	struct row row;
	int status;

	while ((status = text_next_line(file, &line, err)) > 0) {
		const char *expected;

		line = text_trim(line);
		if (!line.length || line.at[0] == '#')
			continue;
		expected = parse_row(line, &row, &word);
		if (file->unterminated && (expected || !ends_whole(line)))
			break;
		status = expected ? lines_fail(file, err, "expected %s, got '%.*s'", expected,
					       TEXT_EXCERPT(word))
				  : add_row(&reader, &row, err);
		if (status < 0)
			break;
	}
	importer_note_end(file, import, status > 0);
	if (!file->number) {
		process->head.state = STATE_KILLED;
		process_warn(process, "its trace is empty: MADNESS writes it only at a clean end");
	}
	if (status >= 0)
		intervals_account(&reader.intervals, process->threads.count, process,
				  import->wants_timeline);
	vec_release(&reader.intervals);
	strtab_release(&reader.names);
	return MIN(status, 0);
}

REGISTER(importer, madness) = {
	.name = "madness",
	.has_timeline = true,
	.recognises = recognises,
	.identify = identify,
	.read = read_madness,
};
