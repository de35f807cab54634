/*
 * requests.h: follows each request from the call that makes it to the one that completes it, on
 * whatever threads those are.
 */
#pragma once

#include "runtime/mpi/call.h"

/* Before a call that is given requests: notes them, and the communicator of the first. */
void requests_prepare(struct call *call);

/* After a call that made a request, unless it failed. */
void request_made(struct call *call);
/* After MPI_Start, MPI_Cancel and MPI_Request_free, unless they failed. */
void requests_started(struct call *call);
void request_cancelled(struct call *call);
void request_freed(struct call *call);
/* After a wait or a test, even one that failed. */
void requests_completed(struct call *call, int result);
