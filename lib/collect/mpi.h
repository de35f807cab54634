/* mpi.h: what the collector's files for MPI share. See runtime/layout/mpi.h. */
#pragma once

#include "collect/stall_watch.h"
#include "collect/target.h"
#include "model/mpi.h"
#include "runtime/layout/mpi.h"

struct mpi_state {
	struct shm_mpi *shared;
	struct idmap comm_ids; /* from offsets, to the records of this snapshot */
	struct idmap open_ids; /* from calls' offsets, to open_counts */
	VEC(uint64_t) open_counts;
	bool prepared; /* those are up to date for this snapshot */
	struct strtab strings;

	uint64_t progress_ticks; /* the latest seen */
	struct stall_watch watch;
	VEC(uint32_t) stacks; /* by thread, during a stall */
};

static inline struct mpi_state *mpi_state(const struct target *target)
{
	return target->parts[SHM_MPI];
}

/* Visits a list in shared memory, whose links the program may have turned into a loop. */
#define mpi_each(type, item, target, first, link) \
	for (size_t item##_left = MIN((target)->shm->used_bytes, UINT32_MAX) / sizeof(type); \
	     item##_left; item##_left = 0) \
		for (const type *item = target_at(target, first, sizeof(type)); \
		     item && item##_left--; item = target_at(target, item->link, sizeof(type)))

static inline shm_offset mpi_offset(const struct target *target, const void *block)
{
	return (shm_offset)((const char *)block - (const char *)target->shm);
}

/* NULL if the thread has not used MPI. */
struct shm_mpi_thread *mpi_thread(struct target *target, const struct shm_thread *thread);
/* NULL, and NONE, unless the offset is that of an MPI call's node. */
const struct shm_mpi_call *mpi_call_at(struct target *target, shm_offset call);
uint32_t mpi_site(struct target *target, shm_offset call);
/* A checked copy of a name of MPI_NAME_BYTES, which lives as long as the target. */
const char *mpi_name(struct target *target, const char *name);

/* mpi_comms.c */
void mpi_add_comms(struct target *target);
const char *mpi_comm_name(struct target *target, shm_offset comm);
/* The record of a communicator in this snapshot, or NONE. */
uint32_t mpi_comm_id(const struct target *target, shm_offset comm);

/* mpi_stalls.c */
void mpi_watch_for_stall(struct target *target);
int64_t mpi_idle_ns(struct target *target);
void mpi_add_positions(struct target *target);

/* mpi_announce.c */
void mpi_choose_announced(struct target *target);
void mpi_print_announcements(struct target *target);
