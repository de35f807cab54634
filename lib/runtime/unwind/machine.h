/* machine.h: all that the unwinder knows of a processor. Registers go by DWARF's numbers. */
#pragma once

#include <ucontext.h>

#include "runtime/unwind/reader.h"

#if defined(__x86_64__)
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16, REGISTER_COUNT = 17 };
#elif defined(__aarch64__)
enum { REGISTER_FP = 29, REGISTER_RETURN = 30, REGISTER_SP = 31, REGISTER_COUNT = 32 };
#else
#error "hpcprof supports x86-64 and AArch64"
#endif

#define REGISTER_BIT(number) (UINT32_C(1) << (number))

struct registers {
	uintptr_t pc;
	bool interrupted; /* pc is the next instruction to run, and not a return address */
	uint32_t known; /* a bit for each value */
	uintptr_t values[REGISTER_COUNT];
};

static inline bool register_is_known(const struct registers *registers, uint64_t number)
{
	return number < REGISTER_COUNT && registers->known & REGISTER_BIT(number);
}

static inline void register_set(struct registers *registers, unsigned number, uintptr_t value)
{
	registers->values[number] = value;
	registers->known |= REGISTER_BIT(number);
}

void registers_from_context(struct registers *registers, const ucontext_t *context);

/* The registers that a walk needs, at the place where this is inlined. */
static inline __attribute__((always_inline)) void registers_here(struct registers *registers)
{
	uintptr_t *values = registers->values, pc;

#if defined(__x86_64__)
	__asm__ volatile("mov %%rbx, 24(%1); mov %%rbp, 48(%1); mov %%rsp, 56(%1);"
			 "mov %%r12, 96(%1); mov %%r13, 104(%1); mov %%r14, 112(%1);"
			 "mov %%r15, 120(%1); lea 0(%%rip), %0"
			 : "=r"(pc)
			 : "r"(values)
			 : "memory");
	registers->known = 0xf0c8;
#else
	__asm__ volatile("mov %0, sp; stp x29, x30, [%1, 232]; str %0, [%1, 248]; adr %0, ."
			 : "=&r"(pc)
			 : "r"(values)
			 : "memory");
	registers->known = 0xe0000000;
#endif
	registers->pc = pc;
	registers->interrupted = true;
}

/* A return address without its pointer authentication code. */
static inline uintptr_t strip_return_address(uintptr_t address)
{
#if defined(__aarch64__)
	register uintptr_t x30 __asm__("x30") = address;

	__asm__("hint 7" : "+r"(x30)); /* xpaclri, which older processors ignore */
	return x30;
#else
	return address;
#endif
}

/*
 * Whether the instruction before this address is a call. The target is 0 if that does not tell the
 * function: an indirect call, or one to a stub that jumps on.
 */
bool follows_call(struct reader *code, uintptr_t address, uintptr_t *target);

/* Steps out of a function that has not yet touched the stack, if its caller can be made out. */
bool step_out_of_leaf(struct reader *stack, struct reader *code, struct registers *registers);

/* Steps over the kernel's signal frame where no table describes it, if that is where pc is. */
bool step_over_signal(struct reader *stack, struct reader *code, struct registers *registers);
