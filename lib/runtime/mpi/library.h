/*
 * library.h: the program's MPI: what sets its binary interface apart, and the local queries that
 * the runtime makes of it. None of them sends a message.
 *
 * Unlike the core, this library may call malloc and the loader on its slow paths: it never runs in
 * a signal handler. Those paths open with KEEP_ERRNO.
 */
#pragma once

#include <errno.h>
#include <string.h>

#include "runtime/core/calls.h"
#include "runtime/layout/mpi.h"

#define HIDDEN __attribute__((visibility("hidden")))
#define SLOW_PATH __attribute__((noinline, cold))

static inline void restore_errno(const int *saved)
{
	errno = *saved;
}

#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) int saved_errno = errno

/* Any argument or handle: MPI has no floating-point parameters. An int's upper half is garbage. */
typedef uintptr_t word;

enum { STATUS_MOST_BYTES = 32, UNDEFINED = -32766 };

enum status_layout { STATUS_OPEN_MPI, STATUS_MPICH, STATUS_OPAQUE };

struct dialect {
	uint32_t handle_bytes; /* 0 for an unknown MPI, whose arguments are never looked at */
	word world, self, null_comm, null_request, null_type, byte, no_op;
	word instant_request, instant_mask; /* the handles that requests born complete share */
	word ignore_status, in_place;
	int any_source, any_tag, proc_null, root;
	int error_in_status, thread_multiple, cartesian, graph;
	enum status_layout status_layout;
	uint32_t status_bytes, status_source; /* the tag and the error follow the source */
};

#define MPI_QUERIES(QUERY) \
	QUERY(Get_library_version, char *, int *) \
	QUERY(Abi_get_version, int *, int *) \
	QUERY(Query_thread, int *) \
	QUERY(Error_class, int, int *) \
	QUERY(Comm_size, word, int *) \
	QUERY(Comm_rank, word, int *) \
	QUERY(Comm_test_inter, word, int *) \
	QUERY(Comm_group, word, word *) \
	QUERY(Comm_remote_group, word, word *) \
	QUERY(Comm_get_parent, word *) \
	QUERY(Group_from_session_pset, word, const char *, word *) \
	QUERY(Group_size, word, int *) \
	QUERY(Group_rank, word, int *) \
	QUERY(Group_translate_ranks, word, int, const int *, word, int *) \
	QUERY(Group_free, word *) \
	QUERY(Topo_test, word, int *) \
	QUERY(Cartdim_get, word, int *) \
	QUERY(Cart_shift, word, int, int, int *, int *) \
	QUERY(Graph_neighbors_count, word, int, int *) \
	QUERY(Dist_graph_neighbors_count, word, int *, int *, int *) \
	QUERY(Isend, const void *, int, word, int, int, word, word *) \
	QUERY(Request_free, word *) \
	QUERY(Type_size_x, word, int64_t *) \
	QUERY(Type_get_name, word, char *, int *) \
	QUERY(Get_elements_x, const void *, word, int64_t *) \
	QUERY(Test_cancelled, const void *, int *)

struct library {
	struct shm_mpi *shared; /* NULL until the first measured call */
	struct dialect dialect;
	word handle_mask;
	_Atomic int starts; /* MPI_Init and sessions that have not been finalized */
	bool spoils_exchanges; /* MPICH, up to 5.0 at least, leaves MPI_Isendrecv's status unset */
	bool threaded; /* several threads may be in MPI at once */
	_Atomic uint32_t
		type_generation; /* rises when a datatype's handle may come to mean another */
#define QUERY(name, ...) int (*name)(__VA_ARGS__);
	MPI_QUERIES(QUERY)
#undef QUERY
};

HIDDEN extern struct library mpi;

/*
 * Whether the MPI that dlsym() finds in this scope is the one being measured. The first that is
 * asked about, and is more than a stub, becomes it.
 */
bool library_adopt(void *scope);

/* After MPI_Init: what can only be learnt from a running MPI. */
void library_started(void);

ALWAYS_INLINE word handle_of(word argument)
{
	return argument & mpi.handle_mask;
}

ALWAYS_INLINE word handle_at(word array, size_t index)
{
	return mpi.dialect.handle_bytes == sizeof(uint32_t) ? ((const uint32_t *)array)[index]
							    : ((const word *)array)[index];
}

ALWAYS_INLINE int int_at(word pointer)
{
	return *(const int *)pointer;
}

struct status {
	int source, tag, error;
	bool cancelled;
	uint64_t bytes;
};

ALWAYS_INLINE struct status status_at(word array, size_t index)
{
	const char *raw = (const char *)array + index * mpi.dialect.status_bytes;
	const int *named = (const int *)(raw + mpi.dialect.status_source);
	struct status status = {named[0], named[1], named[2]};

	if (mpi.dialect.status_layout == STATUS_OPEN_MPI) {
		status.cancelled = named[3];
		memcpy(&status.bytes, named + 4, sizeof(status.bytes));
	} else if (mpi.dialect.status_layout == STATUS_MPICH) {
		const uint32_t *count = (const uint32_t *)raw;

		status.cancelled = count[1] & 1;
		status.bytes = (uint64_t)(count[1] >> 1) << 32 | count[0];
	} else {
		int64_t bytes = 0;
		int cancelled = 0;

		mpi.Test_cancelled(raw, &cancelled);
		mpi.Get_elements_x(raw, mpi.dialect.byte, &bytes);
		status.cancelled = cancelled;
		status.bytes = bytes > 0 ? bytes : 0;
	}
	return status;
}

ALWAYS_INLINE int32_t tag_of(word argument)
{
	return (int)argument == mpi.dialect.any_tag ? MPI_TAG_ANY : (int)argument;
}

/* Mixes a value into a digest. */
ALWAYS_INLINE uint64_t digest_add(uint64_t digest, uint64_t value)
{
	digest = (digest ^ value) * 0x9e3779b97f4a7c15 + 1;
	return digest ^ digest >> 29;
}

/* Puts a finished block at the head of a list that several threads add to. */
static inline void list_publish(_Atomic shm_offset *head, shm_offset *link, shm_offset block)
{
	*link = atomic_load(head);
	while (!atomic_compare_exchange_weak(head, link, block))
		;
}
