/* Sorts seeded times that lie in any number of ordered runs, and checks order and stability. */
#include "model/timeline/time_order.h"

#include <stdio.h>

#include "seeded.h"

enum { SEEDS = 2000, MOST_RUNS = 12, MOST_RUN_ITEMS = 40 };

struct item {
	int64_t time_ns;
	size_t position;
};

static size_t add_run(struct item *items, size_t count, int64_t grain_ns, uint64_t *state)
{
	int64_t time_ns = 0;

	for (uint64_t left = seeded_below(state, MOST_RUN_ITEMS); left; left--, count++) {
		time_ns += grain_ns * (int64_t)seeded_below(state, 3);
		items[count] = (struct item){time_ns, count};
	}
	return count;
}

int main(void)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct item *items = xcalloc((size_t)MOST_RUNS * MOST_RUN_ITEMS, sizeof(*items));
		uint64_t state = seed;
		int64_t grain_ns = 1 + (int64_t)seeded_below(&state, UINT64_C(1) << seed % 40);
		size_t count = 0, misplaced = 0;

		for (uint64_t runs = seeded_below(&state, MOST_RUNS + 1); runs; runs--)
			count = add_run(items, count, grain_ns, &state);
		items = time_sorted(items, count, sizeof(*items));
		for (size_t i = 1; i < count; i++)
			misplaced +=
				(COMPARE(items[i - 1].time_ns, items[i].time_ns)
					 ?: COMPARE(items[i - 1].position, items[i].position)) >= 0;
		free(items);
		if (misplaced) {
			printf("seed %llu: %zu items are misplaced\n", (unsigned long long)seed,
			       misplaced);
			return 1;
		}
	}
	return 0;
}
