#include "runtime/unwind/machine.h"

#include <signal.h>

#if defined(__x86_64__)

void registers_from_context(struct registers *registers, const ucontext_t *context)
{
	static const unsigned char places[REGISTER_COUNT] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};

	for (size_t i = 0; i < REGISTER_COUNT; i++)
		registers->values[i] = context->uc_mcontext.gregs[places[i]];
	registers->known = REGISTER_BIT(REGISTER_COUNT) - 1;
	registers->pc = registers->values[REGISTER_RETURN];
	registers->interrupted = true;
}

/* A PLT entry: an optional endbr64 and bnd, then jmp *slot(%rip). */
static bool is_stub(struct reader *code, uintptr_t address)
{
	uint64_t bytes = 0;

	reader_number(code, address, 8, &bytes);
	if ((uint32_t)bytes == 0xfa1e0ff3)
		bytes >>= 32;
	if ((uint8_t)bytes == 0xf2)
		bytes >>= 8;
	return (uint16_t)bytes == 0x25ff;
}

/* The length of `call *operand`, from its ModRM byte and the next. */
static size_t indirect_call_bytes(unsigned modrm, unsigned sib)
{
	unsigned mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == 4;
	bool is_absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;

	return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

bool follows_call(struct reader *code, uintptr_t address, uintptr_t *target)
{
	unsigned char bytes[8] = {0}, *end = bytes + 7;
	int32_t distance;

	*target = 0;
	if (!reader_bytes(code, address - 7, bytes, 7))
		return false;
	if (end[-5] == 0xe8) {
		__builtin_memcpy(&distance, end - 4, 4);
		*target = is_stub(code, address + distance) ? 0 : address + distance;
		return true;
	}
	for (const unsigned char *at = bytes; at + 2 <= end; at++)
		if (at[0] == 0xff && (at[1] >> 3 & 7) == 2 &&
		    at + indirect_call_bytes(at[1], at[2]) == end)
			return true;
	return false;
}

static bool pop_return_address(struct reader *stack, struct registers *registers, uintptr_t *pc)
{
	registers->values[REGISTER_SP] += sizeof(*pc);
	return reader_word(stack, registers->values[REGISTER_SP] - sizeof(*pc), pc);
}

bool step_over_signal(struct reader *stack, struct reader *code, struct registers *registers)
{
	/* The C library's tables describe it. */
	(void)stack, (void)code, (void)registers;
	return false;
}

#else

void registers_from_context(struct registers *registers, const ucontext_t *context)
{
	for (size_t i = 0; i < REGISTER_SP; i++)
		registers->values[i] = context->uc_mcontext.regs[i];
	registers->values[REGISTER_SP] = context->uc_mcontext.sp;
	registers->known = UINT32_MAX;
	registers->pc = context->uc_mcontext.pc;
	registers->interrupted = true;
}

/* A PLT entry: an optional bti c, then adrp x16. */
static bool is_stub(struct reader *code, uintptr_t address)
{
	uint64_t words = 0;

	reader_number(code, address, 8, &words);
	if ((uint32_t)words == 0xd503245f)
		words >>= 32;
	return (words & 0x9f00001f) == 0x90000010;
}

bool follows_call(struct reader *code, uintptr_t address, uintptr_t *target)
{
	uint64_t word;

	*target = 0;
	if (address % 4 || !reader_number(code, address - 4, 4, &word))
		return false;
	if (word >> 26 != 0x25) /* not bl: blr, with or without authentication? */
		return (word & 0xfefff000) == 0xd63f0000;
	*target = address - 4 + sign_extend(word << 2, 28);
	if (is_stub(code, *target))
		*target = 0;
	return true;
}

static bool pop_return_address(struct reader *stack, struct registers *registers, uintptr_t *pc)
{
	(void)stack;
	*pc = strip_return_address(registers->values[REGISTER_RETURN]);
	return register_is_known(registers, REGISTER_RETURN);
}

bool step_over_signal(struct reader *stack, struct reader *code, struct registers *registers)
{
	const uint64_t call_sigreturn = 0xd4000001d2801168; /* mov x8, 139; svc 0 */
	uintptr_t saved = registers->values[REGISTER_SP] + sizeof(siginfo_t) +
			  offsetof(ucontext_t, uc_mcontext.regs);
	uintptr_t words;

	if (!reader_word(code, registers->pc, &words) || words != call_sigreturn ||
	    !reader_bytes(stack, saved, registers->values, sizeof(registers->values)) ||
	    !reader_word(stack, saved + sizeof(registers->values), &registers->pc))
		return false;
	registers->known = UINT32_MAX;
	registers->interrupted = true;
	return true;
}

#endif

bool step_out_of_leaf(struct reader *stack, struct reader *code, struct registers *registers)
{
	const uintptr_t largest_function_bytes = 64 << 10;
	uintptr_t sp = registers->values[REGISTER_SP], pc, target;

	if (!pop_return_address(stack, registers, &pc) || !follows_call(code, pc, &target) ||
	    (target && registers->pc - target > largest_function_bytes)) {
		registers->values[REGISTER_SP] = sp;
		return false;
	}
	registers->pc = pc;
	registers->interrupted = false;
	registers->known &= REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_FP);
	return true;
}
