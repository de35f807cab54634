/* events.h: perf's names for events, and opening them. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/*
 * Clears attr, then sets its size, type, config and exclusions from a name as perf spells it:
 * cycles, L1-dcache-load-misses, page-faults, r01c2, cpu/event=0xc2,umask=1/ or an event that a PMU
 * lists in sysfs, each with an optional :u, :k or :h. Whether the machine has it shows on opening.
 */
int event_parse(const char *name, struct perf_event_attr *attr, struct error *err);

/* The length of the first name in a list split by commas, which may also stand inside a name. */
size_t event_name_length(const char *list);

/* Flags of Linux 5.13, by their bits, as older headers lack them. Older kernels refuse them. */
enum event_flag { EVENT_INHERIT_THREAD = 35, EVENT_REMOVE_ON_EXEC };
void event_set_flag(struct perf_event_attr *attr, enum event_flag flag, bool value);

/* Whether it counts nanoseconds. */
bool event_is_clock(const struct perf_event_attr *attr);

/*
 * perf_event_open() on a thread, on any CPU, close-on-exec. Where only user space may be counted,
 * it sets exclude_kernel and counts that. Returns the descriptor, or -1 with errno.
 */
int event_open(struct perf_event_attr *attr, pid_t tid);

/* Why event_open() failed with this errno, as a phrase. */
const char *event_failure(int code);
