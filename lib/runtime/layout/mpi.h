/*
 * mpi.h: what the MPI library counts. Totals follow each CALL_MPI node of the measured call tree.
 *
 * Peers are world ranks or an enum mpi_peer_code, and tags may be an enum mpi_tag_code, whatever
 * the MPI's own codes are. Ticks are readings of clock_ticks() unless they are called measured.
 */
#pragma once

#include "runtime/layout/calls.h"
#include "runtime/layout/mpi_functions.h"

/* A node's key is the call's return address. Its variant is the function and the communicator. */
enum { MPI_FUNCTION_BITS = 10, MPI_MOST_COMMS = 1 << (24 - MPI_FUNCTION_BITS) };
_Static_assert(MPI_FUNCTIONS <= 1 << MPI_FUNCTION_BITS, "a node's tag must hold every function");

static inline uint32_t mpi_node_tag(uint32_t function, uint32_t comm_number)
{
	return CALL_TAG(CALL_MPI, function | comm_number << MPI_FUNCTION_BITS);
}

static inline uint32_t mpi_node_function(const struct shm_call *node)
{
	return node->tag >> 8 & ((1 << MPI_FUNCTION_BITS) - 1);
}

struct shm_mpi_call {
	struct shm_call node;
	uint64_t total_ticks, max_ticks; /* measured, of the calls that have returned */
	shm_offset comm;
	_Atomic shm_offset sizes; /* which sum to what it sent */
	uint64_t received_bytes, received_messages;
	uint64_t empty_polls, repeated_polls, self_messages, adjacent_messages;
	uint32_t errors;
	int32_t error_class;
	/* Received too, by requests that other threads completed. */
	_Atomic uint64_t foreign_bytes, foreign_messages;
};

struct shm_mpi_size {
	shm_offset next;
	uint8_t width; /* of the size, in bits */
	bool messages; /* point-to-point */
	uint64_t count, bytes;
};

/* Consecutive members of a group whose world ranks are evenly spaced. */
struct shm_mpi_run {
	int32_t start; /* the first one's rank in the group */
	int32_t first, step;
};

struct shm_mpi_group {
	int32_t size;
	uint32_t run_count;
	struct shm_mpi_run runs[];
};

enum { MPI_RECENT_COLLECTIVES = 4, MPI_RECENT_SLOTS = 8, MPI_NAME_BYTES = 128 };

struct shm_mpi_collective {
	uint64_t digest, bytes;
	shm_offset call;
	int32_t root;
};

struct shm_mpi_comm {
	uint64_t id;
	shm_offset older;
	shm_offset group, remote_group;
	shm_offset name; /* MPI_NAME_BYTES, if it has one */
	uint32_t made_by; /* a function's id; MPI_FUNCTIONS if that was not seen */
	int32_t rank;
	bool agreed; /* all members derive this id */
	_Atomic uint64_t collectives;
	struct shm_mpi_collective recent[MPI_RECENT_SLOTS]; /* by number, modulo */
};

struct shm_mpi_peer {
	shm_offset older;
	int32_t peer;
	uint64_t sent_messages, sent_bytes, received_messages, received_bytes;
	uint64_t paused_sent, paused_received;
	uint64_t last_end; /* of the last message's buffer */
	shm_offset last_send;
};

/* Whom an operation addresses. */
struct mpi_envelope {
	int32_t to, send_tag, from, receive_tag;
};

enum mpi_request_state {
	MPI_REQUEST_UNUSED,
	MPI_REQUEST_CLAIMED, /* being filled in */
	MPI_REQUEST_OPEN,
	MPI_REQUEST_INACTIVE, /* persistent, and not started */
};

struct shm_mpi_request {
	uint64_t handle;
	_Atomic uint32_t state;
	shm_offset call; /* that posted or started it */
	shm_offset older; /* among all that were ever made */
	shm_offset comm;
	struct mpi_envelope envelope;
};

/* A request that was complete from the start, and got the handle that all such requests share. */
struct shm_mpi_instant {
	uint64_t variable; /* where the handle was stored */
	shm_offset call, comm;
};

enum { MPI_ANNOUNCEMENTS = 256 };

struct shm_mpi_announcement {
	shm_offset call, type, receive_type; /* the types' names */
	struct mpi_envelope envelope;
	int64_t count, receive_count; /* -1 if it has none */
	int32_t requests; /* likewise */
};

struct shm_mpi_announcements {
	_Atomic uint32_t written, read;
	_Atomic uint64_t dropped;
	struct shm_mpi_announcement ring[MPI_ANNOUNCEMENTS];
};

/* A thread's part. */
struct shm_mpi_thread {
	/* The call in flight, or the last one. */
	shm_offset call;
	bool inside, ended;
	bool found_nothing; /* the last call that returned was a poll */
	struct mpi_envelope envelope;
	shm_offset handles; /* a copy of the requests that it was given */
	uint32_t handle_count;
	uint64_t entered_ticks, entered_measured, left_ticks;
	uint64_t progress_ticks;

	_Atomic shm_offset newest_peer, announcements;
	shm_offset instants;
	uint32_t instant_count;
	uint64_t unlisted_instants; /* for which there was no room */
};

/* The process's part, laid out by the collector. */
struct shm_mpi {
	bool announced[MPI_FUNCTIONS];
	bool announcing;
	uint64_t repeated_poll_ticks;
	uint64_t world_id;

	char library[MPI_NAME_BYTES];
	char other_tool[MPI_NAME_BYTES]; /* one that sees calls before we do */
	_Atomic uint32_t missing; /* one more than the id of a function called, but found nowhere */
	uint32_t handle_bytes; /* 0 if the MPI is of an unknown kind */
	int32_t rank, ranks; /* ranks is 0 until they are known */
	_Atomic uint64_t init_start, init_end, finalize_start, finalize_end;
	_Atomic bool aborted, out_of_comms;
	int32_t abort_code;
	_Atomic shm_offset newest_comm, newest_request;
	_Atomic uint64_t unsure_messages;
	_Atomic bool instants_moved; /* some were completed by another thread than their own */
};
