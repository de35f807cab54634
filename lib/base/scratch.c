#include "base/scratch.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"

enum { TOP_BYTES = 256 << 10 };

int scratch_open(struct error *err)
{
	const char *folder = getenv("TMPDIR");

	return scratch_open_in(folder && *folder ? folder : "/tmp", err);
}

int scratch_open_in(const char *folder, struct error *err)
{
	char *path = xformat("%s/hpcprof-XXXXXX", folder);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		error_errno(err, "cannot make a temporary file in %s", folder);
	else
		unlink(path);
	free(path);
	return fd;
}

static void check_transfer(struct scratch_stack *stack, ssize_t moved, size_t wanted)
{
	if (moved == (ssize_t)wanted)
		return;
	stack->failed = true;
	error_set(&stack->failure, "cannot use a temporary file; is TMPDIR full?");
}

static void store_top(struct scratch_stack *stack)
{
	size_t bytes = stack->top.length;

	if (!stack->has_file) {
		stack->fd = scratch_open(&stack->failure);
		stack->has_file = stack->fd >= 0;
		stack->failed = !stack->has_file;
	}
	if (stack->has_file)
		check_transfer(
			stack,
			pwrite(stack->fd, stack->top.data, bytes, (off_t)stack->stored_bytes),
			bytes);
	stack->stored_bytes += bytes;
	stack->top.length = 0;
}

static void load_top(struct scratch_stack *stack)
{
	stack->top.length = TOP_BYTES;
	stack->stored_bytes -= TOP_BYTES;
	check_transfer(stack,
		       pread(stack->fd, stack->top.data, TOP_BYTES, (off_t)stack->stored_bytes),
		       TOP_BYTES);
}

/* Seven bits at a time, the lowest first. The eighth tells that more of the number lies below. */
void scratch_push(struct scratch_stack *stack, uint64_t number)
{
	for (unsigned more = 0; !stack->failed; more = 0x80) {
		if (stack->top.length == TOP_BYTES)
			store_top(stack);
		strbuf_char(&stack->top, (char)((number & 0x7f) | more));
		if (!(number >>= 7))
			return;
	}
}

uint64_t scratch_pop(struct scratch_stack *stack)
{
	uint64_t number = 0;
	unsigned char byte;

	do {
		if (!stack->failed && !stack->top.length && stack->stored_bytes)
			load_top(stack);
		if (stack->failed || !stack->top.length)
			return 0;
		byte = (unsigned char)stack->top.data[--stack->top.length];
		number = number << 7 | (byte & 0x7f);
	} while (byte & 0x80);
	return number;
}

int scratch_finish(struct scratch_stack *stack, struct error *err)
{
	if (stack->has_file)
		close(stack->fd);
	strbuf_release(&stack->top);
	if (stack->failed)
		*err = stack->failure;
	return stack->failed ? -1 : 0;
}
