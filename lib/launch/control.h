/*
 * control.h: perf's control protocol. `enable` and `disable`, each with an optional list of ranks,
 * are answered by `ack` once they are in force.
 *
 * A command reaches the wrappers of other ranks through a log in the run's folder, which they poll.
 * Each shows how far it has obeyed by the size of a file of its own.
 */
#pragma once

#include <poll.h>

#include "launch/job.h"

enum { CONTROL_FDS = 2 };

struct control_hooks {
	void (*set_paused)(void *context, bool paused);
	void *context;
};

/* Opens what --control names, for all repeats. An agent has no channel of its own. */
int control_open_channel(struct error *err);

struct control;

/* For one execution. With an address it also listens there, for the program's own commands. */
struct control *control_new(const struct job *job, const char *address, struct control_hooks hooks);
/* Fills CONTROL_FDS entries, and returns within how many milliseconds to serve, or -1. */
int control_prepare(const struct control *control, struct pollfd *fds);
void control_serve(struct control *control, const struct pollfd *fds);
void control_free(struct control *control);
