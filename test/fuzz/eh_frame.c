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

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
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
	return 0;
}
