/* chunk_reader.c: fetches the text of chunks whose places are known. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/scratch.h"
#include "format/timeline/text.h"

int timeline_changed(const struct text_timeline *timeline, struct error *err)
{
	return error_set(err, "%s changed while it was read", timeline->name);
}

void chunk_reader_rest(struct chunk_reader *reader)
{
	if (reader->has_fd)
		close(reader->fd);
	if (reader->unpacker)
		lines_close(reader->unpacker);
	free(reader->unpacker);
	reader->unpacker = NULL;
	reader->has_fd = false;
}

/* Descriptors below this may stay open. A job may have more ranks than that. */
static int64_t keepable_fds;

static void allow_many_files(void)
{
	enum { LEFT_FOR_OTHERS = 64 };
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
		keepable_fds = (int64_t)MIN(limit.rlim_max, INT32_MAX) - LEFT_FOR_OTHERS;
}

static int read_at(const struct chunk_reader *reader, int fd, uint64_t offset, char *to,
		   size_t bytes, struct error *err)
{
	ssize_t got = pread(fd, to, bytes, (off_t)offset);

	if (got < 0)
		return error_errno(err, "%s", timeline_path(reader->timeline, reader->in_older));
	return (size_t)got < bytes ? timeline_changed(reader->timeline, err) : 0;
}

static int read_plain(struct chunk_reader *reader, const char *path, uint64_t offset, char *to,
		      size_t bytes, struct error *err)
{
	int fd = reader->has_fd ? reader->fd : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(err, "%s", path);
	reader->has_fd = reader->has_fd || fd < keepable_fds;
	reader->fd = fd;

	int status = read_at(reader, fd, offset, to, bytes, err);

	if (!reader->has_fd)
		close(fd);
	return status;
}

static int read_compressed(struct chunk_reader *reader, const char *path, uint64_t offset, char *to,
			   size_t bytes, struct error *err)
{
	if (!reader->unpacker &&
	    lines_open(reader->unpacker = xcalloc(1, sizeof(struct lines)), path, err) < 0)
		return -1;

	long held = lines_seek(reader->unpacker, offset, 0, err)
			    ?: lines_peek(reader->unpacker, bytes, err);

	if (held < 0)
		return -1;
	if ((size_t)held < bytes)
		return timeline_changed(reader->timeline, err);
	memcpy(to, reader->unpacker->next, bytes);
	return 0;
}

/* All the chunks that are set aside share one file. */
static int aside_fd;
static atomic_uint_least64_t aside_bytes;

static void open_aside(void)
{
	struct error ignored;

	aside_fd = scratch_open(&ignored);
}

void chunk_set_aside(struct chunk_place *place, const char *text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, open_aside);
	place->aside_offset = atomic_fetch_add(&aside_bytes, place->bytes);
	if (pwrite(aside_fd, text, place->bytes, (off_t)place->aside_offset) == place->bytes)
		place->store = CHUNK_SET_ASIDE;
}

int chunk_read(struct chunk_reader *reader, const struct chunk_place *place, size_t skipped,
	       char *to, size_t bytes, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct text_timeline *timeline = reader->timeline;
	uint64_t offset = place->offset + skipped;

	if (timeline->text.data) {
		memcpy(to, timeline->text.data + offset, bytes);
		return 0;
	}
	pthread_once(&once, allow_many_files);
	if (reader->in_older != place->in_older)
		chunk_reader_rest(reader);
	reader->in_older = place->in_older;
	if (place->store == CHUNK_SET_ASIDE)
		return read_at(reader, aside_fd, place->aside_offset + skipped, to, bytes, err);
	return (place->store == CHUNK_IN_GZIP_FILE ? read_compressed : read_plain)(
		reader, timeline_path(timeline, place->in_older), offset, to, bytes, err);
}
