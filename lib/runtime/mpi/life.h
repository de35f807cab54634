/* life.h: the calls that start and end things: MPI itself, measuring, and handles. */
#pragma once

#include "runtime/mpi/call.h"

/* What must be noted of a call even if it is not the program's own. */
void life_note(struct call *call);
/* Around a measured call; the second only if it succeeded. */
void life_before(struct call *call);
void life_after(struct call *call);

ALWAYS_INLINE word freed_handle(const struct call *call)
{
	word variable = HAS(call, old_comm)     ? call->arg.old_comm
			: HAS(call, old_window) ? call->arg.old_window
						: call->arg.old_file;

	return variable ? handle_at(variable, 0) : 0;
}
