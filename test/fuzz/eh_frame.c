/* Takes the input as a binary's unwind tables, starting with .eh_frame_hdr, and as the stack too.
 */
#include <stdlib.h>
#include <string.h>

#include "runtime/unwind/unwind.h"

/* The input appears at a fixed address, so that a finding can be repeated. */
enum { BASE = 0x100000 };

struct input {
	const uint8_t *bytes;
	size_t size;
};

static bool copy_block(void *context, uintptr_t address, void *block)
{
	const struct input *input = context;
	size_t start = address - BASE, left = input->size - start;

	if (start >= input->size)
		return false;
	memset(block, 0, READER_BLOCK_BYTES);
	memcpy(block, input->bytes + start, left < READER_BLOCK_BYTES ? left : READER_BLOCK_BYTES);
	return true;
}

static const struct image *find_image(void *context, uintptr_t address, uint32_t *module)
{
	static const struct image image = {.eh_frame_hdr = BASE};

	(void)context;
	*module = 1;
	return address % 16 == 13 ? NULL : &image;
}

static void walk(const uint8_t *bytes, size_t size)
{
	static struct unwinder unwinder = {find_image};
	struct input input = {bytes, size};
	struct stack_frame frames[32];
	struct stack stack = {frames, 0, sizeof(frames) / sizeof(*frames), UINTPTR_MAX};
	struct registers registers = {.pc = BASE + 0x100, .interrupted = true};
	struct image image;

	unwind_forget(&unwinder);
	reader_init(&unwinder.stack, copy_block, &input);
	reader_init(&unwinder.tables, copy_block, &input);
	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		register_set(&registers, number, BASE + size / 2 + 8 * number);
	unwind(&unwinder, &registers, &stack);
	if (!stack.depth || stack.depth > stack.capacity)
		abort();

	/* The loader's list and the program headers are read just as warily. */
	image_find(&unwinder.tables, &(struct loader){BASE, BASE + 64, size % 8}, BASE + size,
		   &image);
}

/* Valid tables up to the program of their one entry, which random bytes would seldom reach. */
static const char opening[] =
	"\1\x1b\3\x3b\x10\0\0\0\1\0\0\0\0\0\0\0\x2c\0\0\0" /* the search table */
	"\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0" /* the common part */
	"\x4d\0\0\0\x1c\0\0\0\0\0\0\0\0\0\0\x7f\0"; /* the entry, with 64 bytes to come */

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	size_t opening_bytes = sizeof(opening) - 1;
	uint8_t *framed = malloc(opening_bytes + size);

	if (!framed)
		return 0;
	memcpy(framed, opening, opening_bytes);
	memcpy(framed + opening_bytes, bytes, size);
	walk(bytes, size);
	walk(framed, opening_bytes + size);
	free(framed);
	return 0;
}
