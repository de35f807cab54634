/* The least that times an instrumented call: hooks that only read the clock. */
#include "runtime/layout/shm.h"

#define UNUSED __attribute__((unused))

static __thread volatile uint64_t total_ticks __attribute__((tls_model("initial-exec")));

void __cyg_profile_func_enter(void *function, void *return_address);
void __cyg_profile_func_exit(void *function, void *return_address);

void __cyg_profile_func_enter(UNUSED void *function, UNUSED void *return_address)
{
	total_ticks -= clock_ticks();
}

void __cyg_profile_func_exit(UNUSED void *function, UNUSED void *return_address)
{
	total_ticks += clock_ticks();
}
