#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/output.h"
#include "base/progress.h"

/* The suffix may be the error's own message. */
__attribute__((format(printf, 3, 0))) __attribute__((nonnull(1))) static int
compose(struct error *err, const char *suffix, const char *format, va_list args)
{
	struct error fresh;
	int saved_errno = errno;
	size_t length = (size_t)vsnprintf(fresh.message, sizeof(fresh.message), format, args);

	if (suffix && length < sizeof(fresh.message) - 3)
		snprintf(fresh.message + length, sizeof(fresh.message) - length, ": %.*s",
			 (int)(sizeof(fresh.message) - length - 3), suffix);
	*err = fresh;
	errno = saved_errno;
	return -1;
}

int(error_set)(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(err, NULL, format, args);
	va_end(args);
	return -1;
}

int(error_errno)(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(err, strerror(errno), format, args);
	va_end(args);
	return -1;
}

int(error_prefix)(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(err, err->message, format, args);
	va_end(args);
	return -1;
}

void say(const char *format, ...)
{
	struct strbuf message = {0}, line = {0};
	va_list args;

	va_start(args, format);
	strbuf_vformat(&message, format, args);
	va_end(args);
	strbuf_add(&line, "hpcprof: ");
	escape_terminal(&line, strbuf_text(&message));
	strbuf_char(&line, '\n');
	progress_clear();
	write_all(STDERR_FILENO, line.data, line.length);
	strbuf_release(&message);
	strbuf_release(&line);
}
