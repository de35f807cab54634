/* critical.h: how the matching of a job tells a critical path what it needs. */
#pragma once

#include "model/timeline.h"

/* For each repeat in turn: its beginning, its waits and events, and its end. */
void critical_path_begin(struct critical_path *path);
void critical_path_see_waits(struct critical_path *path, const struct wait *waits, size_t count);
void critical_path_see_event(struct critical_path *path, const struct event *event,
			     uint32_t process);
void critical_path_end(struct critical_path *path, uint64_t repeat);
/* Following it will fail in the same way. */
void critical_path_fail(struct critical_path *path, const struct error *failure);
