/* callers.h: the binaries that call MPI, and the definitions that they would have reached. */
#pragma once

#include "runtime/mpi/call.h"

/* A loaded binary that has called a wrapper. Never freed. */
struct caller {
	word start;
	_Atomic word size; /* 0 once any library has been unloaded, until it is seen again */
	bool measured; /* its calls reach the MPI that is being measured */
	enum { ROLE_UNKNOWN, ROLE_PROGRAM, ROLE_GO_BETWEEN } role;
	char *path;
	struct caller *older;
	mpi_code next[MPI_FUNCTIONS][2]; /* MPI_NAME and PMPI_NAME; NULL until resolved */
};

/* Stands for any binary that there was no memory for. It stays blank. */
HIDDEN extern struct caller no_caller;
HIDDEN extern __thread struct caller *last_caller;

struct caller *caller_find(word address);

ALWAYS_INLINE bool caller_holds(const struct caller *caller, word address)
{
	return address - caller->start < PEEK(caller->size);
}

ALWAYS_INLINE struct caller *caller_at(word address)
{
	if (unlikely(!caller_holds(last_caller, address)))
		last_caller = caller_find(address);
	return last_caller;
}

/* Never NULL: what is defined nowhere gets a stand-in that returns an error. */
mpi_code caller_resolve(struct caller *caller, uint32_t id, bool profiling);

/* Fills in its role, by whether it defines MPI's names, such as this function's. */
void caller_classify(struct caller *caller, uint32_t id);

/* Rises whenever a library has been unloaded. */
HIDDEN extern _Atomic uint64_t caller_unloads;
