/* eh_frame.c: finds the entry for an address, and runs its program up to there. */
#include "runtime/unwind/eh_frame.h"

enum { ENTRY_LIMIT_BYTES = 16 << 20 };

enum pointer_encoding {
	POINTER_ULEB = 0x01,
	POINTER_SLEB = 0x09,
	POINTER_SIGNED = 0x08,
	POINTER_FORM = 0x0f,
	POINTER_FROM_HERE = 0x10,
	POINTER_BASE = 0x70,
	POINTER_TABLE = 0x3b, /* four signed bytes, from the start of .eh_frame_hdr */
};

enum instruction {
	CFA_NOP,
	CFA_SET_LOC,
	CFA_ADVANCE_LOC1,
	CFA_ADVANCE_LOC2,
	CFA_ADVANCE_LOC4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEF_CFA,
	CFA_DEF_CFA_REGISTER,
	CFA_DEF_CFA_OFFSET,
	CFA_DEF_CFA_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_EXTENDED_SF,
	CFA_DEF_CFA_SF,
	CFA_DEF_CFA_OFFSET_SF,
	CFA_VAL_OFFSET,
	CFA_VAL_OFFSET_SF,
	CFA_VAL_EXPRESSION,
	CFA_NEGATE_RA_STATE = 0x2d,
	CFA_GNU_ARGS_SIZE,
	CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
	/* These carry an operand in their low six bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

struct interpreter {
	struct cursor cursor;
	struct frame_rules *rules;
	uint64_t code_factor, data_factor, return_register;
	unsigned encoding;
	bool has_augmentation_data;
	uintptr_t location;
	size_t remembered;
};

static uintptr_t read_pointer(struct cursor *cursor, unsigned encoding)
{
	static const unsigned char sizes[8] = {8, 0, 2, 4, 8};
	uintptr_t base = (encoding & POINTER_BASE) == POINTER_FROM_HERE ? cursor->at : 0;
	unsigned form = encoding & POINTER_FORM, bytes = sizes[form & 7];

	if (form == POINTER_ULEB)
		return base + cursor_uleb(cursor);
	if (form == POINTER_SLEB)
		return base + cursor_sleb(cursor);
	if (!bytes || (encoding & POINTER_BASE) > POINTER_FROM_HERE)
		return cursor_fail(cursor);
	return base + (form & POINTER_SIGNED ? cursor_signed(cursor, bytes)
					     : cursor_unsigned(cursor, bytes));
}

/* The last entry that starts at or before the address, or 0. */
static uintptr_t search_table(struct reader *tables, uintptr_t header, uintptr_t address)
{
	struct cursor cursor = {tables, header, header + 32};
	uint32_t head = cursor_unsigned(&cursor, 4);

	read_pointer(&cursor, head >> 8 & 0xff);

	uint64_t low = 0, high = (uint32_t)read_pointer(&cursor, head >> 16 & 0xff);
	uintptr_t found = 0, pair;

	if (cursor.failed || (head & 0xff) != 1 || head >> 24 != POINTER_TABLE)
		return 0;
	while (low < high) {
		uint64_t middle = (low + high) / 2;

		if (!reader_word(tables, cursor.at + middle * sizeof(pair), &pair))
			return 0;
		if (header + sign_extend(pair, 32) <= address) {
			found = header + sign_extend(pair >> 32, 32);
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found;
}

static struct cursor open_entry(struct reader *tables, uintptr_t entry)
{
	struct cursor cursor = {tables, entry, entry + 4};
	uint64_t length = cursor_unsigned(&cursor, 4);

	if (length <= ENTRY_LIMIT_BYTES)
		cursor.end += length;
	return cursor;
}

static void read_augmentation(struct interpreter *in, struct cursor letters)
{
	uint64_t letter = cursor_unsigned(&letters, 1);

	if (letter != 'z') {
		if (letter)
			cursor_fail(&in->cursor);
		return;
	}

	uint64_t bytes = cursor_uleb(&in->cursor);
	struct cursor data = in->cursor;

	in->has_augmentation_data = true;
	cursor_skip(&in->cursor, bytes);
	while ((letter = cursor_unsigned(&letters, 1))) {
		if (letter == 'R')
			in->encoding = cursor_unsigned(&data, 1);
		else if (letter == 'P')
			read_pointer(&data, cursor_unsigned(&data, 1) & POINTER_FORM);
		else if (letter == 'L')
			cursor_skip(&data, 1);
		else if (letter == 'S')
			in->rules->is_signal_frame = true;
	}
	if (data.failed)
		cursor_fail(&in->cursor);
}

/* Reads the part that many functions share, up to its program. */
static void read_common_entry(struct interpreter *in)
{
	struct cursor *cursor = &in->cursor;

	if (cursor_unsigned(cursor, 4))
		cursor_fail(cursor);

	uint64_t version = cursor_unsigned(cursor, 1);
	struct cursor letters = *cursor;

	while (cursor_unsigned(cursor, 1))
		;
	if (version >= 4)
		cursor_skip(cursor, 2);
	in->code_factor = cursor_uleb(cursor);
	in->data_factor = cursor_sleb(cursor);
	in->return_register = version == 1 ? cursor_unsigned(cursor, 1) : cursor_uleb(cursor);
	read_augmentation(in, letters);
}

static void set_place(struct interpreter *in, uint64_t number, enum place_kind kind,
		      uint64_t operand)
{
	if (number < REGISTER_COUNT) {
		in->rules->row.kinds[number] = kind;
		in->rules->row.operands[number] = operand;
	}
}

static void restore_place(struct interpreter *in, uint64_t number)
{
	const struct frame_row *initial = &in->rules->initial;

	if (number < REGISTER_COUNT)
		set_place(in, number, initial->kinds[number], initial->operands[number]);
}

static uintptr_t skip_expression(struct cursor *cursor)
{
	uintptr_t expression = cursor->at;

	cursor_skip(cursor, cursor_uleb(cursor));
	return expression;
}

/* The instructions whose first operand is the register that they give a place to. */
static void run_placement(struct interpreter *in, unsigned code)
{
	struct cursor *cursor = &in->cursor;
	uint64_t number = cursor_uleb(cursor), factor = in->data_factor;

	switch (code) {
	case CFA_OFFSET_EXTENDED:
		return set_place(in, number, PLACE_AT_OFFSET, cursor_uleb(cursor) * factor);
	case CFA_OFFSET_EXTENDED_SF:
		return set_place(in, number, PLACE_AT_OFFSET, cursor_sleb(cursor) * factor);
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		return set_place(in, number, PLACE_AT_OFFSET, -cursor_uleb(cursor) * factor);
	case CFA_VAL_OFFSET:
		return set_place(in, number, PLACE_IS_OFFSET, cursor_uleb(cursor) * factor);
	case CFA_VAL_OFFSET_SF:
		return set_place(in, number, PLACE_IS_OFFSET, cursor_sleb(cursor) * factor);
	case CFA_RESTORE_EXTENDED:
		return restore_place(in, number);
	case CFA_UNDEFINED:
		return set_place(in, number, PLACE_UNDEFINED, 0);
	case CFA_SAME_VALUE:
		return set_place(in, number, PLACE_SAME, 0);
	case CFA_REGISTER:
		return set_place(in, number, PLACE_IN_REGISTER, cursor_uleb(cursor));
	case CFA_EXPRESSION:
		return set_place(in, number, PLACE_AT_EXPRESSION, skip_expression(cursor));
	case CFA_VAL_EXPRESSION:
		return set_place(in, number, PLACE_IS_EXPRESSION, skip_expression(cursor));
	default:
		cursor_fail(cursor);
	}
}

static void run_extended(struct interpreter *in, unsigned code)
{
	struct cursor *cursor = &in->cursor;
	struct frame_row *row = &in->rules->row;

	if (code == CFA_DEF_CFA || code == CFA_DEF_CFA_SF || code == CFA_DEF_CFA_REGISTER) {
		row->cfa_register = cursor_uleb(cursor);
		row->cfa_expression = 0;
	}
	switch (code) {
	case CFA_NOP:
	case CFA_DEF_CFA_REGISTER:
	case CFA_NEGATE_RA_STATE: /* every return address is stripped, signed or not */
		break;
	case CFA_SET_LOC:
		in->location = read_pointer(cursor, in->encoding);
		break;
	case CFA_ADVANCE_LOC1 ... CFA_ADVANCE_LOC4:
		in->location +=
			cursor_unsigned(cursor, 1 << (code - CFA_ADVANCE_LOC1)) * in->code_factor;
		break;
	case CFA_REMEMBER_STATE:
		if (in->remembered == REMEMBERED_ROW_LIMIT)
			cursor_fail(cursor);
		else
			in->rules->remembered[in->remembered++] = *row;
		break;
	case CFA_RESTORE_STATE:
		if (in->remembered)
			*row = in->rules->remembered[--in->remembered];
		else
			cursor_fail(cursor);
		break;
	case CFA_DEF_CFA:
	case CFA_DEF_CFA_OFFSET:
		row->cfa_offset = cursor_uleb(cursor);
		break;
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_OFFSET_SF:
		row->cfa_offset = cursor_sleb(cursor) * in->data_factor;
		break;
	case CFA_DEF_CFA_EXPRESSION:
		row->cfa_expression = skip_expression(cursor);
		break;
	case CFA_GNU_ARGS_SIZE:
		cursor_uleb(cursor);
		break;
	default:
		run_placement(in, code);
	}
}

static bool run_program(struct interpreter *in, uintptr_t address)
{
	struct cursor *cursor = &in->cursor;

	while (cursor->at != cursor->end && in->location <= address) {
		unsigned code = cursor_unsigned(cursor, 1), low = code & 0x3f;

		in->rules->row_start = in->location;
		if (code >= CFA_RESTORE)
			restore_place(in, low);
		else if (code >= CFA_OFFSET)
			set_place(in, low, PLACE_AT_OFFSET, cursor_uleb(cursor) * in->data_factor);
		else if (code >= CFA_ADVANCE_LOC)
			in->location += low * in->code_factor;
		else
			run_extended(in, code);
	}
	return !cursor->failed;
}

bool eh_frame_find(struct reader *tables, uintptr_t eh_frame_hdr, uintptr_t address,
		   struct frame_rules *rules)
{
	uintptr_t entry = eh_frame_hdr ? search_table(tables, eh_frame_hdr, address) : 0;

	if (!entry)
		return false;

	struct cursor own = open_entry(tables, entry);
	uintptr_t common = entry + 4 - cursor_unsigned(&own, 4);
	struct interpreter in = {open_entry(tables, common), rules};

	rules->is_signal_frame = false;
	read_common_entry(&in);
	in.location = rules->function = read_pointer(&own, in.encoding);
	rules->row_end = rules->function + read_pointer(&own, in.encoding & POINTER_FORM);
	if (address - rules->function >= rules->row_end - rules->function)
		return false;
	if (in.has_augmentation_data)
		cursor_skip(&own, cursor_uleb(&own));

	rules->row = rules->initial = (struct frame_row){.cfa_register = REGISTER_COUNT};
	if (!run_program(&in, address) || in.return_register >= REGISTER_COUNT)
		return false;
	rules->initial = rules->row;
	in.cursor = own;
	if (!run_program(&in, address))
		return false;
	if (in.location <= address)
		rules->row_start = in.location;
	else if (in.location < rules->row_end)
		rules->row_end = in.location;

	/* Hand-written code may keep its return address in another register than the usual. */
	uint64_t holder = in.return_register;

	if (holder != REGISTER_RETURN && rules->row.kinds[holder] == PLACE_SAME)
		set_place(&in, REGISTER_RETURN, PLACE_IN_REGISTER, holder);
	else
		set_place(&in, REGISTER_RETURN, rules->row.kinds[holder],
			  rules->row.operands[holder]);
	return true;
}
