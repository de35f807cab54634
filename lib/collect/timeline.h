/* timeline.h: what the rest of the collector needs of the part that writes timelines. */
#pragma once

#include "collect/target.h"

/* A sample of a thread that is not running. Without a timeline it does nothing. */
void timeline_blocked(struct target *target, uint32_t thread, uint32_t path, int64_t weight_ns);

/* Returns once the timelines of all ended targets are compressed. */
void timeline_await_compression(void);
