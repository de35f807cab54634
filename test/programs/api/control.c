/* Touches 1,000 pages while measuring is on, and 20,000 while it is off. */
#include <hpcprof.h>
#include <sys/mman.h>

#include "../instrument/spin.h"

KEPT void touch(size_t pages)
{
	size_t bytes = pages * (size_t)sysconf(_SC_PAGESIZE);
	char *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, bytes, MADV_NOHUGEPAGE);
	hpcprof_region_begin("touch");
	for (size_t i = 0; i < bytes; i += bytes / pages)
		memory[i] = 1;
	hpcprof_region_end("touch");
	munmap(memory, bytes);
}

KEPT void unwanted(void)
{
	touch(10000);
	spin(0.3);
}

KEPT void wanted(void)
{
	touch(1000);
	spin(0.2);
}

int main(void)
{
	hpcprof_region_begin("all");
	unwanted();
	hpcprof_enable();
	wanted();
	hpcprof_disable();
	unwanted();
	hpcprof_region_end("all");
	return 0;
}
