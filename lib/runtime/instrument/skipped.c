/*
 * skipped.c: closes functions that were left without their exit hook.
 *
 * A longjmp is seen as it happens. An exception in code from clang, or a switch to another
 * user-level thread, shows only at the next call, from where that lies on the stack.
 */
#include <dlfcn.h>
#include <setjmp.h>
#include <string.h>
#include <sys/auxv.h>

#include "runtime/instrument/instrument.h"

enum { LONGEST_PROLOGUE_BYTES = 256 };

static bool on_own_stack(const struct rt_thread *thread, uintptr_t sp)
{
	return sp >= thread->stack_low && sp < thread->stack_high;
}

/* An inlined function shares its host's return address, and calls the hook from the host's code. */
static bool is_inlined(const struct span *span, const struct span *below)
{
	bool in_own_prologue =
		span->entry_pc - span->function < LONGEST_PROLOGUE_BYTES &&
		(below->entry_pc < span->function || below->entry_pc >= span->entry_pc);

	return below->function && span->return_address == below->return_address &&
	       span->entry_pc != below->entry_pc && !in_own_prologue;
}

static struct span *function_at_or_below(struct span *span)
{
	while (span != spans.bottom && !span->function)
		span--;
	return span;
}

/* The span that owns the stack frame in which this one runs. */
static struct span *host_of(struct span *span)
{
	for (struct span *below; is_inlined(span, below = function_at_or_below(span - 1));)
		span = below;
	return span;
}

static bool can_be_caller(const struct rt_thread *thread, struct span *span,
			  const struct span *entry)
{
	if (is_inlined(entry, span))
		return true;

	uintptr_t sp = host_of(span)->sp;
	bool entry_at_home = on_own_stack(thread, entry->sp);

	/* A signal handler or a user-level thread runs on top of the thread's own functions. */
	if (entry_at_home != on_own_stack(thread, sp))
		return !entry_at_home;
	if (!entry_at_home)
		return entry->sp < sp;
	/* The high bits of a saved return address may hold a signature. */
	for (const uintptr_t *word = (uintptr_t *)entry->sp; word < (uintptr_t *)sp; word++)
		if ((uint32_t)*word == (uint32_t)entry->return_address)
			return true;
	return false;
}

void skipped_close_from(struct rt_thread *thread, struct span *lowest)
{
	struct moment then = calls_now(thread);

	then.measured = thread->shared->current_since;
	while (lowest <= spans.top && !lowest->function)
		lowest++;
	if (lowest <= spans.top)
		spans_close(thread, lowest, then);
}

void skipped_close(struct rt_thread *thread, const struct span *entry)
{
	struct span *lowest = spans.top + 1;

	for (struct span *span = function_at_or_below(spans.top);
	     span != spans.bottom && !can_be_caller(thread, span, entry);
	     span = function_at_or_below(span - 1))
		lowest = span;
	skipped_close_from(thread, lowest);
}

/* glibc scrambles it with a secret that it takes from the kernel's random bytes. */
static uintptr_t stack_pointer_of(struct __jmp_buf_tag *target, uintptr_t secret)
{
#if defined(__x86_64__)
	uintptr_t word = target->__jmpbuf[6];

	return (word >> 17 | word << 47) ^ secret;
#else
	return target->__jmpbuf[13] ^ secret;
#endif
}

static uintptr_t jump_secret;

static void before_jump(struct __jmp_buf_tag *target)
{
	struct rt_thread *thread = &hpcprof_rt_thread;
	uintptr_t sp = stack_pointer_of(target, jump_secret), claimed_at = spans.claimed_at_sp;

	/* A jump to another stack, or one that was misread, is left to skipped_close(). */
	if (!spans.last || !on_own_stack(thread, sp))
		return;
	if (claimed_at && (claimed_at <= sp || !on_own_stack(thread, claimed_at))) {
		interrupts_abandon();
		spans_release();
	}
	if (!spans_claim())
		return;

	struct span *lowest = NULL;

	/* A function that calls setjmp is never inlined, so it is the host of its frame. */
	for (struct span *span = function_at_or_below(spans.top);
	     span != spans.bottom && (!on_own_stack(thread, span->sp) || span->sp < sp ||
				      (span->sp == sp && function_at_or_below(span - 1)->sp == sp));
	     span = function_at_or_below(span - 1))
		lowest = span;
	if (lowest)
		spans_close(thread, lowest, calls_now(thread));
	spans_release();
}

typedef void jump_function(jmp_buf target, int value);

#define EACH_JUMP(DO) DO(longjmp) DO(_longjmp) DO(siglongjmp) DO(__longjmp_chk)

#define DECLARE_REAL(name) static jump_function *real_##name;
EACH_JUMP(DECLARE_REAL)

__attribute__((constructor)) static void find_jumps(void)
{
	memcpy(&jump_secret, (const char *)getauxval(AT_RANDOM) + sizeof(jump_secret),
	       sizeof(jump_secret));
#define FIND_REAL(name) real_##name = (jump_function *)dlsym(RTLD_NEXT, #name);
	EACH_JUMP(FIND_REAL)
}

/* Another library's constructor may jump before ours has run. */
#define INTERPOSE(name) \
	EXPORT __attribute__((noreturn)) jump_function name; \
	void name(jmp_buf target, int value) \
	{ \
		if (!real_##name) \
			find_jumps(); \
		before_jump(target); \
		real_##name(target, value); \
		__builtin_unreachable(); \
	}
EACH_JUMP(INTERPOSE)
