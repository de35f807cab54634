/* wrapper.h: what run, record and stat share. */
#pragma once

#include "command.h"
#include "launch/plan.h"
#include "launch/session.h"

/* One command under a wrapper, and its run. */
struct wrapped {
	struct job job;
	struct subject subject;
	char *path;
	int status; /* as wait() gives it, of the latest execution */
};

/* Checks the plan. These two return 0, or say why not and return the exit status. */
int wrapper_settle(const char *tool);
/* Checks that the command can be started and measured. It touches no file. */
int wrapper_prepare(struct wrapped *wrapped, char *const *argv, const char *label);

/*
 * Runs the warm-ups and repeats of the commands in turn, until one fails or is interrupted. Returns
 * the wait status with which the wrapper must end.
 */
int wrapper_execute(struct wrapped *commands, size_t count);

/* Leaves the run. Returns whether this wrapper is the last, and the run has something to show. */
bool wrapper_close(struct wrapped *wrapped);

/* All of the above, for one command; then it ends as the program did. */
int wrapper_main(const char *tool, const struct cli_args *args,
		 int (*summarise)(const char *run_folder, struct error *err));
