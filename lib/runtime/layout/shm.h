/*
 * shm.h: the memory that a process shares with its collector.
 *
 * The collector creates it, fills in the settings and hands it over. The runtime only appends and
 * counts. Links are offsets from its start, 0 meaning none, stored with release order once their
 * target is whole. The collector checks every offset, length and loop: the program may scribble
 * here. Each part of the runtime describes its own blocks in a header beside this one.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint32_t shm_offset;

enum shm_part { SHM_SAMPLE, SHM_CALLS, SHM_MPI, SHM_TASKS, SHM_OPENMP, SHM_TRACE, SHM_PARTS };

struct shm_header {
	/*
	 * The measured clock stands still during a pause, so totals need no other care. Bit 0 says
	 * paused; the rest is then the clock's value, and otherwise the ticks spent in pauses so
	 * far.
	 */
	_Atomic uint64_t measured_clock;
	/* Each part's settings and totals. The collector may lay a part's block out before the
	 * start. */
	_Atomic shm_offset parts[SHM_PARTS];
	_Alignas(64) _Atomic uint64_t used_bytes;
	uint64_t size_bytes;
	_Atomic shm_offset newest_thread;
};

struct shm_thread {
	shm_offset older;
	uint32_t tid;
	_Atomic shm_offset parts[SHM_PARTS];
	/* The measured call tree: see calls.h. */
	shm_offset root_call, current_call;
	uint64_t current_since; /* measured ticks */
};

/* The processor's counter. The collector converts ticks to nanoseconds. */
static inline uint64_t clock_ticks(void)
{
#if defined(__x86_64__)
	return __builtin_ia32_rdtsc();
#else
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#endif
}

static inline bool clock_is_paused(uint64_t measured_clock)
{
	return measured_clock & 1;
}

static inline uint64_t measured_ticks(uint64_t measured_clock, uint64_t ticks)
{
	return clock_is_paused(measured_clock) ? measured_clock >> 1
					       : ticks - (measured_clock >> 1);
}

/* Either side may call it. Returns whether the state changed. */
static inline bool shm_set_paused(struct shm_header *shm, bool paused)
{
	uint64_t old = atomic_load(&shm->measured_clock);

	do {
		if (clock_is_paused(old) == paused)
			return false;
	} while (!atomic_compare_exchange_weak(&shm->measured_clock, &old,
					       (clock_ticks() - (old >> 1)) << 1 | paused));
	return true;
}
