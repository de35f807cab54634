#include "runtime/unwind/unwind.h"

enum rule_kind {
	RULE_NONE, /* no table covers the address */
	RULE_OUTERMOST,
	RULE_COMPLEX,
	RULE_REALIGNED, /* the CFA is stored at the frame pointer plus its offset */
	RULE_FROM_FP,
	RULE_FROM_SP,
};

static bool fits(uint64_t offset, unsigned bits)
{
	return sign_extend(offset, bits) == offset;
}

static bool is_plain(const struct frame_row *row, unsigned number, int16_t *offset)
{
	bool is_saved = row->kinds[number] == PLACE_AT_OFFSET;

	*offset = is_saved ? (int16_t)row->operands[number] : 0;
	return is_saved ? *offset && fits(row->operands[number], 16)
			: row->kinds[number] == PLACE_SAME;
}

static enum rule_kind simplify(struct unwinder *unwinder, struct unwind_rule *rule)
{
	const struct frame_row *row = &unwinder->rules.row;
	uint64_t offset = row->cfa_offset, fp_offset;
	enum rule_kind kind = RULE_COMPLEX;

	if (row->kinds[REGISTER_RETURN] == PLACE_UNDEFINED)
		return RULE_OUTERMOST;
	if (unwinder->rules.is_signal_frame || row->kinds[REGISTER_SP] != PLACE_SAME ||
	    !is_plain(row, REGISTER_RETURN, &rule->return_offset))
		return RULE_COMPLEX;
	if (!row->cfa_expression && is_plain(row, REGISTER_FP, &rule->fp_offset))
		kind = row->cfa_register == REGISTER_SP   ? RULE_FROM_SP
		       : row->cfa_register == REGISTER_FP ? RULE_FROM_FP
							  : RULE_COMPLEX;
	else if (row->cfa_expression && row->kinds[REGISTER_FP] == PLACE_AT_EXPRESSION &&
		 expression_is_offset(&unwinder->tables, row->cfa_expression, REGISTER_FP, true,
				      &offset) &&
		 expression_is_offset(&unwinder->tables, row->operands[REGISTER_FP], REGISTER_FP,
				      false, &fp_offset) &&
		 !fp_offset)
		kind = RULE_REALIGNED;
	rule->cfa_offset = (int32_t)offset;
	return fits(offset, 32) ? kind : RULE_COMPLEX;
}

/* Fills in unwinder->rules. */
static bool find_rules(struct unwinder *unwinder, uintptr_t address, uint32_t *module)
{
	const struct image *image = unwinder->find_image(unwinder->context, address, module);

	if (!image) {
		*module = 0;
		return false;
	}
	if (unwinder->images_are_local)
		reader_reset(&unwinder->tables, image->tables_start, image->tables_end);
	return eh_frame_find(&unwinder->tables, image->eh_frame_hdr, address, &unwinder->rules);
}

static inline uint32_t spread(uintptr_t key, unsigned bits)
{
	return (uint32_t)key * 0x9e3779b1 >> (32 - bits);
}

static struct unwind_rule read_row(struct unwinder *unwinder, uintptr_t address)
{
	const struct frame_rules *rules = &unwinder->rules;
	struct unwind_rule row = {.frame.address = address};

	if (!find_rules(unwinder, address, &row.frame.module))
		return row;
	row.kind = simplify(unwinder, &row);
	row.frame.address = rules->row_start;
	row.frame.into_function = rules->row_start - rules->function;
	row.row_bytes = rules->row_end - rules->row_start;
	return row;
}

static __attribute__((noinline)) const struct unwind_rule *
add_rule(struct unwinder *unwinder, struct unwind_rule *set, uintptr_t address)
{
	static const struct unwind_rule unknown;
	const uintptr_t block_bytes = 256;
	struct unwind_rule *row = &unwinder->rows[spread(address / block_bytes, ROW_SET_BITS)];

	if (address - row->frame.address >= row->row_bytes)
		*row = read_row(unwinder, address);
	/* A library may yet be loaded where there is none now. */
	if (!row->frame.module)
		return &unknown;
	set[1] = set[0];
	set[0] = *row;
	set->frame.address = address;
	set->frame.into_function += address - row->frame.address;
	/* One entry covers all the stubs of a PLT, so its start says nothing. */
	if (row->kind == RULE_COMPLEX)
		set->frame.into_function = 0;
	return set;
}

static inline const struct unwind_rule *rule_at(struct unwinder *unwinder, uintptr_t address)
{
	struct unwind_rule *set = unwinder->cache[spread(address, RULE_SET_BITS)];

	if (__builtin_expect(set[0].frame.address == address, 1))
		return &set[0];
	return set[1].frame.address == address ? &set[1] : add_rule(unwinder, set, address);
}

struct stack_frame unwind_frame_at(struct unwinder *unwinder, uintptr_t return_address)
{
	return rule_at(unwinder, return_address - 1)->frame;
}

const struct unwind_rule *unwind_simple_rule(struct unwinder *unwinder, uintptr_t return_address,
					     bool *from_fp)
{
	const struct unwind_rule *rule = rule_at(unwinder, return_address - 1);

	*from_fp = rule->kind == RULE_FROM_FP;
	return rule->kind >= RULE_FROM_FP && rule->return_offset ? rule : NULL;
}

void unwind_forget(struct unwinder *unwinder)
{
	__builtin_memset(unwinder->cache, 0, sizeof(unwinder->cache));
	__builtin_memset(unwinder->rows, 0, sizeof(unwinder->rows));
}

/*
 * Passes the frames that have simple rules. Returns the rule of the first that has not, or where it
 * fails; NULL at one of the stack's limits.
 */
static const struct unwind_rule *walk_simply(struct unwinder *unwinder, struct registers *registers,
					     struct stack *stack)
{
	struct reader *memory = &unwinder->stack;
	struct stack_frame *first = stack->frames + stack->depth, *next = first;
	const struct stack_frame *last = stack->frames + stack->capacity;
	uintptr_t pc = registers->pc, address = pc - !registers->interrupted;
	uintptr_t sp = registers->values[REGISTER_SP], fp = registers->values[REGISTER_FP];
	bool has_fp = register_is_known(registers, REGISTER_FP);
	const struct unwind_rule *rule;

	for (;; address = pc - 1) {
		uintptr_t cfa, caller_fp = fp, caller_pc;

		rule = next < last && sp < stack->stop_sp ? rule_at(unwinder, address) : NULL;
		if (!rule)
			break;
		if (__builtin_expect(rule->kind == RULE_FROM_SP, 1))
			cfa = sp + rule->cfa_offset;
		else if (rule->kind == RULE_FROM_FP && has_fp)
			cfa = fp + rule->cfa_offset;
		else if (rule->kind != RULE_REALIGNED || !has_fp ||
			 !reader_word(memory, fp + rule->cfa_offset, &cfa) ||
			 !reader_word(memory, fp, &caller_fp))
			break;
		if (!rule->return_offset || cfa <= sp ||
		    !reader_word(memory, cfa + rule->return_offset, &caller_pc) ||
		    (rule->fp_offset && !reader_word(memory, cfa + rule->fp_offset, &caller_fp)))
			break;
		*next++ = rule->frame;
		has_fp |= rule->fp_offset != 0;
		pc = strip_return_address(caller_pc);
		sp = cfa;
		fp = caller_fp;
	}
	if (next != first) {
		registers->pc = pc;
		registers->interrupted = false;
		registers->known = REGISTER_BIT(REGISTER_SP) | (uint32_t)has_fp << REGISTER_FP;
		registers->values[REGISTER_SP] = sp;
		registers->values[REGISTER_FP] = fp;
	}
	stack->depth = next - stack->frames;
	return rule;
}

/* Code without tables often keeps a frame pointer; if it does not, this passes over frames. */
static bool step_by_frame_pointer(struct unwinder *unwinder, struct registers *registers)
{
	const uintptr_t largest_frame_bytes = 1 << 20;
	uintptr_t fp = registers->values[REGISTER_FP], caller_fp, pc, target;

	if (!register_is_known(registers, REGISTER_FP) || fp % sizeof(fp) ||
	    fp - registers->values[REGISTER_SP] > largest_frame_bytes ||
	    !reader_word(&unwinder->stack, fp, &caller_fp) ||
	    !reader_word(&unwinder->stack, fp + sizeof(fp), &pc) ||
	    !follows_call(&unwinder->tables, strip_return_address(pc), &target))
		return false;
	registers->pc = strip_return_address(pc);
	registers->interrupted = false;
	registers->known = 0;
	register_set(registers, REGISTER_SP, fp + 2 * sizeof(fp));
	register_set(registers, REGISTER_FP, caller_fp);
	return true;
}

static bool step_without_tables(struct unwinder *unwinder, struct registers *registers,
				struct stack *stack)
{
	reader_reset(&unwinder->tables, 0, 0);
	if (step_over_signal(&unwinder->stack, &unwinder->tables, registers) ||
	    (registers->interrupted &&
	     step_out_of_leaf(&unwinder->stack, &unwinder->tables, registers)))
		return true;
	if (!step_by_frame_pointer(unwinder, registers))
		return false;
	if (stack->frames[stack->depth - 1].module && stack->depth < stack->capacity)
		stack->frames[stack->depth++] = (struct stack_frame){0};
	return true;
}

/* A fiber's outermost return address was never called from: it is the start of a function. */
static bool starts_fiber(struct unwinder *unwinder, const struct registers *registers)
{
	const struct unwind_rule *rule = rule_at(unwinder, registers->pc);

	return !registers->interrupted && rule->kind >= RULE_FROM_FP && !rule->frame.into_function;
}

static bool step_by_tables(struct unwinder *unwinder, struct registers *registers)
{
	uint32_t module;

	return find_rules(unwinder, registers->pc - !registers->interrupted, &module) &&
	       ((unwinder->rules.is_signal_frame &&
		 step_over_signal(&unwinder->stack, &unwinder->tables, registers)) ||
		eh_frame_step(&unwinder->rules, &unwinder->tables, &unwinder->stack, registers));
}

/* Sets `missed_register` if a walk that keeps track of all registers might get further. */
static enum unwind_end walk(struct unwinder *unwinder, struct registers *registers,
			    struct stack *stack, bool all_registers, bool *missed_register)
{
	for (;;) {
		const struct unwind_rule *rule =
			all_registers ? rule_at(unwinder, registers->pc - !registers->interrupted)
				      : walk_simply(unwinder, registers, stack);

		if (registers->values[REGISTER_SP] >= stack->stop_sp)
			return UNWIND_STOPPED;
		if (stack->depth == stack->capacity)
			return UNWIND_TOO_DEEP;
		if (!registers->pc && !registers->interrupted)
			return UNWIND_WHOLE;

		enum rule_kind kind = rule->kind;
		struct stack_frame *frame = &stack->frames[stack->depth++];

		*frame = rule->frame;
		if (kind == RULE_OUTERMOST)
			return UNWIND_WHOLE;
		if (kind != RULE_NONE) {
			if (step_by_tables(unwinder, registers))
				continue;
			*missed_register = kind == RULE_COMPLEX;
			return UNWIND_BROKEN;
		}
		if (frame->module && starts_fiber(unwinder, registers)) {
			*frame = rule_at(unwinder, registers->pc)->frame;
			return UNWIND_WHOLE;
		}
		if (!step_without_tables(unwinder, registers, stack))
			return UNWIND_BROKEN;
	}
}

enum unwind_end unwind(struct unwinder *unwinder, struct registers *registers, struct stack *stack)
{
	struct registers start = *registers;
	size_t start_depth = stack->depth;
	bool missed_register = false;
	enum unwind_end end = walk(unwinder, registers, stack, false, &missed_register);

	if (!missed_register)
		return end;
	*registers = start;
	stack->depth = start_depth;
	return walk(unwinder, registers, stack, true, &missed_register);
}
