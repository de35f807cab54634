/* timer.c: starts and stops what interrupts a thread. Nothing here wakes a blocked one. */
#include <fcntl.h>
#include <sys/mman.h>

#include "runtime/core/state.h"

extern void *__libc_stack_end;

struct sample_settings sampler_settings;

void sampler_init(struct shm_header *shm)
{
	shm_offset offset = shm->parts[SHM_SAMPLE];

	if (!offset)
		return;
	sampler_settings = *(struct sample_settings *)((char *)shm + offset);
	signal_claim();
	sys_mask_signals(SIG_UNBLOCK, SIGNAL_BIT(SAMPLE_SIGNAL));
}

/* NULL in a forked child that has not attached yet. */
static struct sample_settings *shared_settings(void)
{
	struct rt_thread *thread = &hpcprof_rt_thread;

	return thread->shm ? rt_at(thread, thread->shm->parts[SHM_SAMPLE]) : NULL;
}

static SIGNAL_SAFE struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

static SIGNAL_SAFE long set_timer(struct sampler *sampler, uint64_t first_ns, uint64_t period_ns)
{
	struct itimerspec times = {timespec_of(period_ns), timespec_of(first_ns)};

	return SYS(timer_settime, sampler->timer, 0, &times, NULL);
}

static SIGNAL_SAFE void stop_event(struct sampler *sampler)
{
	if (sampler->event_page)
		SYS(munmap, sampler->event_page, rt_process.page_bytes);
	sampler->event_page = NULL;
}

SIGNAL_SAFE long sampler_use_timer(struct sampler *sampler, uint64_t first_ns)
{
	long result = set_timer(sampler, first_ns, sampler_settings.period_ns);

	stop_event(sampler);
	sampler->mode = ON_TIMER;
	sampler->due_ns = result ? 0 : sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) + (int64_t)first_ns;
	return result;
}

static long start_timer(struct sampler *sampler, bool is_forked)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
	uint64_t period_ns = sampler_settings.period_ns, tick_ns = sampler_settings.tick_ns;
	/* A random phase gives a thread that is shorter than the period its fair chance. */
	uint64_t phase = (clock_ticks() * 0x9e3779b97f4a7c15 >> 20) % period_ns;

	event._sigev_un._tid = (pid_t)SYS(gettid);

	long result = SYS(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer);

	if (result < 0)
		return result;
	return sampler_use_timer(sampler, is_forked ? period_ns : 1 + phase - phase % tick_ns);
}

/* A mapping of the event's first page keeps it alive, so that no descriptor stays open. */
static SIGNAL_SAFE long start_event(struct sampler *sampler)
{
	struct f_owner_ex owner = {F_OWNER_TID, (pid_t)SYS(gettid)};
	long fd = SYS(perf_event_open, &sampler_settings.event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return fd;

	long page = SYS(mmap, 0, rt_process.page_bytes, PROT_READ, MAP_SHARED, fd, 0);

	sampler->event_page = page >= 0 ? (void *)page : NULL;
	signal_guard_queue();
	if (page >= 0 && SYS(fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
	    SYS(fcntl, fd, F_SETSIG, SAMPLE_SIGNAL) == 0)
		SYS(fcntl, fd, F_SETFL, O_ASYNC);
	SYS(close, fd);
	return page;
}

static SIGNAL_SAFE void signal_at_every_tick(struct sampler *sampler, enum sampler_mode mode)
{
	const uint64_t under_any_tick_ns = 1000;

	if (sampler->mode == ON_TIMER)
		set_timer(sampler, under_any_tick_ns, under_any_tick_ns);
	sampler->mode = mode;
	sampler->kernel_ns = sampler_kernel_ns();
}

/* Ticks find such a thread at random, so several may pass it by. */
SIGNAL_SAFE void sampler_expect_tick(struct sampler *sampler, int64_t cpu_ns)
{
	sampler->due_ns = cpu_ns + 2 * LATE_TICK_LIMIT * (int64_t)sampler_settings.tick_ns;
}

SIGNAL_SAFE void sampler_count_ticks(struct sampler *sampler)
{
	stop_event(sampler);
	signal_at_every_tick(sampler, COUNTING_TICKS);
	sampler->counted_ns = sampler_found_ns();
	sampler_expect_tick(sampler, sys_clock_ns(CLOCK_THREAD_CPUTIME_ID));
}

SIGNAL_SAFE long sampler_start_precise(struct sampler *sampler)
{
	long result = start_event(sampler);

	if (result < 0)
		return result;
	signal_at_every_tick(sampler, ON_PRECISE_CLOCK);
	sampler->clock_has_fired = false;
	sampler->counted_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	sampler->due_ns = 0;
	return 0;
}

static void start_interrupts(struct sampler *sampler, bool is_forked)
{
	struct sample_settings *shared = shared_settings();
	enum sample_source source = sampler_settings.source;
	long timer = 0, event = 0;

	sampler->is_running = true;
	sampler->due_ns = 0;
	sampler->mode = ON_TIMER;
	sampler->timer = -1;
	sampler->event_page = NULL;
	sampler->kernel_ns = 0;
	if (!sampler_settings.period_ns)
		return;
	sampler_begin_choosing(sampler);
	if (source == SAMPLE_ON_EVENT)
		event = start_event(sampler);
	else
		timer = start_timer(sampler, is_forked);
	if (source == SAMPLE_PRECISELY)
		event = sampler_start_precise(sampler);
	if (sampler->shared)
		sampler->shared->due_ns = sampler->due_ns;
	if (timer < 0 && shared)
		shared->timer_error = (int32_t)-timer;
	if (event < 0 && shared)
		shared->event_error = (int32_t)-event;
}

static size_t main_stack_bytes(void)
{
	const size_t most = (size_t)16 << 30;
	struct rlimit limit = {0};

	SYS(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
	return limit.rlim_cur < most ? limit.rlim_cur : most;
}

void sampler_start(struct sampler *sampler, size_t stack_bytes)
{
	/* The C library puts a thread's descriptor at the top of its stack. */
	const size_t descriptor_bytes = 8192;
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);

	sampler->is_main = !stack_bytes && SYS(gettid) == rt_process.pid;
	sampler->stack_low = sampler->stack_high = 0;
	if (sampler->is_main) {
		sampler->stack_high = (uintptr_t)__libc_stack_end;
		sampler->stack_low = sampler->stack_high - main_stack_bytes();
	} else if (stack_bytes > descriptor_bytes && pthread_self() - here < stack_bytes) {
		sampler->stack_high = pthread_self();
		sampler->stack_low = sampler->stack_high - stack_bytes + descriptor_bytes;
	}
	sampler->mapped_low = sampler->is_main ? sampler->stack_high : sampler->stack_low;
	hpcprof_rt_thread.stack_low = sampler->stack_low;
	hpcprof_rt_thread.stack_high = sampler->stack_high;
	if (sampler->shared && sampler->is_main)
		sampler->shared->startup_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	start_interrupts(sampler, false);
}

/* Neither timers nor the event's mapping pass to a child. */
void sampler_restart_in_child(struct sampler *sampler)
{
	sampler->shared = NULL;
	start_interrupts(sampler, true);
	/* Then a child that only sleeps is of interest too. */
	if (sampler_settings.on_wall_clock)
		attach_thread();
}

void sampler_stop(struct sampler *sampler)
{
	if (!sampler->is_running)
		return;
	sampler->is_running = false;
	if (sampler->timer >= 0)
		SYS(timer_delete, sampler->timer);
	stop_event(sampler);
}
