#include "collect/timeline/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"
#include "collect/timeline.h"
#include "format/input.h"
#include "format/profile.h"
#include "format/timeline.h"
#include "format/timeline/writer.h"

enum { FLUSH_BYTES = 256 << 10, COPY_BYTES = 256 << 10, BANNER_AND_END_BYTES = 128 };

static VEC(pthread_t) compressors;

static uint64_t size_bytes(const struct timeline_file *file)
{
	return file->written_bytes + file->text.length + BANNER_AND_END_BYTES;
}

static uint64_t room_bytes(const struct timeline_file *file)
{
	return file->keep_last ? file->limit_bytes / 2 : file->limit_bytes;
}

static void fail(struct timeline_file *file, const char *path)
{
	error_errno(&file->failure, "cannot write %s", path);
	file->state = FILE_FAILED;
}

static int create(struct timeline_file *file, const char *path)
{
	struct strbuf banner = {0};

	format_write_banner(&banner, "timeline", TIMELINE_FORMAT);
	file->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	int status = file->fd < 0 ? -1 : write_all(file->fd, banner.data, banner.length);

	file->written_bytes = banner.length;
	strbuf_release(&banner);
	return status;
}

void timeline_file_flush(struct timeline_file *file)
{
	if (file->state < FILE_FAILED && file->text.length) {
		char *path = xformat("%s" TIMELINE_SUFFIX, file->stem);

		if ((file->fd < 0 && create(file, path) < 0) ||
		    write_all(file->fd, file->text.data, file->text.length) < 0)
			fail(file, path);
		file->written_bytes += file->text.length;
		free(path);
	}
	file->text.length = file->admitted = 0;
}

void timeline_file_admit(struct timeline_file *file)
{
	if (file->state == FILE_WRITING && size_bytes(file) > room_bytes(file))
		file->state = FILE_AT_LIMIT;
	if (file->state != FILE_WRITING)
		file->text.length = file->admitted;
	file->admitted = file->text.length;
	if (file->text.length >= FLUSH_BYTES)
		timeline_file_flush(file);
}

bool timeline_file_is_half_full(const struct timeline_file *file)
{
	/* The next chunk must still fit. */
	uint64_t margin_bytes = MIN(room_bytes(file) / 4, 4 << 20);

	return file->keep_last && file->state == FILE_WRITING &&
	       size_bytes(file) + margin_bytes > room_bytes(file);
}

void timeline_file_start_half(struct timeline_file *file)
{
	char *path = xformat("%s" TIMELINE_SUFFIX, file->stem);
	char *older_path = xformat("%s" TIMELINE_OLDER_SUFFIX, file->stem);

	timeline_file_flush(file);
	/* Renaming over a file would make ext4 write the new one to disk at once. */
	if (file->state == FILE_WRITING)
		unlink(older_path);
	if (file->state == FILE_WRITING && (close(file->fd) < 0 || rename(path, older_path) < 0))
		fail(file, older_path);
	file->fd = -1;
	file->written_bytes = 0;
	file->halves++;
	free(older_path);
	free(path);
}

void timeline_file_end_preamble(struct timeline_file *file)
{
	strbuf_add(&file->text, "begin\n");
	timeline_file_admit(file);
	timeline_file_flush(file);
	file->preamble_bytes = file->written_bytes;
}

static int copy_text(int from, uint64_t offset, struct output *out)
{
	for (ssize_t got;; offset += (uint64_t)got) {
		got = pread(from, strbuf_room(&out->text, COPY_BYTES), COPY_BYTES, (off_t)offset);
		if (got <= 0)
			return (int)got;
		out->text.length += (size_t)got;
		output_flush(out);
	}
}

/* If this fails, the halves stay apart and read just the same. */
static void join_halves(const struct timeline_file *file)
{
	char *path = xformat("%s" TIMELINE_SUFFIX, file->stem);
	char *older_path = xformat("%s" TIMELINE_OLDER_SUFFIX, file->stem);
	struct output older = {.fd = open(older_path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC)};
	off_t length = older.fd < 0 ? -1 : lseek(older.fd, 0, SEEK_END);

	if (length >= 0) {
		if (copy_text(file->fd, file->preamble_bytes, &older) == 0 && !older.failure &&
		    write_all(older.fd, older.text.data, older.text.length) == 0)
			rename(older_path, path);
		else if (ftruncate(older.fd, length) < 0)
			unlink(older_path);
		close(older.fd);
	}
	strbuf_release(&older.text);
	free(older_path);
	free(path);
}

void timeline_file_close(struct timeline_file *file)
{
	strbuf_format(&file->text, "end\t%s\n", file->state == FILE_AT_LIMIT ? "limit" : "whole");
	timeline_file_flush(file);
	if (file->halves && file->state != FILE_FAILED)
		join_halves(file);
	if (file->fd >= 0 && close(file->fd) < 0 && file->state != FILE_FAILED)
		fail(file, file->stem);
	file->fd = -1;
	strbuf_release(&file->text);
}

/* Takes the path. If this fails, the plain file stays. */
static void *gzip_file(void *path)
{
	char *packed_path = xformat("%s.gz", (char *)path);
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	struct output out;
	struct error err;

	if (fd >= 0 && output_open(&out, packed_path, &err) == 0) {
		if (copy_text(fd, 0, &out) < 0)
			output_abandon(&out);
		else if (output_commit(&out, &err) < 0)
			say("%s; the timeline stays uncompressed", err.message);
		else
			unlink(path);
	}
	if (fd >= 0)
		close(fd);
	free(packed_path);
	free(path);
	return NULL;
}

void timeline_file_compress(const char *stem)
{
	char *path = xformat("%s" TIMELINE_SUFFIX, stem);
	struct stat status;
	pthread_t thread;

	/* Other processes may still be filling their rings. */
	if (stat(path, &status) == 0 && status.st_size > COPY_BYTES &&
	    parallel_start_thread(&thread, gzip_file, path))
		*vec_add(&compressors) = thread;
	else
		gzip_file(path);
}

void timeline_await_compression(void)
{
	vec_each(thread, &compressors)
		pthread_join(*thread, NULL);
	vec_release(&compressors);
}
