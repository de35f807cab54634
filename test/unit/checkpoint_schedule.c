/* Follows the schedule of checkpoints through a week, for jobs of many sizes. */
#include <stdio.h>

#include "collect/served.h"

static const int64_t week_ns = NS_PER_SECOND * 3600 * 24 * 7;

/* Returns the writes in the first hour, or -1 if a kill could lose more than is promised. */
static int follow(int64_t rank, int64_t ranks, bool has_timeline)
{
	int first_hour = 0;

	for (int64_t age_ns = 0, lost_ns; age_ns < week_ns; age_ns += lost_ns) {
		lost_ns = checkpoint_interval_ns(age_ns, rank, ranks, has_timeline);
		if (lost_ns <= 0 || lost_ns > 60 * NS_PER_SECOND ||
		    lost_ns > MAX(2 * NS_PER_SECOND, has_timeline ? 0 : (age_ns + lost_ns) / 10))
			return -1;
		first_hour += age_ns < 3600 * NS_PER_SECOND;
	}
	return first_hour;
}

int main(void)
{
	for (int64_t ranks = 1; ranks <= 1000000; ranks *= 10)
		for (int64_t rank = 0; rank < MIN(ranks, 16); rank++) {
			int writes = follow(rank, ranks, false);

			if (writes < 0 || writes > (ranks < 100 ? 250 : 130) ||
			    follow(rank, ranks, true) < 0) {
				printf("rank %ld of %ld: %d writes\n", rank, ranks, writes);
				return 1;
			}
		}
	return 0;
}
