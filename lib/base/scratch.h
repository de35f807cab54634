/* scratch.h: temporary files in $TMPDIR that have no name, and so vanish with the process. */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"

/* A descriptor, or -1. */
int scratch_open(struct error *err);
int scratch_open_in(const char *folder, struct error *err);

/* A stack of any height, of which only the top is in memory. All zeros is an empty one. */
struct scratch_stack {
	struct strbuf top;
	uint64_t stored_bytes;
	int fd;
	bool has_file, failed;
	struct error failure;
};

/* All items have one size. After a failure the stack is empty. */
void scratch_push(struct scratch_stack *stack, const void *item, size_t size);
bool scratch_pop(struct scratch_stack *stack, void *item, size_t size);
/* Frees the stack, and fails if it ever did. */
int scratch_finish(struct scratch_stack *stack, struct error *err);
