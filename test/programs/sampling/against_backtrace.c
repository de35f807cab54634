/*
 * Interrupts awkward code at random, and compares our unwinder's stack with glibc's backtrace().
 * Link it with lib/runtime/unwind/. Prints how many stacks it compared.
 */
#include <alloca.h>
#include <execinfo.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "runtime/layout/shm.h"
#include "runtime/unwind/unwind.h"
#include "work.h"

enum { MOST_FRAMES = 128, WANTED = 3000 };

static struct unwinder unwinder;
static struct loader loader;
static int probe[2];
static volatile sig_atomic_t compared, different;
static volatile long sink;

static bool copy_block(void *context, uintptr_t address, void *block)
{
	(void)context;
	return write(probe[1], (void *)address, READER_BLOCK_BYTES) == READER_BLOCK_BYTES &&
	       read(probe[0], block, READER_BLOCK_BYTES) == READER_BLOCK_BYTES;
}

static const struct image *find_image(void *context, uintptr_t address, uint32_t *module)
{
	static struct image image;
	static struct reader reader;

	reader_init(&reader, copy_block, context);
	*module = 1;
	return image_holds(&image, address) || image_find(&reader, &loader, address, &image)
		       ? &image
		       : NULL;
}

static bool agrees(struct registers *registers, void *const *theirs, size_t count, size_t skipped)
{
	struct stack_frame frames[MOST_FRAMES];
	struct stack stack = {frames, 0, MOST_FRAMES, UINTPTR_MAX};

	reader_reset(&unwinder.stack, 0, 0);
	if (unwind(&unwinder, registers, &stack) != UNWIND_WHOLE || stack.depth != count)
		return false;
	/* Ours are one less where they are return addresses. */
	for (size_t i = skipped; i < count; i++)
		if (frames[i].module && (uintptr_t)theirs[i] - frames[i].address > 1)
			return false;
	return true;
}

static sigjmp_buf before_backtrace;

static void leave_backtrace(int number)
{
	siglongjmp(before_backtrace, number);
}

static void compare(int number, siginfo_t *info, void *context)
{
	void *theirs[MOST_FRAMES];
	struct registers from_context, from_here;
	uint32_t module;

	(void)number, (void)info;
	registers_from_context(&from_context, context);
	/* An emulator's signal trampoline is in no binary, and backtrace() crashes from there. */
	if (!find_image(NULL, from_context.pc, &module))
		return;

	/* libgcc's unwinder does not check what it reads. A crash in ours still ends the test. */
	signal(SIGSEGV, leave_backtrace);

	size_t count = sigsetjmp(before_backtrace, 1) ? 0 : backtrace(theirs, MOST_FRAMES);

	signal(SIGSEGV, SIG_DFL);
	/* glibc gives up in code without tables, such as an AArch64 PLT. */
	if (count < 6)
		return;
	compared++;
	/* Its first two frames are this handler and the signal's trampoline. */
	different += !agrees(&from_context, theirs + 2, count - 2, 0);
	registers_here(&from_here);
	different += !agrees(&from_here, theirs, count, 1);
}

static int by_value(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Passes through the PLT, the vDSO and callbacks from the C library. */
static APART void library_calls(void)
{
	char words[8][8];

	for (int i = 0; i < 8; i++)
		snprintf(words[i], sizeof(*words), "%ld", (sink++ * 7919) % 1000);
	qsort(words, 8, sizeof(*words), by_value);
	for (int i = 0; i < 20; i++)
		sink += (long)clock_ms(CLOCK_MONOTONIC) % 2 + (long)strlen(words[i % 8]);
}

static APART void realigned(int bytes)
{
	_Alignas(128) volatile char aligned[256];
	volatile char *extra = alloca(bytes + 1);

	aligned[0] = extra[0] = 1;
	library_calls();
	sink += aligned[0] + extra[0];
}

static APART void large_frame(int depth)
{
	volatile char large[100000];

	large[0] = 1;
	if (depth)
		large_frame(depth - 1);
	else
		realigned((int)(sink % 200));
	sink += large[0];
}

static void nested(int number)
{
	large_frame(number % 3);
	STAY();
}

static int note_headers(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size, (void)unused;
	loader = (struct loader){(uintptr_t)_r_debug.r_map, (uintptr_t)info->dlpi_phdr,
				 info->dlpi_phnum};
	return 1;
}

static double ticks_per_ms(void)
{
	double start_ms = clock_ms(CLOCK_MONOTONIC);
	uint64_t start = clock_ticks();

	usleep(100000);
	return (double)(clock_ticks() - start) / (clock_ms(CLOCK_MONOTONIC) - start_ms);
}

int main(void)
{
	struct sigaction action = {.sa_sigaction = compare, .sa_flags = SA_SIGINFO | SA_RESTART};
	double steadiness = ticks_per_ms() / ticks_per_ms();
	void *first[1];

	CHECK(steadiness > 0.8 && steadiness < 1.25);
	CHECK(pipe(probe) == 0 && backtrace(first, 1) == 1);
	dl_iterate_phdr(note_headers, NULL);
	unwinder.find_image = find_image;
	unwinder.images_are_local = true;
	reader_init(&unwinder.stack, copy_block, NULL);
	reader_init(&unwinder.tables, copy_block, NULL);
	sigaction(SIGALRM, &action, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = nested}, NULL);
	for (int seen = -1; compared < WANTED;) {
		/* One at a time, so that a slow emulator still gets on. */
		if (seen != compared || !(sink & 0xf00)) {
			seen = compared;
			setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 40 + sink % 64}},
				  NULL);
		}
		large_frame((int)(sink % 4));
		if (sink % 3 == 0)
			raise(SIGUSR1);
	}
	printf("%d compared, %d different\n", WANTED, different);
	return different != 0;
}
