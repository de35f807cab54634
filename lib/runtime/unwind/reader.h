/*
 * reader.h: reads memory that may not be there. Every read of the unwinder goes through here.
 *
 * Nothing in this folder allocates, locks or calls the system: it runs in a signal handler, and in
 * the collector on another process's memory.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { READER_BLOCK_BYTES = 1024 };

/* Copies one aligned block, or fails if it cannot be read. */
typedef bool block_copier(void *context, uintptr_t address, void *block);

struct reader {
	/* A word at an address less than `span` above `low` is at that address plus `shift`. */
	uintptr_t low, span, shift;
	uintptr_t direct_low, direct_bytes;
	block_copier *copy;
	void *context;
	uintptr_t block_address; /* odd while the block holds nothing */
	unsigned char block[READER_BLOCK_BYTES];
};

/* Forgets what was copied. Addresses from low to high are known to be safe to read in place. */
static inline void reader_reset(struct reader *reader, uintptr_t low, uintptr_t high)
{
	reader->low = reader->direct_low = low;
	reader->direct_bytes = high - low;
	reader->span = high - low < 8 ? 0 : high - low - 7;
	reader->shift = 0;
	reader->block_address = 1;
}

static inline void reader_init(struct reader *reader, block_copier *copy, void *context)
{
	reader->copy = copy;
	reader->context = context;
	reader_reset(reader, 0, 0);
}

bool reader_bytes(struct reader *reader, uintptr_t address, void *out, size_t bytes);

/* The eight bytes at any address. Fewer than eight are asked for at the end of a mapping. */
static inline bool reader_number(struct reader *reader, uintptr_t address, size_t bytes,
				 uint64_t *number)
{
	if (__builtin_expect(address - reader->low < reader->span, 1)) {
		__builtin_memcpy(number, (const void *)(address + reader->shift), 8);
		*number &= ~UINT64_C(0) >> (64 - 8 * bytes);
		return true;
	}

	uint64_t fetched = 0;
	bool found = reader_bytes(reader, address, &fetched, bytes);

	*number = fetched;
	return found;
}

static inline bool reader_word(struct reader *reader, uintptr_t address, uintptr_t *word)
{
	return reader_number(reader, address, sizeof(*word), word);
}

/* Reads DWARF's encodings in order. After a failure it gives zeros and is at its end. */
struct cursor {
	struct reader *reader;
	uintptr_t at, end;
	bool failed;
};

static inline uint64_t cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->at = cursor->end;
	return 0;
}

static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t bytes)
{
	uint64_t number;

	if (cursor->end - cursor->at < bytes ||
	    !reader_number(cursor->reader, cursor->at, bytes, &number))
		return cursor_fail(cursor);
	cursor->at += bytes;
	return number;
}

static inline uint64_t sign_extend(uint64_t number, unsigned bits)
{
	return bits >= 64 ? number : (uint64_t)((int64_t)(number << (64 - bits)) >> (64 - bits));
}

/* Signed numbers come in two's complement, so that arithmetic on bad input merely wraps. */
static inline uint64_t cursor_signed(struct cursor *cursor, size_t bytes)
{
	return sign_extend(cursor_unsigned(cursor, bytes), 8 * bytes);
}

uint64_t cursor_uleb(struct cursor *cursor);
uint64_t cursor_sleb(struct cursor *cursor);
void cursor_skip(struct cursor *cursor, uint64_t bytes);
