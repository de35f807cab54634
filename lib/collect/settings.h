/* settings.h: what the user asked to measure. The wrappers' options fill it in. */
#pragma once

#include "base/options.h"

struct measure_settings {
	bool paused;

	long rate_hz;
	const char *clock; /* "cpu" or "wall" */
	const char *sample_event; /* NULL samples on time */
	struct cli_list counter_events;

	const char *announce;

	const char *select_file;
	bool no_throttle;
	long throttle_calls;
	double throttle_us;

	bool timeline;
	uint64_t timeline_limit_bytes; /* 0 chooses the default */
	const char *timeline_ranks;
	bool keep_last, compress;
};
