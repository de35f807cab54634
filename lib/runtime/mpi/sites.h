/*
 * sites.h: who is calling: which definition that caller would have reached without us, and which
 * line of the program is behind a call that comes through a language binding or another tool.
 */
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

/* NULL only if memory has run out. */
struct caller *caller_find(word address);

/* Never NULL: what is defined nowhere gets a stand-in that returns an error. */
mpi_code caller_resolve(struct caller *caller, uint32_t id, bool profiling);

/* Fills in its role, by whether it defines MPI's names, such as this function's. */
void caller_classify(struct caller *caller, uint32_t id);

/* Rises whenever a library has been unloaded. */
HIDDEN extern _Atomic uint64_t caller_unloads;

/*
 * For a caller that is not known to be the program: the return address in the program, or 0 if the
 * call is the binding's, the tool's or the MPI's own. `in_wrapper` is call_begin()'s return
 * address.
 */
word site_behind(struct mpi_thread *thread, const struct call *call, word site, word in_wrapper);
