#include "base/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

static const int64_t first_delay_ns = NS_PER_SECOND / 2, interval_ns = NS_PER_SECOND / 10;
/* The two sides of a diff are read at once. */
static _Atomic int64_t due_ns;
static _Atomic bool shown;

void progress_show(const char *activity, uint64_t done, uint64_t total)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);

	if (!due_ns)
		due_ns = now + first_delay_ns;
	if (now < due_ns)
		return;
	due_ns = now + interval_ns;
	if (!total || !isatty(STDERR_FILENO))
		return;
	fprintf(stderr, "\rhpcprof: %s %.0f%%\033[K", activity,
		100.0 * (double)done / (double)total);
	shown = true;
}

void progress_clear(void)
{
	if (shown) {
		fputs("\r\033[K", stderr);
		shown = false;
	}
}
