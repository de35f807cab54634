/* blocked.c: samples the threads that are not running, from outside, for --clock wall. */
#include "collect/proc.h"
#include "collect/remote.h"
#include "collect/timeline.h"

enum {
	SHORTEST_PERIOD_NS = 1000000,
	/* With very many threads the rate drops, so that looking takes this part of the time. */
	TIME_SHARE = 20,
};

static uint32_t scope_path(struct target *target, const struct shm_thread *thread)
{
	const struct shm_call *call = target_at(target, thread->current_call, sizeof(*call));

	return call && !thread->idle_ticks ? call_walk_scope_path(target, call->scope) : NONE;
}

/* NONE unless the thread is blocked. */
static uint32_t blocked_path(struct served *served, uint32_t id, enum thread_activity *activity)
{
	const struct shm_thread *thread = target_thread(&served->target, id);
	struct served_thread *own = &served->threads.at[id];
	pid_t tid = (pid_t)thread->tid;
	int64_t cpu_ns = 0, runnable_ns = 0;
	struct blocked_at at;

	*activity = thread->turns % 2 && tid > 0 ? remote_activity(served->pid, tid, &at)
						 : THREAD_IS_GONE;
	if (*activity != THREAD_IS_BLOCKED)
		return NONE;
	/* A thread that has not run since the last look is where it was. */
	proc_thread_times(served->pid, tid, &cpu_ns, &runnable_ns);
	if (!runnable_ns || cpu_ns != own->blocked_at_cpu_ns) {
		own->blocked_at_cpu_ns = cpu_ns;
		own->blocked_path =
			remote_path(served, tid, at, scope_path(&served->target, thread));
	}
	return own->blocked_path;
}

uint32_t target_stack_now(struct target *target, uint32_t id)
{
	const struct sample_thread *tree = samples_of(target, id);
	enum thread_activity activity = THREAD_IS_GONE;

	if (!tree)
		return NONE;

	struct served *served = served_of(target);
	uint32_t path = target->ended ? NONE : blocked_path(served, id, &activity);

	if (activity == THREAD_IS_BLOCKED)
		return path;
	return target_sample_path(target, tree->latest);
}

static void add_sample(struct served *served, uint32_t id, uint32_t path, int64_t weight_ns)
{
	uint32_t index = idmap_intern(&served->blocked_indexes, id_pair(id, path),
				      (uint32_t)served->blocked.count);

	if (index == served->blocked.count)
		*vec_add(&served->blocked) = (struct cost){
			id, process_metric(served->target.process, SOURCE_BLOCKED, "time", "ns"),
			path};
	served->blocked.at[index].count++;
	served->blocked.at[index].self += weight_ns;
	timeline_blocked(&served->target, id, path, weight_ns);
}

int64_t blocked_poll(struct served *served)
{
	struct target *target = &served->target;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!served->sampling.on_wall_clock || target->ended || target->shm->exit_code)
		return 0;
	if (now_ns < served->next_blocked_ns)
		return served->next_blocked_ns - now_ns;

	uint64_t measured = target_measured_ticks(target), ticks = clock_ticks();
	int64_t weight_ns = target_ns(target, measured - MIN(served->blocked_ticks, measured));
	const struct shm_thread *thread;
	enum thread_activity activity;

	served->blocked_ticks = measured;
	for (uint32_t id = 0; !served->paused && (thread = target_thread(target, id)); id++) {
		uint32_t path = blocked_path(served, id, &activity);
		int64_t age_ns = target_ns(target, ticks - MIN(thread->start_ticks, ticks));

		if (path != NONE)
			add_sample(served, id, path, MIN(weight_ns, age_ns));
		else if (activity == THREAD_IS_HIDDEN)
			process_warn(target->process,
				     "blocked threads were not sampled: the system does not "
				     "let hpcprof read them (see kernel.yama.ptrace_scope)");
	}

	/* An uneven period does not fall in step with a program that sleeps by the clock. */
	int64_t period_ns = MAX((int64_t)served->sampling.period_ns, SHORTEST_PERIOD_NS);
	int64_t spent_ns =
		MIN(clock_ns(CLOCK_MONOTONIC) - now_ns, (int64_t)served->threads.count * 100000);
	int64_t jitter_ns = (int64_t)(hash_bytes(&ticks, sizeof(ticks)) % period_ns);
	int64_t wait_ns = MAX(period_ns / 2 + jitter_ns, spent_ns * TIME_SHARE);

	served->next_blocked_ns = now_ns + wait_ns;
	return wait_ns;
}

void blocked_snapshot(struct served *served)
{
	vec_each(cost, &served->blocked)
		*vec_add(&served->target.process->costs) = *cost;
}
