/* scratch.h: temporary files in $TMPDIR that have no name, and so vanish with the process. */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"

/* A descriptor, or -1. */
int scratch_open(struct error *err);
int scratch_open_in(const char *folder, struct error *err);

/* A stack of small items, of any height, of which only the top is in memory. All zeros is an empty
 * one. */
struct scratch_stack {
	unsigned char *bottom, *top, *limit; /* of the part in memory */
	uint64_t stored_blocks;
	int fd;
	bool has_file, failed;
	struct error failure;
};

enum { SCRATCH_ITEM_BYTES = 32 };

void scratch_make_room(struct scratch_stack *stack);
void scratch_load_block(struct scratch_stack *stack);

/* Where to write an item of at most SCRATCH_ITEM_BYTES. Then set `top` to its end. */
static inline unsigned char *scratch_room(struct scratch_stack *stack)
{
	if (stack->top >= stack->limit)
		scratch_make_room(stack);
	return stack->top;
}

/*
 * The end of the last item, after which SCRATCH_ITEM_BYTES may be read. Then set `top`
 * to its start. NULL if the stack is empty or has failed.
 */
static inline unsigned char *scratch_last(struct scratch_stack *stack)
{
	if (stack->top == stack->bottom)
		scratch_load_block(stack);
	return stack->failed || stack->top == stack->bottom ? NULL : stack->top;
}

/* Frees the stack, and fails if it ever did. */
int scratch_finish(struct scratch_stack *stack, struct error *err);
