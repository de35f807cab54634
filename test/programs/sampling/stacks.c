/* Programs whose stacks are hard to walk. Build without frame pointers. */
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "work.h"

WORKER(work)

/* Neither has unwind tables. The second also hides its return address and the frame pointer. */
void bare_leaf(long turns);
void hostile_leaf(long turns);
#if defined(__x86_64__)
#define COUNT_DOWN "1: dec %rdi; jnz 1b;"
#define HIDE "push %rbp; push $0x1234; mov $-8, %rbp;"
#define REVEAL "pop %rax; pop %rbp;"
#else
#define COUNT_DOWN "1: subs x0, x0, 1; bne 1b;"
#define HIDE "stp x29, x30, [sp, -16]!; mov x29, -8; mov x30, 0x1234;"
#define REVEAL "ldp x29, x30, [sp], 16;"
#endif
#define FUNCTION(name, body) \
	__asm__(".pushsection .text; .p2align 4; .globl " name "; .type " name ", %function;" name \
		":" body "ret; .size " name ", .-" name "; .popsection")
FUNCTION("bare_leaf", COUNT_DOWN);
FUNCTION("hostile_leaf", HIDE COUNT_DOWN REVEAL);

static APART void repeat(void (*leaf)(long), double ms)
{
	double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;

	while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < end)
		leaf(500000);
}

static void assembly(void)
{
	repeat(bare_leaf, 300);
	repeat(hostile_leaf, 300);
	STAY();
}

static ucontext_t home, fiber;

static APART void fiber_body(void)
{
	for (;;) {
		work(1);
		for (int i = 0; i < 20; i++)
			swapcontext(&fiber, &home);
	}
}

static void fibers(void)
{
	const size_t bytes = 64 << 10;

	getcontext(&fiber);
	fiber.uc_stack.ss_sp =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	fiber.uc_stack.ss_size = bytes;
	makecontext(&fiber, fiber_body, 0);
	for (int i = 0; i < 400 * 20; i++)
		swapcontext(&home, &fiber);
}

static APART void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		work(300);
	STAY();
}

static void deep(void)
{
	descend(5000);
}

static void too_deep(void)
{
	descend(20000);
}

static void pong(int depth);

static APART void ping(int depth)
{
	work(25);
	if (depth)
		pong(depth - 1);
	STAY();
}

static APART void pong(int depth)
{
	ping(depth);
	STAY();
}

static void mutual(void)
{
	ping(19);
	descend(10);
}

static APART void branch(int depth)
{
	if (!depth)
		return;
	branch(depth - 1);
	STAY();
	branch(depth - 1);
	STAY();
}

static void branching(void)
{
	while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < 1000)
		branch(24);
}

static void handle(int number)
{
	work(300.0 * number / SIGUSR1);
	STAY();
}

static APART void in_handler(void)
{
	signal(SIGUSR1, handle);
	raise(SIGUSR1);
	STAY();
}

static void parallel(void)
{
#pragma omp parallel num_threads(2)
	work(200);
}

MODES({"assembly", assembly}, {"fibers", fibers}, {"deep", deep}, {"too-deep", too_deep},
      {"mutual", mutual}, {"branching", branching}, {"handler", in_handler}, {"parallel", parallel})
