/* Reads any bytes as a run folder's `run` file and as a lease in it. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "format/runs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char collection[] = "/tmp/hpcprof-fuzz-XXXXXX";
static char *folder, *run_file, *leases, *lease;
static int fd = -1;

static void remove_run(void)
{
	unlink(lease);
	unlink(run_file);
	rmdir(leases);
	rmdir(folder);
	rmdir(collection);
}

static void make_run(void)
{
	if (!mkdtemp(collection))
		abort();
	folder = xformat("%s/folder", collection);
	run_file = xformat("%s/" RUN_FILE, folder);
	leases = xformat("%s/" LEASE_FOLDER, folder);
	lease = xformat("%s/lease", leases);
	if (mkdir(folder, 0700) < 0 || mkdir(leases, 0700) < 0 ||
	    (fd = open(run_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) < 0 ||
	    link(run_file, lease) < 0)
		abort();
	atexit(remove_run);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct run_list runs;
	struct error err;

	if (fd < 0)
		make_run();
	if (lseek(fd, 0, SEEK_SET) < 0 || write_all(fd, data, size) < 0 ||
	    ftruncate(fd, (off_t)size) < 0)
		abort();
	/* However damaged, a run stays in the list and can be asked for by its folder. */
	if (runs_list(collection, &runs, &err) < 0 ||
	    !runs_find(&runs, "folder") == run_folder_is(folder))
		abort();
	run_folder_is_live(folder);
	runs_release(&runs);
	return 0;
}
