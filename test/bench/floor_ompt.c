/* The least that times OpenMP on libomp: a tool that only reads the clock at each event. */
#include <omp-tools.h>

#include "runtime/layout/shm.h"

#define UNUSED __attribute__((unused))

static __thread volatile uint64_t last_ticks;

static void read_clock(void)
{
	last_ticks = clock_ticks();
}

static int initialize(ompt_function_lookup_t lookup, UNUSED int device, UNUSED ompt_data_t *data)
{
	ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");

	set(ompt_callback_parallel_begin, read_clock);
	set(ompt_callback_parallel_end, read_clock);
	set(ompt_callback_implicit_task, read_clock);
	set(ompt_callback_task_create, read_clock);
	set(ompt_callback_task_schedule, read_clock);
	set(ompt_callback_sync_region_wait, read_clock);
	return 1;
}

static void finalize(UNUSED ompt_data_t *data)
{
}

ompt_start_tool_result_t *ompt_start_tool(UNUSED unsigned version, UNUSED const char *runtime)
{
	static ompt_start_tool_result_t tool = {initialize, finalize};

	return &tool;
}
