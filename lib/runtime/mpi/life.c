#include "runtime/mpi/life.h"

#include "runtime/mpi/comms.h"
#include "runtime/mpi/spawn.h"

void life_note(struct call *call)
{
	enum action action = call->function->action;

	if (action == ACTION_CONTROL) {
		/* Higher levels are for flushing and the like, which a collector has no need of. */
		if ((int)call->arg.code == 0 || (int)call->arg.code == 1)
			hpcprof_rt_set_paused(!(int)call->arg.code);
	} else if (action == ACTION_FREE_TYPE) {
		mpi.type_generation++;
	} else if (action == ACTION_ABORT) {
		mpi.shared->abort_code = (int)call->arg.code;
		mpi.shared->aborted = true;
	} else if (action == ACTION_FREE && mpi.dialect.handle_bytes) {
		struct comm *comm = comm_unbind(freed_handle(call));

		if (comm)
			comm->in_use = false;
	}
}

SLOW_PATH void life_before(struct call *call)
{
	life_note(call);
	if (call->function->action == ACTION_JOIN)
		spawn_through_wrapper(call);
	if (call->function->action == ACTION_INIT && !mpi.shared->init_start)
		mpi.shared->init_start = clock_ticks();
	if (call->function->action == ACTION_FINALIZE && mpi.starts <= 1)
		mpi.shared->finalize_start = clock_ticks();
}

static SLOW_PATH void note_started(struct call *call)
{
	KEEP_ERRNO;
	int level;

	mpi.starts++;
	mpi.shared->finalize_start = mpi.shared->finalize_end = 0;
	if (mpi.dialect.handle_bytes) {
		bool session = HAS(call, session);

		comms_start(session ? &(word){handle_at(call->arg.session, 0)} : NULL);
		if (!session)
			library_started();
		mpi.threaded = session || mpi.starts > 1 || mpi.Query_thread(&level) ||
			       level == mpi.dialect.thread_multiple;
	}
	if (!mpi.shared->init_end)
		mpi.shared->init_end = clock_ticks();
}

SLOW_PATH void life_after(struct call *call)
{
	if (call->function->action == ACTION_INIT)
		note_started(call);
	else if (call->function->action == ACTION_FINALIZE && --mpi.starts <= 0)
		mpi.shared->finalize_end = clock_ticks();
}
