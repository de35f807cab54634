/* copy.c: a timeline inside a larger file. */
#include <pthread.h>
#include <unistd.h>

#include "base/scratch.h"
#include "format/profile.h"
#include "format/timeline/text.h"

/* All the timelines that are set aside share one file, as a job may have thousands. */
static pthread_mutex_t aside_lock = PTHREAD_MUTEX_INITIALIZER;
static int aside_fd = -1;

/* Passes each record on, and a closing line in any case. `out` may be NULL. */
static int copy_records(struct record_reader *reader, struct output *out, struct error *err)
{
	int status;

	if (out)
		format_write_banner(&out->text, "timeline", TIMELINE_FORMAT);
	while ((status = records_next(reader, err)) > 0) {
		size_t length = (size_t)(reader->end - reader->text), lines = reader->is_chunk;

		for (size_t i = 0; i < length; i++)
			lines += reader->text[i] == '\n';
		reader->lines->number += lines;
		if (!out)
			continue;
		strbuf_bytes(&out->text, reader->text, length);
		if (reader->is_chunk)
			strbuf_add(&out->text, ".\n");
		output_flush(out);
	}
	if (out && !reader->ended)
		strbuf_add(&out->text, "end\tcut\n");
	return status;
}

int timeline_copy(struct timeline *timeline, struct output *out, struct error *err)
{
	struct record_reader reader;
	int status = records_open(&reader, (struct text_timeline *)timeline, err);

	if (!status)
		status = copy_records(&reader, out, err);
	records_close(&reader);
	return status;
}

static struct timeline *set_aside(struct record_reader *reader, struct error *err)
{
	struct output out;

	if (aside_fd < 0 && (aside_fd = scratch_open(err)) < 0)
		return NULL;

	char *path = xformat("/dev/fd/%d", aside_fd);
	uint64_t offset = (uint64_t)lseek(aside_fd, 0, SEEK_END);
	uint64_t first_line = reader->lines->number;
	struct text_timeline *timeline = NULL;

	if (output_open(&out, path, err) == 0) {
		if (copy_records(reader, &out, err) < 0)
			output_abandon(&out);
		else if (output_commit(&out, err) < 0)
			error_prefix(err, "%s: no room in TMPDIR for its timeline",
				     reader->lines->name);
		else
			timeline = text_timeline_new(reader->lines->name, path, offset);
	}
	free(path);
	if (!timeline)
		return NULL;
	timeline->first_line = first_line;
	return &timeline->timeline;
}

struct timeline *timeline_embedded(struct lines *lines, const char *path, struct error *err)
{
	uint64_t offset = lines_tell(lines);
	struct record_reader reader = {.lines = lines};

	if (format_read_banner(lines, "timeline", TIMELINE_FORMAT, err) < 0)
		return NULL;
	if (path && !lines->compressed)
		return copy_records(&reader, NULL, err) < 0
			       ? NULL
			       : &text_timeline_new(path, path, offset)->timeline;
	pthread_mutex_lock(&aside_lock);

	struct timeline *timeline = set_aside(&reader, err);

	pthread_mutex_unlock(&aside_lock);
	return timeline;
}
