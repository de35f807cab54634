/* Pauses again and again, just after enough regions to have the collector reading them. */
#include <hpcprof.h>
#include <unistd.h>

int main(void)
{
	for (int round = 0; round < 300; round++) {
		for (int i = 0; i < 10000; i++) {
			hpcprof_region_begin("step");
			hpcprof_region_end("step");
		}
		hpcprof_disable();
		usleep(200);
		hpcprof_enable();
	}
	return 0;
}
