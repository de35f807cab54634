#include "runtime/unwind/reader.h"

/* Makes the range that holds the address the current one. Returns the bytes left in it, or 0. */
static size_t select_range(struct reader *reader, uintptr_t address)
{
	uintptr_t low = reader->direct_low, bytes = reader->direct_bytes, shift = 0;

	if (address - low >= bytes) {
		low = address & -(uintptr_t)READER_BLOCK_BYTES;
		bytes = READER_BLOCK_BYTES;
		shift = (uintptr_t)reader->block - low;
		if (low != reader->block_address) {
			reader->span = 0;
			reader->block_address = 1;
			if (!reader->copy(reader->context, low, reader->block))
				return 0;
			reader->block_address = low;
		}
	}
	reader->low = low;
	reader->span = bytes < 8 ? 0 : bytes - 7;
	reader->shift = shift;
	return bytes - (address - low);
}

bool reader_bytes(struct reader *reader, uintptr_t address, void *out, size_t bytes)
{
	size_t left = 0;

	for (size_t i = 0; i < bytes; i++, left--) {
		if (!left && !(left = select_range(reader, address + i)))
			return false;
		((unsigned char *)out)[i] = *(const unsigned char *)(address + i + reader->shift);
	}
	return true;
}

static uint64_t read_leb(struct cursor *cursor, unsigned *bits)
{
	uint64_t number = 0, byte;

	*bits = 0;
	do {
		if (*bits >= 64)
			return cursor_fail(cursor);
		byte = cursor_unsigned(cursor, 1);
		number |= (byte & 0x7f) << *bits;
		*bits += 7;
	} while (byte & 0x80);
	return number;
}

uint64_t cursor_uleb(struct cursor *cursor)
{
	unsigned bits;

	return read_leb(cursor, &bits);
}

uint64_t cursor_sleb(struct cursor *cursor)
{
	unsigned bits;
	uint64_t number = read_leb(cursor, &bits);

	return sign_extend(number, bits);
}

void cursor_skip(struct cursor *cursor, uint64_t bytes)
{
	if (bytes > cursor->end - cursor->at)
		cursor_fail(cursor);
	else
		cursor->at += bytes;
}
