#include "base/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/strbuf.h"

enum { FIRST_READ_BYTES = 4 << 10, READ_BYTES = 64 << 10, UNLIMITED_EXPANSION_BYTES = 64 << 20 };

struct lines_source {
	gzFile file; /* NULL for bytes in memory, which are all in the buffer */
	const char *memory;
	char *buffer; /* one byte longer than capacity, for a NUL */
	size_t capacity;
	uint64_t buffer_offset;
	bool ended;
};

static void start(struct lines *lines, const char *name, size_t capacity)
{
	struct lines_source *source = xcalloc(1, sizeof(*source));

	source->capacity = capacity;
	source->buffer = xrealloc(NULL, capacity + 1, 1);
	*lines = (struct lines){
		.name = name, .source = source, .next = source->buffer, .end = source->buffer};
}

static void skip_byte_order_mark(struct lines *lines)
{
	if (lines->end - lines->next >= 3 && !memcmp(lines->next, "\xef\xbb\xbf", 3))
		lines->next += 3;
}

int lines_open(struct lines *lines, const char *path, struct error *err)
{
	bool standard_input = !strcmp(path, "-");
	int fd = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	gzFile file = fd < 0 ? NULL : gzdopen(fd, "rb");

	*lines = (struct lines){0};
	if (!file)
		return error_errno(err, "%s", path);
	start(lines, standard_input ? "standard input" : path, READ_BYTES);
	lines->source->file = file;
	if (lines_peek(lines, 3, err) < 0) {
		lines_close(lines);
		return -1;
	}
	lines->compressed = !gzdirect(file);
	skip_byte_order_mark(lines);
	return 0;
}

static void copy_memory(struct lines *lines)
{
	struct lines_source *source = lines->source;

	if (source->capacity)
		memcpy(source->buffer, source->memory, source->capacity);
	lines->end = source->buffer + source->capacity;
	*lines->end = '\0';
}

void lines_open_memory(struct lines *lines, const char *name, const void *bytes, size_t length)
{
	start(lines, name, length);
	lines->source->memory = bytes;
	lines->source->ended = true;
	copy_memory(lines);
	skip_byte_order_mark(lines);
}

void lines_close(struct lines *lines)
{
	if (!lines->source)
		return;
	if (lines->source->file)
		gzclose(lines->source->file);
	free(lines->source->buffer);
	free(lines->source);
	lines->source = NULL;
	lines->next = lines->end = NULL;
}

static int check_stream(struct lines *lines, struct error *err)
{
	gzFile file = lines->source->file;
	int status;

	gzerror(file, &status);
	if (status == Z_ERRNO)
		return error_errno(err, "%s", lines->name);
	if (status == Z_BUF_ERROR)
		lines->cut = true;
	else if (status != Z_OK)
		return error_set(err, "%s: the gzip data is damaged", lines->name);

	z_off_t text_bytes = gztell(file);

	if (text_bytes <= UNLIMITED_EXPANSION_BYTES)
		return 0;
	z_off_t gzip_bytes = gzoffset(file); /* -1 in a pipe */

	if (gzip_bytes > 0 && text_bytes / gzip_bytes > GZIP_EXPANSION_LIMIT)
		return error_set(
			err, "%s: it expands over %d times, the limit for gzip; unpack it first",
			lines->name, GZIP_EXPANSION_LIMIT);
	return 0;
}

long lines_peek(struct lines *lines, size_t wanted, struct error *err)
{
	struct lines_source *source = lines->source;
	size_t held = (size_t)(lines->end - lines->next);

	if (held >= wanted || source->ended)
		return (long)held;
	source->buffer_offset = lines_tell(lines);
	memmove(source->buffer, lines->next, held);
	if (wanted > source->capacity) {
		source->capacity = MAX(wanted, 2 * source->capacity);
		source->buffer = xrealloc(source->buffer, source->capacity + 1, 1);
	}
	/* Many files are opened only for their first lines. */
	size_t room = wanted <= FIRST_READ_BYTES && !held && !source->buffer_offset
			      ? FIRST_READ_BYTES
			      : source->capacity - held;
	size_t got = gzfread(source->buffer + held, 1, room, source->file);

	source->ended = got < room;
	lines->next = source->buffer;
	lines->end = lines->next + held + got;
	*lines->end = '\0';
	return check_stream(lines, err) < 0 ? -1 : (long)(held + got);
}

int lines_next(struct lines *lines, char **line, size_t *length, struct error *err)
{
	size_t held = (size_t)(lines->end - lines->next);
	char *stop;

	while (!(stop = memchr(lines->next, '\n', held)) && held <= LINE_LIMIT_BYTES) {
		long now_held = lines_peek(lines, held + 1, err);

		if (now_held <= 0)
			return (int)now_held;
		if ((size_t)now_held == held)
			break;
		held = (size_t)now_held;
	}
	lines->number++;
	*line = lines->next;
	lines->next = stop ? stop + 1 : lines->end;
	if (!stop) {
		stop = lines->end;
		lines->cut = lines->unterminated = true;
	}
	if (stop - *line > LINE_LIMIT_BYTES)
		return lines_fail(lines, err, "the line is over %d MiB, the limit",
				  LINE_LIMIT_BYTES >> 20);
	if (stop > *line && stop[-1] == '\r')
		stop--;
	*stop = '\0';
	*length = (size_t)(stop - *line);
	return 1;
}

int lines_next_filled(struct lines *lines, char **line, struct error *err)
{
	size_t length;
	int status;

	while ((status = lines_next(lines, line, &length, err)) > 0 && (*line)[0] <= ' ' &&
	       strspn(*line, " \t") == length)
		;
	return status;
}

uint64_t lines_tell(const struct lines *lines)
{
	return lines->source->buffer_offset + (uint64_t)(lines->next - lines->source->buffer);
}

int lines_seek(struct lines *lines, uint64_t offset, uint64_t lines_before, struct error *err)
{
	struct lines_source *source = lines->source;
	uint64_t here = lines_tell(lines);

	lines->number = lines_before;
	if (offset >= here && offset - here <= (uint64_t)(lines->end - lines->next)) {
		lines->next += offset - here;
		return 0;
	}
	lines->cut = lines->unterminated = false;
	if (!source->file) {
		copy_memory(lines); /* the caller may have changed the lines that it read */
		lines->next = source->buffer + MIN(offset, source->capacity);
		return 0;
	}
	if (gzseek(source->file, (z_off_t)offset, SEEK_SET) < 0)
		return error_set(err, "%s: cannot go back in it; save it to a file first",
				 lines->name);
	source->buffer_offset = offset;
	source->ended = false;
	lines->next = lines->end = source->buffer;
	*lines->end = '\0';
	return 0;
}

int(lines_fail)(const struct lines *lines, struct error *err, const char *format, ...)
{
	struct strbuf cause = {0};
	va_list args;

	va_start(args, format);
	strbuf_vformat(&cause, format, args);
	va_end(args);
	error_set(err, "%s:%llu: %s", lines->name, (unsigned long long)lines->number,
		  strbuf_text(&cause));
	strbuf_release(&cause);
	return -1;
}
