/* mpi_functions.h: the ids and classes of MPI's functions, and codes that no MPI's own disturb. */
#pragma once

#include <stdbool.h>

enum mpi_function_id {
#define ROW(name, ...) MPI_ID_##name,
#include "runtime/layout/mpi_functions.def"
	MPI_FUNCTIONS
};

enum mpi_class {
	MPI_CLASS_LOCAL, /* involves no other rank; also any function that is not in the table */
	MPI_CLASS_P2P, /* sends, receives, blocking probes, MPI_Start */
	MPI_CLASS_WAIT,
	MPI_CLASS_TEST, /* tests and probes that return at once */
	MPI_CLASS_COLLECTIVE,
	MPI_CLASS_COMMUNICATOR, /* makes one, collectively over its parent */
	MPI_CLASS_MANAGEMENT, /* other work on communicators, which may involve other ranks */
	MPI_CLASS_ONE_SIDED,
	MPI_CLASS_WINDOW_ALL, /* one-sided, and collective */
	MPI_CLASS_IO,
	MPI_CLASS_IO_ALL, /* on a file, and collective */
	MPI_CLASS_INIT,
	MPI_CLASS_FINALIZE, /* MPI_Abort too */
};

/* Whether all members of the communicator must make the call, in the same order. */
static inline bool mpi_class_is_collective(enum mpi_class class)
{
	return class == MPI_CLASS_COLLECTIVE || class == MPI_CLASS_COMMUNICATOR ||
	       class == MPI_CLASS_WINDOW_ALL || class == MPI_CLASS_IO_ALL;
}

enum mpi_peer_code {
	MPI_PEER_NONE = -1, /* the call has none, or it is MPI_PROC_NULL */
	MPI_PEER_ANY = -2,
	MPI_PEER_OUTSIDE = -3, /* in another MPI_COMM_WORLD */
};

enum mpi_tag_code { MPI_TAG_NONE = -1, MPI_TAG_ANY = -2 };
