#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/memory.h"

enum { FLUSH_BYTES = 256 << 10 };

int write_all(int fd, const void *bytes, size_t length)
{
	for (const char *at = bytes; length;) {
		ssize_t written = write(fd, at, length);

		if (written < 0 && errno != EINTR)
			return -1;
		at += MAX(written, 0);
		length -= (size_t)MAX(written, 0);
	}
	return 0;
}

/* /dev/null, /dev/stdout and pipes must be written to, not replaced. */
static bool is_stream(const char *path)
{
	struct stat link, file;

	if (lstat(path, &link) < 0 || stat(path, &file) < 0)
		return false;
	bool ours = link.st_uid == geteuid() || link.st_uid == 0;

	return ours && (!S_ISREG(file.st_mode) || has_prefix(path, "/dev/std") ||
			has_prefix(path, "/dev/fd/"));
}

static int cannot_open(struct output *out, struct error *err)
{
	error_errno(err, "cannot write %s", out->path);
	output_abandon(out);
	return -1;
}

int output_open_raw(struct output *out, const char *path, struct error *err)
{
	*out = (struct output){.path = xstrdup(path)};
	if (!strcmp(path, "-")) {
		out->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	} else if (is_stream(path)) {
		out->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	} else {
		/* The time tells apart equal pids on hosts that share the folder. */
		char *temporary = xformat("%s.%d-%llx.tmp", path, getpid(),
					  (unsigned long long)clock_ns(CLOCK_REALTIME));

		out->fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (out->fd < 0)
			free(temporary);
		else
			out->temporary = temporary;
	}
	return out->fd < 0 ? cannot_open(out, err) : 0;
}

int output_open(struct output *out, const char *path, struct error *err)
{
	if (output_open_raw(out, path, err) < 0)
		return -1;
	if (has_suffix(path, ".gz") && !(out->gzip = gzdopen(out->fd, "wb3")))
		return cannot_open(out, err);
	return 0;
}

int output_adopt(struct output *out, const char *name, int fd, bool compressed, struct error *err)
{
	*out = (struct output){.path = xstrdup(name), .fd = fd};
	if (fd >= 0 && (!compressed || (out->gzip = gzdopen(fd, "wb1"))))
		return 0;
	return cannot_open(out, err);
}

static void write_text(struct output *out)
{
	const struct strbuf *text = &out->text;

	if (!out->failure && text->length &&
	    (out->gzip ? gzfwrite(text->data, 1, text->length, out->gzip) < text->length
		       : write_all(out->fd, text->data, text->length) < 0))
		out->failure = errno ? errno : EIO;
	out->text.length = 0;
}

void output_flush(struct output *out)
{
	if (out->text.length >= FLUSH_BYTES)
		write_text(out);
}

static int close_file(struct output *out)
{
	int status = out->gzip ? gzclose(out->gzip) : out->fd >= 0 ? close(out->fd) : 0;

	out->gzip = NULL;
	out->fd = -1;
	return status;
}

int output_commit(struct output *out, struct error *err)
{
	write_text(out);
	if (!out->failure &&
	    (close_file(out) != 0 || (out->temporary && rename(out->temporary, out->path) < 0)))
		out->failure = errno ? errno : EIO;
	int failure = out->failure;

	if (failure) {
		errno = failure;
		error_errno(err, "cannot write %s",
			    strcmp(out->path, "-") != 0 ? out->path : "to standard output");
	} else {
		free(out->temporary);
		out->temporary = NULL;
	}
	output_abandon(out);
	return failure ? -1 : 0;
}

void output_abandon(struct output *out)
{
	int saved_errno = errno;

	if (!out->path)
		return;
	close_file(out);
	if (out->temporary)
		unlink(out->temporary);
	free(out->temporary);
	free(out->path);
	strbuf_release(&out->text);
	*out = (struct output){.fd = -1};
	errno = saved_errno;
}

bool output_has_suffix(const char *path, const char *suffix)
{
	size_t length = strlen(path) - (has_suffix(path, ".gz") ? strlen(".gz") : 0);

	return length >= strlen(suffix) && has_prefix(path + length - strlen(suffix), suffix);
}
