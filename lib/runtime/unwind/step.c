/* step.c: applies a row of call frame information, and evaluates its expressions. */
#include "runtime/unwind/eh_frame.h"

enum { EXPRESSION_LIMIT_BYTES = 256, EXPRESSION_DEPTH = 16 };

enum operation {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8S = 0x0f,
	OP_CONSTU,
	OP_CONSTS,
	OP_DUP,
	OP_DROP,
	OP_OVER,
	OP_AND = 0x1a,
	OP_MINUS = 0x1c,
	OP_MUL = 0x1e,
	OP_OR = 0x21,
	OP_PLUS,
	OP_PLUS_UCONST,
	OP_SHL,
	OP_SHR,
	OP_XOR = 0x27,
	OP_EQ = 0x29,
	OP_GE,
	OP_GT,
	OP_LE,
	OP_LT,
	OP_NE,
	OP_LIT0 = 0x30,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
};

struct evaluator {
	struct cursor cursor;
	struct reader *memory;
	const struct registers *registers;
	size_t depth;
	uint64_t stack[EXPRESSION_DEPTH];
};

static void push(struct evaluator *state, uint64_t value)
{
	if (state->depth == EXPRESSION_DEPTH)
		cursor_fail(&state->cursor);
	else
		state->stack[state->depth++] = value;
}

static uint64_t peek(struct evaluator *state, size_t below_top)
{
	return state->depth > below_top ? state->stack[state->depth - 1 - below_top]
					: cursor_fail(&state->cursor);
}

static uint64_t pop(struct evaluator *state)
{
	return state->depth ? state->stack[--state->depth] : cursor_fail(&state->cursor);
}

static uint64_t combine(struct evaluator *state, unsigned code)
{
	uint64_t right = pop(state), left = pop(state);

	switch (code) {
	case OP_AND:
		return left & right;
	case OP_MINUS:
		return left - right;
	case OP_MUL:
		return left * right;
	case OP_OR:
		return left | right;
	case OP_PLUS:
		return left + right;
	case OP_SHL:
		return right < 64 ? left << right : 0;
	case OP_SHR:
		return right < 64 ? left >> right : 0;
	case OP_XOR:
		return left ^ right;
	case OP_EQ:
		return left == right;
	case OP_GE:
		return (int64_t)left >= (int64_t)right;
	case OP_GT:
		return (int64_t)left > (int64_t)right;
	case OP_LE:
		return (int64_t)left <= (int64_t)right;
	case OP_LT:
		return (int64_t)left < (int64_t)right;
	case OP_NE:
		return left != right;
	default:
		return cursor_fail(&state->cursor);
	}
}

/* What the operation leaves on top, once it has taken its operands. */
static uint64_t operate(struct evaluator *state, unsigned code)
{
	struct cursor *cursor = &state->cursor;
	uintptr_t word;

	switch (code) {
	case OP_LIT0 ... OP_LIT31:
		return code - OP_LIT0;
	case OP_BREG0 ... OP_BREG31:
		if (!register_is_known(state->registers, code - OP_BREG0))
			return cursor_fail(cursor);
		return state->registers->values[code - OP_BREG0] + cursor_sleb(cursor);
	case OP_CONST1U ... OP_CONST8S:
		word = 1 << (code - OP_CONST1U) / 2;
		return code % 2 ? cursor_signed(cursor, word) : cursor_unsigned(cursor, word);
	case OP_CONSTU:
		return cursor_uleb(cursor);
	case OP_CONSTS:
		return cursor_sleb(cursor);
	case OP_DEREF:
		return reader_word(state->memory, pop(state), &word) ? word : cursor_fail(cursor);
	case OP_DUP:
		return peek(state, 0);
	case OP_OVER:
		return peek(state, 1);
	case OP_PLUS_UCONST:
		return pop(state) + cursor_uleb(cursor);
	default:
		return combine(state, code);
	}
}

static struct cursor open_expression(struct reader *tables, uintptr_t expression)
{
	struct cursor cursor = {tables, expression, expression + EXPRESSION_LIMIT_BYTES};
	uint64_t bytes = cursor_uleb(&cursor);

	if (bytes > cursor.end - cursor.at)
		cursor_fail(&cursor);
	else
		cursor.end = cursor.at + bytes;
	return cursor;
}

/* `value` comes in as the first entry of the stack. */
static bool evaluate(struct reader *tables, uintptr_t expression, struct reader *memory,
		     const struct registers *registers, uintptr_t *value)
{
	struct evaluator state = {
		open_expression(tables, expression), memory, registers, 1, {*value}};

	while (state.cursor.at != state.cursor.end) {
		unsigned code = cursor_unsigned(&state.cursor, 1);

		if (code == OP_DROP)
			pop(&state);
		else
			push(&state, operate(&state, code));
	}
	*value = pop(&state);
	return !state.cursor.failed;
}

bool expression_is_offset(struct reader *tables, uintptr_t expression, unsigned from_register,
			  bool dereferenced, uint64_t *offset)
{
	struct cursor cursor = open_expression(tables, expression);

	if (cursor_unsigned(&cursor, 1) != OP_BREG0 + from_register)
		return false;
	*offset = cursor_sleb(&cursor);
	return (!dereferenced || cursor_unsigned(&cursor, 1) == OP_DEREF) &&
	       cursor.at == cursor.end && !cursor.failed;
}

/* `value` comes in as the frame's address. */
static bool recover(const struct frame_row *row, unsigned number, struct reader *tables,
		    struct reader *stack, const struct registers *registers, uintptr_t *value)
{
	uint64_t operand = row->operands[number];

	switch (row->kinds[number]) {
	case PLACE_SAME:
		if (number == REGISTER_SP)
			return true;
		operand = number;
		__attribute__((fallthrough));
	case PLACE_IN_REGISTER:
		if (!register_is_known(registers, operand))
			return false;
		*value = registers->values[operand];
		return true;
	case PLACE_AT_OFFSET:
		return reader_word(stack, *value + operand, value);
	case PLACE_IS_OFFSET:
		*value += operand;
		return true;
	case PLACE_AT_EXPRESSION:
		return evaluate(tables, operand, stack, registers, value) &&
		       reader_word(stack, *value, value);
	case PLACE_IS_EXPRESSION:
		return evaluate(tables, operand, stack, registers, value);
	default:
		return false;
	}
}

bool eh_frame_step(const struct frame_rules *rules, struct reader *tables, struct reader *stack,
		   struct registers *registers)
{
	const struct frame_row *row = &rules->row;
	struct registers caller = {.interrupted = rules->is_signal_frame};
	uintptr_t cfa = 0;

	if (row->cfa_expression ? !evaluate(tables, row->cfa_expression, stack, registers, &cfa)
				: !register_is_known(registers, row->cfa_register))
		return false;
	if (!row->cfa_expression)
		cfa = registers->values[row->cfa_register] + row->cfa_offset;
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		uintptr_t value = cfa;

		if (recover(row, number, tables, stack, registers, &value))
			register_set(&caller, number, value);
	}
	if (!register_is_known(&caller, REGISTER_RETURN) ||
	    !register_is_known(&caller, REGISTER_SP))
		return false;
	caller.pc = strip_return_address(caller.values[REGISTER_RETURN]);
	if (caller.pc == registers->pc &&
	    caller.values[REGISTER_SP] == registers->values[REGISTER_SP])
		return false;
	*registers = caller;
	return true;
}
