#include "model/timeline/time_order.h"

#include <string.h>

/* A radix sort, with 32 bits of the time at once in the high half of each key. */
enum { DIGIT_BITS = 11, DIGITS = 3 };

void time_order_add(struct time_order *order, size_t first, size_t count)
{
	size_t before = order->keys.count;

	vec_resize(&order->keys, before + count);
	for (size_t i = 0; i < count; i++)
		order->keys.at[before + i] = first + i;
}

static unsigned digit_of(uint64_t key, int digit)
{
	return key >> (32 + DIGIT_BITS * digit) & ((1 << DIGIT_BITS) - 1);
}

static void sort_keys(struct time_order *order)
{
	uint32_t places[DIGITS][1 << DIGIT_BITS] = {0};
	size_t count = order->keys.count;

	for (size_t i = 0; i < count; i++) {
		uint64_t key = order->keys.at[i];

		places[0][digit_of(key, 0)]++;
		places[1][digit_of(key, 1)]++;
		places[2][digit_of(key, 2)]++;
	}
	for (int digit = 0; digit < DIGITS; digit++) {
		__typeof__(order->keys) from = order->keys, to = order->spare;
		uint32_t *place = places[digit];

		if (place[digit_of(*from.at, digit)] == count)
			continue;
		for (uint32_t value = 0, sum = 0; value < 1 << DIGIT_BITS; value++) {
			sum += place[value];
			place[value] = sum - place[value];
		}
		for (size_t i = 0; i < count; i++)
			to.at[place[digit_of(from.at[i], digit)]++] = from.at[i];
		order->keys = to;
		order->spare = from;
	}
}

static int64_t time_of(const void *items, size_t item_size, uint64_t key)
{
	int64_t time_ns;

	memcpy(&time_ns, (const char *)items + (uint32_t)key * item_size, sizeof(time_ns));
	return time_ns;
}

void time_order_sort(struct time_order *order, const void *items, size_t item_size)
{
	int64_t least_ns = INT64_MAX, most_ns = INT64_MIN;
	size_t count = order->keys.count;

	if (!count)
		return;
	vec_resize(&order->spare, count);

	uint64_t *keys = order->keys.at, *times = order->spare.at;

	for (size_t i = 0; i < count; i++) {
		int64_t time_ns = time_of(items, item_size, keys[i]);

		least_ns = MIN(least_ns, time_ns);
		most_ns = MAX(most_ns, time_ns);
		times[i] = (uint64_t)time_ns;
	}
	for (size_t i = 0; i < count; i++)
		keys[i] = (times[i] - (uint64_t)least_ns) << 32 | (uint32_t)keys[i];
	sort_keys(order);
	if (!(((uint64_t)most_ns - (uint64_t)least_ns) >> 32))
		return;
	vec_each(key, &order->keys) {
		uint64_t since_ns = (uint64_t)time_of(items, item_size, *key) - (uint64_t)least_ns;

		*key = since_ns >> 32 << 32 | (uint32_t)*key;
	}
	sort_keys(order);
}

void time_order_release(struct time_order *order)
{
	vec_release(&order->keys);
	vec_release(&order->spare);
}
