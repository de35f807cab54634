/* handler.c: finds the stack of a sample, and counts it. Signal-safe. */
#include <sys/mman.h>

#include "runtime/core/state.h"
#include "runtime/trace/trace.h"

enum { QUEUED_SIGNAL_LIMIT = 8, ENTRY_FRAME_BYTES = 16 };

static SIGNAL_SAFE void init_unwinder(struct own_unwinder *own)
{
	own->unwinder.find_image = find_own_image;
	own->unwinder.images_are_local = true;
	own->unwinder.context = &own->scratch;
	reader_init(&own->scratch, copy_own_block, NULL);
	reader_init(&own->unwinder.stack, copy_own_block, NULL);
	reader_init(&own->unwinder.tables, copy_own_block, NULL);
}

SIGNAL_SAFE void sampler_attach(struct rt_thread *thread, struct sampler *sampler)
{
	shm_offset taken_over = thread->shared->parts[SHM_SAMPLE];

	thread->stack_low = sampler->stack_low;
	thread->stack_high = sampler->stack_high;
	sampler->last_depth = 0;
	sampler->shared = taken_over ? rt_at(thread, taken_over)
				     : hpcprof_rt_alloc(thread, sizeof(*sampler->shared));
	if (sampler->shared) {
		sampler->shared->due_ns = sampler->is_running ? sampler->due_ns : 0;
		thread->shared->parts[SHM_SAMPLE] = rt_offset(thread, sampler->shared);
	}
	if (!sampler->rules_are_stale)
		return;
	/* They name modules in the memory of the process that this one was forked from. */
	sampler->rules_are_stale = false;
	sampler->for_samples.unloads = UINT32_MAX;
	if (sampler->has_backtraced)
		sampler->for_backtraces.unloads = UINT32_MAX;
}

/* The main thread's stack grows, and a gap parts it from all other mappings. */
static SIGNAL_SAFE void follow_main_stack(struct sampler *sampler, uintptr_t sp)
{
	uintptr_t page = sp & -rt_process.page_bytes;

	if (page < sampler->mapped_low &&
	    SYS(msync, page, sampler->stack_high - page, MS_ASYNC) == 0)
		sampler->mapped_low = page;
}

static SIGNAL_SAFE struct unwinder *ready_unwinder(struct rt_thread *thread,
						   struct sampler *sampler,
						   struct own_unwinder *own, uintptr_t sp)
{
	uint32_t unloads = atomic_load_explicit(&thread->shm->unloads, memory_order_acquire);

	if (unlikely(!own->unwinder.find_image))
		init_unwinder(own);
	else if (unlikely(unloads != own->unloads || unloads & UNLOADS_UNDER_WAY))
		unwind_forget(&own->unwinder);
	own->unloads = unloads;
	if (unlikely(sp < sampler->mapped_low) && sampler->is_main)
		follow_main_stack(sampler, sp);

	/* Runtimes such as Java's put guard pages into a stack, but never above its pointer. */
	bool on_own_stack = sp >= sampler->mapped_low && sp < sampler->stack_high;

	reader_reset(&own->unwinder.stack, on_own_stack ? sp : 0,
		     on_own_stack ? sampler->stack_high : 0);
	return &own->unwinder;
}

static SIGNAL_SAFE enum unwind_end add_graft(struct unwinder *unwinder, struct stack *stack,
					     const struct stack_graft *graft)
{
	for (uint32_t i = 0; i < graft->depth; i++) {
		if (stack->depth == stack->capacity)
			return UNWIND_TOO_DEEP;
		stack->frames[stack->depth++] = unwind_frame_at(unwinder, graft->pcs[i]);
	}
	return UNWIND_WHOLE;
}

static SIGNAL_SAFE enum unwind_end walk_own_stack(struct rt_thread *thread, struct sampler *sampler,
						  struct own_unwinder *own,
						  struct registers *registers, struct stack *stack)
{
	const struct stack_graft *graft = thread->shared->idle_ticks ? NULL : thread->graft;
	uintptr_t sp = registers->values[REGISTER_SP];
	struct unwinder *unwinder = ready_unwinder(thread, sampler, own, sp);

	stack->stop_sp = graft && sp < graft->from_sp ? graft->from_sp : UINTPTR_MAX;

	enum unwind_end end = unwind(unwinder, registers, stack);

	/* No table covers the loader's entry, from which it runs the libraries' constructors. */
	if (end == UNWIND_BROKEN && sampler->is_main &&
	    sampler->stack_high - registers->values[REGISTER_SP] <= ENTRY_FRAME_BYTES)
		return UNWIND_WHOLE;
	if (end != UNWIND_STOPPED)
		return end;
	return graft ? add_graft(unwinder, stack, graft) : UNWIND_BROKEN;
}

SIGNAL_SAFE struct sample_leaf *sampler_locate(struct rt_thread *thread, struct sampler *sampler,
					       const ucontext_t *context)
{
	struct stack stack = {sampler->frames, 0, STACK_WALK_LIMIT};
	struct registers registers;

	registers_from_context(&registers, context);

	enum unwind_end end =
		walk_own_stack(thread, sampler, &sampler->for_samples, &registers, &stack);

	if (end != UNWIND_WHOLE)
		stack.frames[stack.depth++] = (struct stack_frame){
			.module = end == UNWIND_TOO_DEEP ? MARK_CUT : MARK_BROKEN};
	if (thread->current->scope && !thread->shared->idle_ticks)
		stack.frames[stack.depth++] =
			(struct stack_frame){thread->current->scope, MARK_SCOPE};
	return tree_find(thread, sampler, stack.depth);
}

/*
 * A perf event's signals queue up. A few in a row mean that walking a deep stack took longer than
 * the period, and belong where the last one was. Many were held back, and their places are lost.
 */
static SIGNAL_SAFE struct sample_leaf *
locate_unless_queued(struct rt_thread *thread, struct sampler *sampler, const ucontext_t *context)
{
	uint64_t gap = clock_ticks() - sampler->last_signal_end;
	shm_offset latest = sampler->shared->latest;
	struct sample_leaf *leaf = NULL;

	if (gap > sampler_settings.queued_gap || !latest) {
		sampler->signals_in_a_row = 0;
		leaf = sampler_locate(thread, sampler, context);
	} else if (++sampler->signals_in_a_row <= QUEUED_SIGNAL_LIMIT) {
		leaf = rt_at(thread, latest);
	}
	sampler->last_signal_end = clock_ticks();
	return leaf;
}

SIGNAL_SAFE void sampler_on_signal(const siginfo_t *info, const ucontext_t *context)
{
	struct rt_thread *thread = &hpcprof_rt_thread;
	struct thread_store *store = rt_local.store;

	if (!store || (!thread->shm && !attach_thread()) || !store->sampler.shared)
		return;

	struct sampler *sampler = &store->sampler;
	struct sample_thread *shared = sampler->shared;
	uint64_t weight = sampler_weigh(sampler, info);

	sampler_choose_source(sampler, info, context);
	if (!weight)
		return;
	if (clock_is_paused(thread->shm->measured_clock)) {
		shared->paused_weight += weight;
		shared->paused_count++;
		return;
	}

	struct sample_leaf *leaf =
		sampler_settings.source != SAMPLE_ON_EVENT && info->si_code != SI_TIMER
			? locate_unless_queued(thread, sampler, context)
			: sampler_locate(thread, sampler, context);

	if (!leaf)
		return;
	leaf->weight += weight;
	leaf->count++;
	atomic_store_explicit(&shared->latest, rt_offset(thread, leaf), memory_order_release);
	trace_sample(thread, rt_offset(thread, leaf), weight);
}

size_t hpcprof_rt_backtrace(struct rt_thread *thread, uintptr_t *pcs, size_t most)
{
	struct sampler *sampler = &rt_local.store->sampler;
	struct stack stack = {sampler->backtrace_frames, 0, 1 + most};
	struct registers registers = {0};

	if (stack.capacity > STACK_KEEP_LIMIT)
		stack.capacity = STACK_KEEP_LIMIT;
	registers_here(&registers);
	sampler->has_backtraced = true;
	walk_own_stack(thread, sampler, &sampler->for_backtraces, &registers, &stack);
	for (size_t i = 1; i < stack.depth; i++)
		pcs[i - 1] = stack.frames[i].address + 1;
	return stack.depth ? stack.depth - 1 : 0;
}

bool hpcprof_rt_frame_rule(struct rt_thread *thread, uintptr_t return_address,
			   struct rt_frame_rule *rule)
{
	struct sampler *sampler = &rt_local.store->sampler;
	bool from_fp;

	sampler->has_backtraced = true;

	const struct unwind_rule *found = unwind_simple_rule(
		ready_unwinder(thread, sampler, &sampler->for_backtraces, (uintptr_t)&from_fp),
		return_address, &from_fp);

	if (found)
		*rule = (struct rt_frame_rule){found->cfa_offset, found->return_offset,
					       found->fp_offset, from_fp};
	return found;
}
