/* Reads any bytes as a merged file: once by its head, and once by its processes. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/output.h"
#include "format/input/sources.h"
#include "inputs.h"

static void read_merged(char *path, bool by_head)
{
	struct source_options options = {&(struct selection){.keep_paths = true}};
	struct error err;
	struct sources *sources = sources_open(&path, 1, &options, &err);
	struct run *run = fuzz_new_run();
	struct process *process;

	if (sources && by_head && sources->containers.count &&
	    container_add_totals(sources->containers.at[0], run, &err) == 0) {
		run->is_summary = true;
		sources_give_outlines(sources, run);
	}
	for (size_t i = 0; sources && !by_head && i < sources->list.count; i++)
		if ((process = sources_read(sources, i, NULL, &err)))
			run_link(run, process);
	if (run->processes.count)
		fuzz_views(run);
	else
		run_free(run);
	sources_free(sources);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	char path[32];

	if (write_all(fd, data, size) < 0)
		abort();
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	read_merged(path, true);
	read_merged(path, false);
	close(fd);
	return 0;
}
