#include "format/lease.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/output.h"

enum { LEASE_BYTES = 256 };

static void read_small(int folder, const char *path, char *text, size_t size)
{
	int fd = openat(folder, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

	text[MAX(length, 0)] = '\0';
	if (fd >= 0)
		close(fd);
}

/* Names the set of pids that this process sees: the same in no other boot, host or container. */
static char *pid_space(void)
{
	char boot[64];
	struct stat space = {0};

	read_small(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot, sizeof(boot));
	stat("/proc/self/ns/pid", &space);
	return xformat("%.36s:%ju", boot, (uintmax_t)space.st_ino);
}

/* In ticks since boot; 0 if the process has ended. */
static unsigned long long start_of(long pid)
{
	char path[64], text[1024], state = 'Z';
	unsigned long long start = 0;

	snprintf(path, sizeof(path), "/proc/%ld/stat", pid);
	read_small(AT_FDCWD, path, text, sizeof(text));
	const char *fields = strrchr(text, ')');

	if (fields)
		sscanf(fields,
		       ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
		       "%*s %llu",
		       &state, &start);
	return state == 'Z' ? 0 : start;
}

char *lease_take(const char *run_folder, const char *name)
{
	char *path = xformat("%s/" LEASE_FOLDER "/%s", run_folder, name);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0) {
		free(path);
		return NULL;
	}
	char *space = pid_space();

	dprintf(fd, "%s\t%d\t%llu\n", space, getpid(), start_of(getpid()));
	close(fd);
	free(space);
	return path;
}

void lease_renew(const char *lease)
{
	utimensat(AT_FDCWD, lease, NULL, AT_SYMLINK_NOFOLLOW);
}

void lease_end(const char *lease)
{
	int fd = open(lease, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		close(fd);
}

static DIR *open_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return fd < 0 ? NULL : fdopendir(fd);
}

bool leases_remove(const char *run_folder)
{
	char *path = xformat("%s/" LEASE_FOLDER, run_folder);
	char *ended = xformat("%s.%d", path, getpid());
	/* Renamed first, so that nobody takes a name again while they go one by one. */
	bool removed = rename(path, ended) == 0;
	DIR *leases = removed ? open_folder(ended) : NULL;

	for (const struct dirent *file; leases && (file = readdir(leases));)
		unlinkat(dirfd(leases), file->d_name, 0);
	if (leases)
		closedir(leases);
	if (removed)
		remove(ended);
	free(ended);
	free(path);
	return removed;
}

static bool lease_is_held(int folder, const char *name, const char *own_space)
{
	char text[LEASE_BYTES], space[LEASE_BYTES];
	unsigned long long start;
	struct stat file;
	long pid;

	read_small(folder, name, text, sizeof(text));
	if (sscanf(text, "%255s %ld %llu", space, &pid, &start) != 3 ||
	    fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	/* Another user's processes may be hidden from this one. */
	if (!strcmp(space, own_space) && file.st_uid == geteuid())
		return start_of(pid) == start;
	return time(NULL) - file.st_mtime < LEASE_EXPIRY_SECONDS;
}

bool run_folder_is_live(const char *run_folder)
{
	char *path = xformat("%s/" LEASE_FOLDER, run_folder);
	DIR *leases = open_folder(path);
	bool live = false;

	free(path);
	if (!leases)
		return false;
	char *space = pid_space();

	for (const struct dirent *file; !live && (file = readdir(leases));)
		live = lease_is_held(dirfd(leases), file->d_name, space);
	closedir(leases);
	free(space);
	return live;
}
