/*
 * unwind.h: walks a call stack without frame pointers.
 *
 * Nearly every frame is found from the stack or frame pointer and two offsets. Those rules are
 * cached by address, so that such a frame costs a few loads. The rest go through the interpreter.
 */
#pragma once

#include "runtime/unwind/eh_frame.h"
#include "runtime/unwind/image.h"

struct stack_frame {
	uintptr_t address; /* inside the instruction: a return address less one */
	uint32_t module; /* what find_image() called it; 0 for code that no binary holds */
	uint32_t into_function; /* bytes from its start; 0 if that is not known */
};

struct stack {
	struct stack_frame *frames; /* innermost first */
	size_t depth, capacity;
	uintptr_t stop_sp; /* the walk ends at the first frame whose stack pointer is this high */
};

enum unwind_end { UNWIND_WHOLE, UNWIND_STOPPED, UNWIND_TOO_DEEP, UNWIND_BROKEN };

struct unwind_rule {
	struct stack_frame frame;
	int32_t cfa_offset;
	int16_t return_offset, fp_offset; /* 0 if the register is not saved */
	uint8_t kind;
	uint32_t row_bytes; /* in the cache of rows: how far from the frame's address it holds */
};

enum { RULE_SET_BITS = 9, RULE_WAYS = 2, ROW_SET_BITS = 8 };

/* All zeros, but for the readers' copiers and the members down to `context`, is a new one. */
struct unwinder {
	/* The binary at an address, and a number for it that is not 0; or NULL. */
	const struct image *(*find_image)(void *context, uintptr_t address, uint32_t *module);
	bool images_are_local; /* their tables may be read in place */
	void *context;

	struct reader stack; /* reset it before each walk */
	struct reader tables;
	struct frame_rules rules;
	_Alignas(64) struct unwind_rule cache[1 << RULE_SET_BITS][RULE_WAYS];
	/* Behind it, for the innermost frame, whose address is seldom the same twice. */
	struct unwind_rule rows[1 << ROW_SET_BITS];
};

/* Appends to the stack. When it is broken, the registers are left as those of its last frame. */
enum unwind_end unwind(struct unwinder *unwinder, struct registers *registers, struct stack *stack);

/* The frame of a return address that an earlier walk found. */
struct stack_frame unwind_frame_at(struct unwinder *unwinder, uintptr_t return_address);

/* The rule that leaves that frame, if it is an offset from the stack or frame pointer; or NULL. */
const struct unwind_rule *unwind_simple_rule(struct unwinder *unwinder, uintptr_t return_address,
					     bool *from_fp);

/* For when addresses may have come to mean other code. */
void unwind_forget(struct unwinder *unwinder);
