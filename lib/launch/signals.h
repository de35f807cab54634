/*
 * signals.h: passes a wrapper's signals on to the program, exactly once.
 *
 * A signal to a whole process group or job reaches the program by itself, and looks no different
 * from one to the wrapper alone. So a sleeping process, the witness, stands beside the program:
 * what reached the witness too is not passed on.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Blocks all signals, and returns a descriptor that is readable when one has come, or -1. */
int signals_catch(void);
/* For a child about to exec: brings back the mask and actions that hpcprof was started with. */
void signals_restore(void);
/* Once the program has ended, lets signals end the wrapper again, but for failed writes'. */
void signals_release(void);

void signals_start_witness(void);
/* It takes a moment to go, so dismiss it early, and stop it when there is nothing else to do. */
void signals_dismiss_witness(void);
void signals_stop_witness(void);

/* Takes the signals that have come, and passes them on unless `program` is 0. */
void signals_pass_on(pid_t program);
/* Whether a signal has asked for an end, whatever the program made of it. */
bool signals_interrupted(void);

/* Ends this process as the wait status says: by that exit status, or by that signal. */
_Noreturn void signals_exit_like(int status);
