/* environment.h: where hpcprof is installed, and what it adds to a program's environment. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct environment {
	bool runtime, mpi; /* which libraries to preload */
	bool reach_ranks; /* have agents put around the ranks of any launcher that is started */
	bool is_reached; /* this rank was, and so those that it spawns will be */
	const char *plan; /* from job_encode() */
	const char *collector, *control; /* addresses of sockets, or NULL */
};

/* Finds the libraries, and fails if they are missing, of another release, or cannot be named. */
int environment_check(const struct environment *wanted, struct error *err);
/* The path of this binary. */
const char *environment_binary(void);

/* Takes out whatever another wrapper put in. */
void environment_clear(void);
/* Then puts this one's in. It is meant for the child, before exec. */
void environment_apply(const struct environment *wanted);
/* Marks this process's place in its job as looked after, so that the hook leaves it alone. */
void environment_mark_place(void);
