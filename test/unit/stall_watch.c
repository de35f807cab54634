/* Plays ranks' steps to a stall watch, as a collector whose checkpoints have backed off for good.
 */
#include "collect/stall_watch.h"

#include <assert.h>
#include <stdlib.h>

enum { LOOK_MS = 200, PROMISED_MS = 5000, NS_PER_MS = 1000000, HISTORIES = 500 };

struct rank {
	struct stall_watch watch;
	int64_t idle_ms;
	int writes;
};

static void stand_still(struct rank *rank, int64_t ms, uint32_t waiters)
{
	for (; ms >= LOOK_MS; ms -= LOOK_MS) {
		struct standstill now = {(rank->idle_ms += LOOK_MS) * NS_PER_MS, waiters};

		if (stall_watch_look(&rank->watch, now)) {
			rank->watch.written = now;
			rank->writes++;
		}
	}
}

static void take_steps(struct rank *rank, int count, int64_t work_ms, int64_t wait_ms)
{
	while (count--) {
		stand_still(rank, work_ms, 0);
		stand_still(rank, wait_ms, 1);

		int writes = rank->writes + (rank->watch.written.idle_ns > 0);

		rank->writes += stall_watch_progress(&rank->watch);
		assert(rank->writes == writes);
		rank->idle_ms = 0;
	}
}

static struct rank with_random_history(void)
{
	struct rank rank = {0};

	for (long phases = random() % 5; phases--;)
		take_steps(&rank, (int)(random() % 12), random() % 20000, random() % 20000);
	return rank;
}

static void deadlock_is_written_in_time_and_not_for_ever(void)
{
	struct rank rank = with_random_history();

	stand_still(&rank, random() % 60000, 0);
	stand_still(&rank, PROMISED_MS - 2 * LOOK_MS, 1);
	assert(rank.watch.written.waiters == 1);
	assert(rank.watch.written.idle_ns >= INT64_C(1000) * NS_PER_MS);
	rank.writes = 0;
	stand_still(&rank, 600000, 1);
	assert(rank.writes <= 1);
}

static void absent_rank_is_written_once_it_is_suspect(void)
{
	struct rank rank = with_random_history();
	int64_t suspect_ns = rank.watch.longest_idle_ns * 3 / 2;

	stand_still(&rank, suspect_ns / NS_PER_MS + 3000, 0);
	assert(rank.watch.written.idle_ns > suspect_ns);
	assert(rank.watch.written.idle_ns >= INT64_C(2000) * NS_PER_MS);
}

static void long_steps_cost_no_writes(void)
{
	struct rank rank = {0};

	take_steps(&rank, 1, 30000, 3000);
	rank.writes = 0;
	take_steps(&rank, 100, 30000, 3000);
	assert(!rank.writes);
}

int main(void)
{
	for (int i = 0; i < HISTORIES; i++) {
		deadlock_is_written_in_time_and_not_for_ever();
		absent_rank_is_written_once_it_is_suspect();
	}
	long_steps_cost_no_writes();
	return 0;
}
