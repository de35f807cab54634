/* session.h: one execution of a command under a wrapper, from its start to its last file. */
#pragma once

#include "launch/environment.h"
#include "launch/job.h"
#include "launch/program.h"

/* A command, and what is decided about it once for all its executions. */
struct subject {
	char *const *argv;
	const char *path;
	struct program_traits traits;
	struct environment environment; /* less the addresses and the plan */
};

/* Decides what to preload, and checks the installation for it. The arguments are borrowed. */
int subject_init(struct subject *subject, const char *path, char *const *argv,
		 const struct job *job, struct error *err);

enum session_kind {
	SESSION_WARMUP, /* measures nothing */
	SESSION_MEASURED,
	SESSION_LAST, /* measured, and the wrapper lets go of standard input and output */
};

/* Sets the program's wait status. Fails only if the program was not started. */
int session_run(const struct job *job, const struct subject *subject, enum session_kind kind,
		int *status, struct error *err);

/* Serves the processes that connect to the address, until the last of them has ended. */
int session_collect(const struct job *job, const char *address, struct error *err);
