/*
 * time_order.c: a radix sort, with 32 bits of the time at once in the high half of each key.
 * Keys that lie in a few ordered runs are merged instead.
 */
#include "model/timeline/time_order.h"

#include <stdbool.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 3, MOST_RUNS = 8 };

void time_order_release(struct time_order *order)
{
	free(order->keys);
	free(order->spare);
}

void time_order_begin(struct time_order *order, size_t most, int64_t least_ns)
{
	if (most > order->capacity) {
		time_order_release(order);
		order->capacity = 2 * most;
		order->keys = xrealloc(NULL, order->capacity, sizeof(uint64_t));
		order->spare = xrealloc(NULL, order->capacity, sizeof(uint64_t));
	}
	order->count = order->bits = 0;
	order->least_ns = least_ns;
}

static void swap_keys(struct time_order *order)
{
	uint64_t *keys = order->keys;

	order->keys = order->spare;
	order->spare = keys;
}

static unsigned digit_of(uint64_t key, int digit)
{
	return key >> (32 + DIGIT_BITS * digit) & ((1 << DIGIT_BITS) - 1);
}

static void sort_by_digits(struct time_order *order)
{
	uint32_t places[DIGITS][1 << DIGIT_BITS] = {0};
	size_t count = order->count;

	for (size_t i = 0; i < count; i++) {
		uint64_t key = order->keys[i];

		places[0][digit_of(key, 0)]++;
		places[1][digit_of(key, 1)]++;
		places[2][digit_of(key, 2)]++;
	}
	for (int digit = 0; count && digit < DIGITS; digit++) {
		uint64_t *from = order->keys, *to = order->spare;
		uint32_t *place = places[digit];

		if (place[digit_of(*from, digit)] == count)
			continue;
		for (uint32_t value = 0, sum = 0; value < 1 << DIGIT_BITS; value++) {
			sum += place[value];
			place[value] = sum - place[value];
		}
		for (size_t i = 0; i < count; i++)
			to[place[digit_of(from[i], digit)]++] = from[i];
		swap_keys(order);
	}
}

static bool is_earlier(uint64_t key, uint64_t than)
{
	return (key | UINT32_MAX) < than;
}

/* Merges the run from `first` to `middle` with that from there to `end`. */
static void merge(const uint64_t *from, uint64_t *to, size_t first, size_t middle, size_t end)
{
	size_t left = first, right = middle;

	for (to += first; left < middle && right < end; to++) {
		bool takes_right = is_earlier(from[right], from[left]);

		*to = takes_right ? from[right] : from[left];
		right += takes_right;
		left += !takes_right;
	}
	memcpy(to, from + (left < middle ? left : right),
	       (middle - left + end - right) * sizeof(*to));
}

static void sort_keys(struct time_order *order)
{
	size_t starts[2 * MOST_RUNS + 1] = {0}, runs = 1;

	for (size_t i = 1; i < order->count && runs <= MOST_RUNS; i++)
		if (is_earlier(order->keys[i], order->keys[i - 1]))
			starts[runs++] = i;
	if (runs > MOST_RUNS)
		return sort_by_digits(order);
	for (size_t run = runs; run < COUNT_OF(starts); run++)
		starts[run] = order->count;
	for (size_t width = 1; width < runs; width *= 2) {
		for (size_t run = 0; run < runs; run += 2 * width)
			merge(order->keys, order->spare, starts[run], starts[run + width],
			      starts[run + 2 * width]);
		swap_keys(order);
	}
}

static int64_t time_of(const void *items, size_t index, size_t item_size)
{
	return *(const int64_t *)((const char *)items + index * item_size);
}

void time_order_sort(struct time_order *order, const void *items, size_t item_size)
{
	sort_keys(order);
	if (!(order->bits >> 32))
		return;
	for (size_t i = 0; i < order->count; i++) {
		uint32_t index = time_order_at(order, i);
		uint64_t time_ns = (uint64_t)time_of(items, index, item_size);

		order->keys[i] = (time_ns - (uint64_t)order->least_ns) >> 32 << 32 | index;
	}
	sort_keys(order);
}

void *time_sorted(void *items, size_t count, size_t item_size)
{
	char *sorted = xrealloc(NULL, count, item_size);
	struct time_order order = {0};

	time_order_begin(&order, count, 0);
	for (size_t i = 0; i < count; i++)
		time_order_add(&order, i, time_of(items, i, item_size));
	time_order_sort(&order, items, item_size);
	for (size_t i = 0; i < count; i++)
		memcpy(sorted + i * item_size, (char *)items + time_order_at(&order, i) * item_size,
		       item_size);
	time_order_release(&order);
	free(items);
	return sorted;
}
