#include "base/scratch.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"

enum { ITEMS_IN_MEMORY = 64 << 10 };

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

void scratch_push(struct scratch_stack *stack, const void *item, size_t size)
{
	if (stack->top.length == ITEMS_IN_MEMORY * size)
		store_top(stack);
	if (!stack->failed)
		strbuf_bytes(&stack->top, item, size);
}

bool scratch_pop(struct scratch_stack *stack, void *item, size_t size)
{
	if (!stack->failed && !stack->top.length && stack->stored_bytes) {
		size_t bytes = stack->top.length = ITEMS_IN_MEMORY * size;

		stack->stored_bytes -= bytes;
		check_transfer(stack,
			       pread(stack->fd, stack->top.data, bytes, (off_t)stack->stored_bytes),
			       bytes);
	}
	if (stack->failed || !stack->top.length)
		return false;
	stack->top.length -= size;
	memcpy(item, stack->top.data + stack->top.length, size);
	return true;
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
