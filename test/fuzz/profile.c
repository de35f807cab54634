/* Reads any bytes as a process's profile. */
#include "inputs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct process *process;
	struct lines lines;
	struct error err;

	lines_open_memory(&lines, "input", data, size);
	if ((process = profile_read(&lines, &err)))
		fuzz_process(process);
	lines_close(&lines);
	return 0;
}
