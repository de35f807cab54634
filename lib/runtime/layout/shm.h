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
#include <sys/resource.h>

#include "runtime/unwind/image.h"

typedef uint32_t shm_offset;

enum shm_part { SHM_SAMPLE, SHM_CALLS, SHM_MPI, SHM_TASKS, SHM_OPENMP, SHM_TRACE, SHM_PARTS };

struct shm_header {
	/*
	 * The measured clock stands still during a pause, so totals need no other care. Bit 0 says
	 * paused; the rest is then the clock's value, and otherwise the ticks spent in pauses so
	 * far.
	 */
	_Atomic uint64_t measured_clock;
	/* Each part's settings and totals. The collector may lay a block out before the start. */
	_Atomic shm_offset parts[SHM_PARTS];
	uint32_t tell_pauses; /* the program waits for the collector to act on each change */
	_Atomic uint64_t pause_change_ticks; /* when a pause last began or ended */

	_Alignas(64) _Atomic uint64_t used_bytes; /* more than size_bytes once it is full */
	uint64_t size_bytes;
	_Atomic shm_offset newest_thread, newest_module;
	_Atomic uint32_t thread_count;
	uintptr_t address; /* of this memory in the program */
	struct loader loader;
	_Atomic uint32_t unloads; /* see below */
	_Atomic uint32_t exit_code; /* SHM_EXITING plus the status, once the program calls exit */
	uint64_t exit_ticks;
	struct rusage exit_usage;
};

enum {
	SHM_EXITING = 0x100,
	/* `unloads` counts the calls of dlclose that are under way, and above them all so far. */
	UNLOADS_UNDER_WAY = 0xfff,
};

/* A binary at one place in the program's memory. */
struct shm_module {
	shm_offset older;
	_Atomic uint32_t checked_at; /* the value of `unloads` when it was last seen to be there */
	_Atomic uintptr_t link; /* its struct link_map then */
	bool came_with_program;
	struct image image;
	char path[];
};

enum { THREAD_NAME_BYTES = 16, CPU_MASK_WORDS = 16 };

/*
 * One thread; or, past the first OWN_THREAD_LIMIT, threads that ran one after the other, so that
 * memory grows only with the threads that are alive at once.
 */
struct shm_thread {
	shm_offset older;
	_Atomic uint32_t tid;
	_Atomic shm_offset parts[SHM_PARTS];
	/* The measured call tree: see calls.h. */
	shm_offset root_call, current_call;
	uint64_t current_since; /* measured ticks */
	shm_offset uncounted_call; /* has had one more call than its count says */
	/* When an OpenMP worker's region ended, in raw and measured ticks; 0 while it has work. */
	uint64_t idle_ticks, idle_since;

	/* Odd while a thread lives here. Each start and each end adds one. */
	_Atomic uint32_t turns;
	uint64_t first_ticks, start_ticks; /* of the first and of the latest thread */
	/* Sums over the threads that have ended, and the name and affinity of the last. */
	uint64_t ended_ticks;
	int64_t ended_cpu_ns;
	char name[THREAD_NAME_BYTES];
	uint64_t cpus[CPU_MASK_WORDS];
};

enum { OWN_THREAD_LIMIT = 128 };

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
	uint64_t old = atomic_load(&shm->measured_clock), now;

	do {
		if (clock_is_paused(old) == paused)
			return false;
		shm->pause_change_ticks = now = clock_ticks();
	} while (!atomic_compare_exchange_weak(&shm->measured_clock, &old,
					       (now - (old >> 1)) << 1 | paused));
	return true;
}

/* Zeroed bytes on cache lines of their own, for either side. 0 when the memory is full. */
static inline shm_offset shm_take(struct shm_header *shm, uint64_t size_bytes, uint64_t bytes)
{
	uint64_t rounded = (bytes + 63) & ~UINT64_C(63);
	uint64_t start = atomic_fetch_add(&shm->used_bytes, rounded);

	return start <= size_bytes && rounded <= size_bytes - start ? (shm_offset)start : 0;
}
