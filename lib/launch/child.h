/* child.h: the program as a child process, and what the kernel accounts to it. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "launch/environment.h"
#include "model/process.h"

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

struct child {
	const char *path;
	pid_t pid;
	int gate;
	int64_t start_unix_ns, start_ns;
	/* The rest is set once it has ended. Its own children that it waited for are included. */
	bool ended;
	int status;
	int64_t wall_ns, read_bytes, written_bytes;
	struct rusage usage;
};

/* Notes the limits and standard descriptors that children are to get. Call it before all else. */
void child_note_inheritance(void);

/* Forks. The child executes the program once child_release() is called. */
int child_fork(struct child *child, const char *path, char *const *argv,
	       const struct environment *environment, struct error *err);
void child_release(struct child *child);
/* Returns whether it has ended. */
bool child_reap(struct child *child);

/* Fills in the process's host, pid, times, state and figures. */
void child_describe(const struct child *child, struct process *process);

/* Says why a program could not be started, given errno, and returns the exit status for that. */
int child_cannot_start(const char *name, int code);
