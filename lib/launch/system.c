#include "launch/system.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"

/* One read of this size makes the kernel describe one processor, and not each of hundreds. */
enum { READ_BYTES = 1024 };

char *system_read(struct strbuf *text, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	text->length = 0;
	if (fd >= 0) {
		ssize_t length = read(fd, strbuf_room(text, READ_BYTES), READ_BYTES);

		text->length = MAX(length, 0);
		close(fd);
	}
	return strbuf_text(text);
}

const char *system_host(void)
{
	static char host[HOST_NAME_MAX + 1];

	if (!*host)
		gethostname(host, sizeof(host) - 1);
	return host;
}

static void append_cpu_field(struct strbuf *out, const char *cpuinfo, const char *name)
{
	const char *value = strstr(cpuinfo, name);

	if (value && (value = strstr(value, ": ")))
		strbuf_format(out, "%s%.*s", out->length ? " " : "", (int)strcspn(value + 2, "\n"),
			      value + 2);
}

const char *system_cpu(void)
{
	static struct strbuf model;
	struct strbuf text = {0};

	if (!model.data) {
		const char *cpuinfo = system_read(&text, "/proc/cpuinfo");

		append_cpu_field(&model, cpuinfo, "model name");
		append_cpu_field(&model, cpuinfo, "CPU implementer");
		append_cpu_field(&model, cpuinfo, "CPU part");
		strbuf_release(&text);
	}
	return strbuf_text(&model);
}
