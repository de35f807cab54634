/* memory.c: the memory that a target shares with its collector. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/proc.h"
#include "collect/served.h"

#define MEMORY_NAME "hpcprof"

enum { SMALLEST_MEMORY_BYTES = 64 << 10 };

/* Only the pages in use cost memory, but all count against these two limits. */
static size_t choose_memory_bytes(const struct served *served)
{
	size_t bytes = served->target.config->settings.timeline ? (size_t)1 << 30 : 256 << 20;
	struct rlimit limit;

	if (prlimit(served->pid, RLIMIT_AS, NULL, &limit) == 0)
		bytes = MIN(bytes, limit.rlim_cur / 64);
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0)
		bytes = MIN(bytes, limit.rlim_max);
	return bytes & -(size_t)SMALLEST_MEMORY_BYTES;
}

static int grow_file(int fd, size_t bytes)
{
	struct rlimit limit = {0};

	getrlimit(RLIMIT_FSIZE, &limit);
	if (limit.rlim_cur >= bytes)
		return ftruncate(fd, (off_t)bytes);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});

	int result = ftruncate(fd, (off_t)bytes);

	setrlimit(RLIMIT_FSIZE, &limit);
	return result;
}

/* Sealed, so that neither side can shrink it under the other. */
int memory_create(struct served *served, struct error *err)
{
	size_t bytes = choose_memory_bytes(served);

	if (!bytes)
		return error_set(err, "the limit on the size of files (ulimit -f) is under 64 kB");

	int fd = memfd_create(MEMORY_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct shm_header *shm = MAP_FAILED;

	if (fd >= 0 && grow_file(fd, bytes) == 0 &&
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		shm = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (shm == MAP_FAILED) {
		error_errno(err, "cannot create shared memory");
		if (fd >= 0)
			close(fd);
		return -1;
	}
	shm->size_bytes = served->shm_bytes = bytes;
	shm->used_bytes = sizeof(*shm);
	served->target.shm = shm;
	return fd;
}

bool memory_is_mapped(const struct served *served, pid_t tid)
{
	uintptr_t start = served->target.shm->address;
	char path[PATH_MAX];

	return proc_mapped_path(tid, start, start + served->shm_bytes, path) &&
	       has_prefix(path, "/memfd:" MEMORY_NAME);
}
