/*
 * eh_frame.h: interprets a binary's call frame information (DWARF 5, section 6.4, with the changes
 * that .eh_frame makes). It trusts none of it: any bytes give an answer or a failure in bounded
 * time.
 */
#pragma once

#include "runtime/unwind/machine.h"

enum place_kind {
	PLACE_SAME,
	PLACE_UNDEFINED,
	PLACE_AT_OFFSET, /* from the frame's address, the CFA */
	PLACE_IS_OFFSET,
	PLACE_IN_REGISTER,
	PLACE_AT_EXPRESSION, /* the operand is the address of the expression's length */
	PLACE_IS_EXPRESSION,
};

/* Where the caller's registers are, at one instruction. */
struct frame_row {
	uint64_t cfa_register, cfa_offset;
	uintptr_t cfa_expression; /* if not 0, it overrides those two */
	uint64_t operands[REGISTER_COUNT];
	unsigned char kinds[REGISTER_COUNT];
};

enum { REMEMBERED_ROW_LIMIT = 6 };

struct frame_rules {
	struct frame_row row;
	uintptr_t function; /* its first address */
	uintptr_t row_start, row_end; /* the addresses that the row holds for */
	bool is_signal_frame;
	/* The interpreter's own, kept here to spare the handler's stack. */
	struct frame_row initial, remembered[REMEMBERED_ROW_LIMIT];
};

/* False if the tables do not cover the address. */
bool eh_frame_find(struct reader *tables, uintptr_t eh_frame_hdr, uintptr_t address,
		   struct frame_rules *rules);

/* Turns the registers into the caller's. If that cannot be done, they stay as they were. */
bool eh_frame_step(const struct frame_rules *rules, struct reader *tables, struct reader *stack,
		   struct registers *registers);

/* Whether the expression is a register plus an offset, with or without a dereference after it. */
bool expression_is_offset(struct reader *tables, uintptr_t expression, unsigned from_register,
			  bool dereferenced, uint64_t *offset);
