/* process.c: the life of a measured process: its start, forks, unloading of libraries, and exit. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/core/state.h"

enum {
	SPAWN_PATIENCE_MS = 5000,
	/* A forked child that ends with less CPU time than this is not worth a file. */
	NOTABLE_CHILD_NS = 1000000,
};

/* Looked up early: _exit() is called where dlsym() must not be. */
static void (*next_exit)(int status);

/* The mask of a thread that is inside fork(). */
static __thread uint64_t mask_before_fork;

void *next_definition(void *_Atomic *cache, const char *name)
{
	void *found = atomic_load_explicit(cache, memory_order_relaxed);

	if (!found)
		*cache = found = dlsym(RTLD_NEXT, name);
	return found;
}

void hpcprof_rt_register(struct rt_hooks *hooks)
{
	hooks->next = rt_process.hooks;
	while (!atomic_compare_exchange_weak(&rt_process.hooks, &hooks->next, hooks))
		;
}

/* Older kernels start a fork afresh when a signal arrives, and a large one would never finish. */
static void before_fork(void)
{
	mask_before_fork = sys_mask_signals(SIG_BLOCK, SIGNAL_BIT(SAMPLE_SIGNAL));
}

static void after_fork(void)
{
	if (!(mask_before_fork & SIGNAL_BIT(SAMPLE_SIGNAL)))
		sys_mask_signals(SIG_UNBLOCK, SIGNAL_BIT(SAMPLE_SIGNAL));
}

/* Callers up the stack may still hold pointers into it, so what was in use stays writable. */
static void leave_parents_memory(void)
{
	char *start = (char *)rt_process.shm;
	size_t size = rt_process.shm_bytes, used = rt_process.shm->used_bytes;

	used = used < size ? (used + rt_process.page_bytes - 1) & -rt_process.page_bytes : size;
	SYS(mmap, start, used, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
	if (used < size)
		SYS(munmap, start + used, size - used);
	rt_process.shm = NULL;
}

static void in_forked_child(void)
{
	if (rt_process.status != PROCESS_UNMEASURED) {
		if (rt_process.status == PROCESS_MEASURED)
			leave_parents_memory();
		hpcprof_rt_thread = (struct rt_thread){0};
		stores_forget_others();
		rt_process.pid = SYS(getpid);
		rt_process.status = PROCESS_FORKED;
		for (struct rt_hooks *hooks = rt_process.hooks; hooks; hooks = hooks->next)
			if (hooks->forked)
				hooks->forked();
		if (rt_local.store)
			sampler_restart_in_child(&rt_local.store->sampler);
	}
	after_fork();
}

/* The collector reads the final figures while the process is still there to be read. */
static void report_exit(int status)
{
	if (rt_process.status == PROCESS_FORKED &&
	    sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) >= NOTABLE_CHILD_NS)
		attach_thread();
	if (rt_process.status != PROCESS_MEASURED || rt_process.pid != SYS(getpid))
		return;
	SYS(getrusage, RUSAGE_SELF, &rt_process.shm->exit_usage);
	rt_process.shm->exit_ticks = clock_ticks();
	rt_process.shm->exit_code = SHM_EXITING | (status & 0xff);
	link_call();
}

static void at_exit(int status, void *unused)
{
	(void)unused;
	/* exit() would do just this next, but then the bytes written would go uncounted. */
	fcloseall();
	report_exit(status);
}

EXPORT void _exit(int status)
{
	report_exit(status);
	if (next_exit)
		next_exit(status);
	for (;;)
		SYS(exit_group, status);
}

EXPORT void _Exit(int status)
{
	_exit(status);
}

static int note_program_headers(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size, (void)unused;
	rt_process.loader = (struct loader){(uintptr_t)_r_debug.r_map, (uintptr_t)info->dlpi_phdr,
					    info->dlpi_phnum};
	return 1;
}

static void find_vdso(void)
{
	uintptr_t start = rt_process.vdso_start = getauxval(AT_SYSINFO_EHDR);
	const ElfW(Ehdr) *vdso = (const void *)start;

	for (int i = 0; vdso && i < vdso->e_phnum; i++) {
		const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(start + vdso->e_phoff) + i;

		if (segment->p_type == PT_LOAD)
			rt_process.vdso_bytes = segment->p_memsz;
	}
}

static bool find_collector(void)
{
	const char *address = getenv(COLLECTOR_VARIABLE), *program = getenv(SPAWN_VARIABLE);

	if (!address || !*address || strlen(address) > LINK_NAME_LIMIT)
		return false;
	memcpy(rt_process.address, address, strlen(address));
	rt_process.page_bytes = sysconf(_SC_PAGESIZE);
	find_vdso();
	dl_iterate_phdr(note_program_headers, NULL);
	modules_note_first(_r_debug.r_map);

	enum link_result result = link_attach(true);

	if (result == LINK_NOBODY && program && SYS(faccessat, AT_FDCWD, program, X_OK) == 0) {
		spawn_collector(program);
		for (int ms = 0; result == LINK_NOBODY && ms < SPAWN_PATIENCE_MS; ms++) {
			sys_sleep_ns(1000000);
			result = link_attach(true);
		}
	}
	return result == LINK_ATTACHED;
}

static void start_once(void)
{
	if (!find_collector()) {
		rt_process.status = PROCESS_UNMEASURED;
		return;
	}
	threads_init();
	sampler_init(rt_process.shm);
	pthread_atfork(before_fork, after_fork, in_forked_child);
	on_exit(at_exit, NULL);
	rt_process.status = PROCESS_MEASURED;
}

bool process_start(void)
{
	static _Atomic long starter;
	long none = 0;

	if (rt_process.status == PROCESS_NEW) {
		long self = SYS(gettid);

		/* A sanitizer may call our hooks before the C library has its environment. */
		if (!environ)
			return false;
		if (atomic_compare_exchange_strong(&starter, &none, self)) {
			int saved_errno = errno;

			start_once();
			errno = saved_errno;
		}
		/* The start may come back here, through a malloc that is instrumented. */
		while (rt_process.status == PROCESS_NEW && starter != self)
			sys_sleep_ns(100000);
	}
	return rt_process.status != PROCESS_NEW && rt_process.status != PROCESS_UNMEASURED;
}

static __attribute__((constructor)) void start_with_program(void)
{
	struct rt_thread *thread = rt_thread();

	next_exit = NEXT(_exit);
	/* The collector keeps a copy of the program as soon as it hears of it. */
	if (thread)
		hpcprof_rt_module(thread, rt_process.loader.program_headers);
}

static void count_unload(uint32_t change)
{
	if (rt_process.status == PROCESS_MEASURED)
		rt_process.shm->unloads += change;
}

EXPORT int dlclose(void *handle)
{
	const struct shm_header *counted_in = rt_process.shm;

	rt_process.unloads_begun = true;
	count_unload(UNLOADS_UNDER_WAY + 2);

	int result = NEXT(dlclose)(handle);

	count_unload(UNLOADS_UNDER_WAY + (counted_in != rt_process.shm));
	for (struct rt_hooks *hooks = rt_process.hooks; hooks; hooks = hooks->next)
		if (hooks->library_closed)
			hooks->library_closed();
	return result;
}

void hpcprof_rt_set_paused(bool paused)
{
	struct rt_thread *thread = rt_thread();

	if (thread && shm_set_paused(thread->shm, paused) && thread->shm->tell_pauses)
		link_call();
}

/* AddressSanitizer refuses to start behind a preloaded library unless it is told not to mind. */
EXPORT const char *__asan_default_options(void);
EXPORT const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
