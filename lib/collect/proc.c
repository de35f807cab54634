#include "collect/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

bool proc_read(struct proc_file *file, pid_t pid, pid_t tid, const char *name)
{
	char path[64];

	if (tid)
		snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	else
		snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, file->text, sizeof(file->text) - 1);

	if (fd >= 0)
		close(fd);
	file->text[length < 0 ? 0 : length] = '\0';
	return length > 0;
}

const char *proc_after(const struct proc_file *file, const char *label)
{
	for (const char *at = file->text; (at = strstr(at, label)); at++)
		if (at == file->text || at[-1] == '\n')
			return at + strlen(label);
	return NULL;
}

int64_t proc_labelled(const struct proc_file *file, const char *label)
{
	return strtoll(proc_after(file, label) ?: "-1", NULL, 10);
}

int64_t proc_stat(const struct proc_file *file, enum stat_field field)
{
	/* The second field is a name, which may hold spaces and brackets. */
	const char *at = strrchr(file->text, ')');

	for (unsigned i = 2; at && i < field; i++)
		at = strchr(at + 1, ' ');
	if (!at)
		return -1;
	return field == STAT_STATE ? at[1] : strtoll(at, NULL, 10);
}

bool proc_thread_times(pid_t pid, pid_t tid, int64_t *cpu_ns, int64_t *runnable_ns)
{
	struct proc_file file;
	char *rest;

	if (proc_read(&file, pid, tid, "schedstat") && strcmp(file.text, "0 0 0\n") != 0) {
		*cpu_ns = strtoll(file.text, &rest, 10);
		*runnable_ns = strtoll(rest, NULL, 10);
		return true;
	}
	/* Some kernels are built without the scheduler's statistics. */
	if (!proc_read(&file, pid, tid, "stat"))
		return false;
	*cpu_ns = (proc_stat(&file, STAT_USER_TIME) + proc_stat(&file, STAT_SYSTEM_TIME)) *
		  (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	*runnable_ns = 0;
	return true;
}

bool proc_mapped_path(pid_t pid, uintptr_t start, uintptr_t end, char path[PATH_MAX])
{
	uintptr_t page = sysconf(_SC_PAGESIZE);
	char link[64];

	snprintf(link, sizeof(link), "/proc/%d/map_files/%lx-%lx", pid, start & -page,
		 (end + page - 1) & -page);

	ssize_t length = readlink(link, path, PATH_MAX - 1);

	if (length > 0)
		path[length] = '\0';
	return length > 0;
}

pid_t proc_parent(pid_t pid)
{
	struct proc_file stat;

	return proc_read(&stat, pid, 0, "stat") ? (pid_t)proc_stat(&stat, STAT_PARENT) : 0;
}
