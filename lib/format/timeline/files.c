/* files.c: where a timeline's text lies, and going through it record by record. */
#include <unistd.h>

#include "format/input.h"
#include "format/profile.h"
#include "format/timeline/text.h"

static int open_file(struct record_reader *reader, const char *path, struct error *err)
{
	uint64_t offset = reader->timeline->offset;
	const struct strbuf *text = &reader->timeline->text;

	reader->lines = &reader->own;
	if (text->data)
		lines_open_memory(&reader->own, path, text->data, text->length);
	else if (lines_open(&reader->own, path, err) < 0 ||
		 (offset && lines_seek(&reader->own, offset, 0, err) < 0))
		return -1;

	/* A job that is killed at once leaves less than a banner. */
	long held = lines_peek(&reader->own, 64, err);

	if (held >= 0 && held < 64 && !memchr(reader->own.next, '\n', (size_t)held) &&
	    !memcmp(reader->own.next, "hpcprof timeline", (size_t)MIN(held, 16)))
		return 0;
	return held < 0 ? -1 : format_read_banner(&reader->own, "timeline", TIMELINE_FORMAT, err);
}

int records_open(struct record_reader *reader, const struct text_timeline *timeline,
		 struct error *err)
{
	*reader = (struct record_reader){.timeline = timeline, .in_older = timeline->older_path};
	return open_file(reader, timeline_path(timeline, reader->in_older), err);
}

void records_close(struct record_reader *reader)
{
	lines_close(&reader->own);
}

/* The first line end that `then` follows, or any if that is 0. */
static const char *find_end(const char *from, const char *end, char then)
{
	if (!then)
		return memchr(from, '\n', (size_t)(end - from));
	for (; (from = memchr(from, then, (size_t)(end - from))); from++)
		if (from[-1] == '\n')
			return from - 1;
	return NULL;
}

static int skip_blanks(struct lines *lines, struct error *err)
{
	for (long held; (held = lines_peek(lines, sizeof("chunk"), err)); lines->next++)
		if (held < 0 || !*lines->next || !strchr(" \t\r\n", *lines->next))
			return held < 0 ? -1 : 1;
	return 0;
}

static int next_in_file(struct record_reader *reader, struct error *err)
{
	struct lines *lines = reader->lines;
	int status = skip_blanks(lines, err);
	const char *stop;

	if (status <= 0)
		return status;
	reader->is_chunk = !strncmp(lines->next, "chunk", 5);
	reader->offset = lines_tell(lines);
	for (long seen = 0, held = lines->end - lines->next;
	     !(stop = find_end(lines->next + seen, lines->end, reader->is_chunk ? '.' : 0));) {
		if (held > CHUNK_LIMIT_BYTES)
			return error_set(err,
					 "%s: the record at byte %llu is over %d MiB, the limit",
					 lines->name, (unsigned long long)reader->offset,
					 CHUNK_LIMIT_BYTES >> 20);
		seen = held;
		if ((held = lines_peek(lines, (size_t)seen + 1, err)) < 0)
			return -1;
		if (held == seen)
			break;
	}
	reader->text = lines->next;
	if (stop) {
		lines->next += stop - reader->text + 1 + reader->is_chunk;
	} else {
		/* The whole lines of a cut chunk still count. */
		stop = memrchr(lines->next, '\n', (size_t)(lines->end - lines->next));
		lines->next = lines->end;
		if (!stop)
			return 0;
	}
	reader->end = stop + 1;
	return 1;
}

static bool record_is(const struct record_reader *reader, const char *kind)
{
	struct scanner scan = {.at = reader->text, .end = reader->end};

	return scan_kind(&scan, kind);
}

/* The newer half repeats, up to its `begin`, what a reader of the older one knows. */
static int go_on_in_newer(struct record_reader *reader, struct error *err)
{
	int status;

	lines_close(&reader->own);
	reader->in_older = false;
	if (access(reader->timeline->path, F_OK) < 0)
		return 0;
	if (open_file(reader, reader->timeline->path, err) < 0)
		return -1;
	while ((status = next_in_file(reader, err)) > 0 && !record_is(reader, "begin"))
		;
	return status > 0 ? next_in_file(reader, err) : status;
}

int records_next(struct record_reader *reader, struct error *err)
{
	if (reader->ended || !reader->lines->source)
		return 0;

	int status = next_in_file(reader, err);

	if (!status && reader->in_older)
		status = go_on_in_newer(reader, err);
	reader->ended = status > 0 && record_is(reader, "end");
	return status;
}

static void free_timeline(struct timeline *base)
{
	struct text_timeline *timeline = (struct text_timeline *)base;

	free(timeline->name);
	free(timeline->path);
	free(timeline->older_path);
	strbuf_release(&timeline->text);
	vec_release(&base->pauses);
	vec_release(&timeline->chunks);
	vec_release(&timeline->long_spans);
	strtab_release(&timeline->action_lists);
	strtab_release(&timeline->types);
	free(timeline);
}

struct text_timeline *text_timeline_new(const char *name, const char *path, uint64_t offset)
{
	struct text_timeline *timeline = xcalloc(1, sizeof(*timeline));

	timeline->timeline.open = timeline_events;
	timeline->timeline.free = free_timeline;
	timeline->name = xstrdup(name);
	timeline->path = xstrdup(path);
	timeline->offset = offset;
	return timeline;
}

/* The path with that suffix, or with .gz after it; NULL if neither is there. */
static char *existing(const char *stem, int stem_length, const char *suffix)
{
	for (int gzip = 0; gzip < 2; gzip++) {
		char *path = xformat("%.*s%s%s", stem_length, stem, suffix, gzip ? ".gz" : "");

		if (access(path, F_OK) == 0)
			return path;
		free(path);
	}
	return NULL;
}

struct timeline *timeline_beside(const char *profile_path)
{
	const char *dot = strrchr(profile_path, '.');

	if (dot && !strcmp(dot, ".gz"))
		dot = memrchr(profile_path, '.', (size_t)(dot - profile_path));
	if (!dot || strncmp(dot, PROFILE_SUFFIX, strlen(PROFILE_SUFFIX)) != 0)
		return NULL;

	int length = (int)(dot - profile_path);
	char *path = existing(profile_path, length, TIMELINE_SUFFIX);
	char *older_path = existing(profile_path, length, TIMELINE_OLDER_SUFFIX);

	if (!path && !older_path)
		return NULL;
	if (!path)
		path = xformat("%.*s%s", length, profile_path, TIMELINE_SUFFIX);

	struct text_timeline *timeline = text_timeline_new(path, path, 0);

	timeline->older_path = older_path;
	free(path);
	return &timeline->timeline;
}
