#include "base/scratch.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"

enum { BLOCK_BYTES = 256 << 10 };

struct block {
	unsigned char items[BLOCK_BYTES + 2 * SCRATCH_ITEM_BYTES];
	size_t length;
};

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

static void check_transfer(struct scratch_stack *stack, ssize_t moved)
{
	if (moved == sizeof(struct block))
		return;
	stack->failed = true;
	error_set(&stack->failure, "cannot use a temporary file; is TMPDIR full?");
}

static void store_block(struct scratch_stack *stack)
{
	struct block *block = (struct block *)stack->bottom;

	if (!stack->has_file) {
		stack->fd = scratch_open(&stack->failure);
		stack->has_file = stack->fd >= 0;
		stack->failed = !stack->has_file;
	}
	block->length = (size_t)(stack->top - stack->bottom);
	if (stack->has_file)
		check_transfer(stack, pwrite(stack->fd, block, sizeof(*block),
					     (off_t)(stack->stored_blocks++ * sizeof(*block))));
}

void scratch_make_room(struct scratch_stack *stack)
{
	if (!stack->bottom)
		stack->bottom = xcalloc(1, sizeof(struct block));
	else if (!stack->failed)
		store_block(stack);
	stack->top = stack->bottom;
	stack->limit = stack->bottom + BLOCK_BYTES;
}

void scratch_load_block(struct scratch_stack *stack)
{
	struct block *block = (struct block *)stack->bottom;

	if (stack->failed || !stack->stored_blocks)
		return;
	check_transfer(stack, pread(stack->fd, block, sizeof(*block),
				    (off_t)(--stack->stored_blocks * sizeof(*block))));
	stack->top += stack->failed ? 0 : block->length;
}

int scratch_finish(struct scratch_stack *stack, struct error *err)
{
	if (stack->has_file)
		close(stack->fd);
	free(stack->bottom);
	if (stack->failed)
		*err = stack->failure;
	return stack->failed ? -1 : 0;
}
