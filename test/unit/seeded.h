/* seeded.h: random numbers that are the same on every machine. */
#pragma once

#include <stdint.h>

/* From 0 to limit - 1. */
static inline uint64_t seeded_below(uint64_t *state, uint64_t limit)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return limit ? (bits ^ bits >> 31) % limit : 0;
}
