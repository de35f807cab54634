/* load.h: how many threads work, are in MPI and wait, over time, from every event of a timeline. */
#pragma once

#include "render/tracks.h"

enum activity { ACTIVITY_WORK, ACTIVITY_MPI, ACTIVITY_WAIT, ACTIVITIES };

enum { LOAD_BINS = 1 << 16 };

/* Bins from from_ns on, which widen to take in whatever comes. */
struct load {
	int64_t from_ns;
	unsigned shift; /* a bin is 2^shift ns long */
	struct load_bin {
		int64_t rise[ACTIVITIES]; /* threads that took it up, less those that left */
		uint64_t moment[ACTIVITIES]; /* the same, each weighted by its time; may wrap */
	} * bins;
};

void load_init(struct load *load, int64_t from_ns);
void load_release(struct load *load);
/* Halves the number of bins in use. */
void load_widen(struct load *load);
/* The mean number of threads in each of the first `count` bins. The caller frees it. */
double *load_means(const struct load *load, enum activity activity, size_t count);

/*
 * One thread. It works while it has more runners than waits, for a thread that waits may run other
 * tasks meanwhile, and those may wait too. All zeros is an idle thread.
 */
struct thread_load {
	VEC(struct open_span {
		int64_t end_ns;
		enum track_role role;
	}) open; /* the last to end first */
	int runners, waits, mpi_calls;
	int64_t since_ns; /* what came before has been counted */
};

/* Spans must come in order of start. Returns the role: ROLE_NESTED for a runner not needed. */
enum track_role load_enter(struct load *load, struct thread_load *thread, enum track_role role,
			   int64_t start_ns, int64_t end_ns);
/* Counts a sample as work, where no span tells what the thread did. */
void load_sample(struct load *load, struct thread_load *thread, int64_t start_ns, int64_t end_ns);
/* Counts what is still open, and frees it. */
void load_finish(struct load *load, struct thread_load *thread);
