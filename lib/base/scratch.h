/* scratch.h: temporary files in $TMPDIR that have no name, and so vanish with the process. */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"

/* A descriptor, or -1. */
int scratch_open(struct error *err);
int scratch_open_in(const char *folder, struct error *err);

/* A stack of numbers, of any height, of which only the top is in memory. All zeros is an empty one.
 */
struct scratch_stack {
	struct strbuf top;
	uint64_t stored_bytes;
	int fd;
	bool has_file, failed;
	struct error failure;
};

/* Small numbers take less room. After a failure the stack is empty, and an empty one gives 0. */
void scratch_push(struct scratch_stack *stack, uint64_t number);
uint64_t scratch_pop(struct scratch_stack *stack);
/* Frees the stack, and fails if it ever did. */
int scratch_finish(struct scratch_stack *stack, struct error *err);
