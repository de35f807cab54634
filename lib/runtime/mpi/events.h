/* events.h: tells the timeline, and `--announce`, what a call does. */
#pragma once

#include "runtime/mpi/call.h"
#include "runtime/trace/trace.h"

/*
 * An operation starts, and ends; call them only if trace_is_on(). `request` is the same for both,
 * and 0 if both happen within one call. The status may be NULL.
 */
void event_started(const struct operation *operation, uint64_t request);
void event_ended(const struct operation *operation, uint64_t request, const struct status *status);
/* Anything else about an operation. */
void event_noted(const struct operation *operation, uint64_t request, enum trace_action action);

/* Hands the call to the collector, to be printed. */
void event_announce(struct call *call);
