/* split.h: how a rank's wall time divides, as the rank sees it and not diluted by idle threads. */
#pragma once

#include "model/run.h"

struct split {
	int64_t wall_ns; /* without pauses; the sum of the next three */
	int64_t mpi_ns; /* of the thread that spent most in MPI */
	int64_t compute_ns; /* outside MPI, while some thread ran or waited for a core */
	int64_t blocked_ns;
	int64_t cpu_ns; /* of all its processes and threads */
};

struct split rank_split(const struct run *run, const struct rank *rank);
/* Whether the run tells MPI time apart: not after `stat`, and not in a program without MPI. */
bool run_measured_mpi(const struct run *run);
/* Whether measuring was off in every process from start to end. */
bool run_always_paused(const struct run *run);
