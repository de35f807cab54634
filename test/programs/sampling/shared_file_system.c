/* Preloaded, it makes files under the current folder refuse to be mapped, and flock() fail. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

static int is_here(int fd)
{
	char link[32], path[PATH_MAX] = "", here[PATH_MAX];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return readlink(link, path, sizeof(path) - 1) > 0 && getcwd(here, sizeof(here)) &&
	       !strncmp(path, here, strlen(here));
}

void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
	__typeof__(&mmap) next = dlsym(RTLD_NEXT, "mmap");

	if (fd < 0 || !is_here(fd))
		return next(address, bytes, protection, flags, fd, offset);
	errno = ENODEV;
	return MAP_FAILED;
}

int flock(int fd, int operation)
{
	(void)fd, (void)operation;
	errno = ENOLCK;
	return -1;
}
