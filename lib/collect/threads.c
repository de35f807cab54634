/* threads.c: a target's thread records, from its shared memory and from /proc. */
#include <sched.h>
#include <stdio.h>

#include "base/ranges.h"
#include "collect/proc.h"
#include "collect/served.h"

void threads_discover(struct served *served)
{
	struct target *target = &served->target;
	size_t known = served->threads.count;
	shm_offset newest_known = known ? served->threads.at[known - 1].offset : 0;
	size_t most = served->shm_bytes / sizeof(struct shm_thread);
	const struct shm_thread *thread;

	for (shm_offset at = target->shm->newest_thread;
	     at != newest_known && (thread = target_at(target, at, sizeof(*thread)));
	     at = thread->older) {
		if (served->threads.count == most) {
			served->threads.count = known;
			return;
		}
		vec_add(&served->threads)->offset = at;
	}
	/* The list runs from the newest. */
	for (size_t i = known, j = served->threads.count; i + 1 < j; i++, j--) {
		struct served_thread swapped = served->threads.at[i];

		served->threads.at[i] = served->threads.at[j - 1];
		served->threads.at[j - 1] = swapped;
	}
	if (served->threads.count > known)
		vec_resize(&target->process->threads, served->threads.count);
}

const struct shm_thread *target_thread(struct target *target, uint32_t id)
{
	struct served *served = served_of(target);

	if (id >= served->threads.count && !target->ended)
		threads_discover(served);
	return id < served->threads.count
		       ? target_at(target, served->threads.at[id].offset, sizeof(struct shm_thread))
		       : NULL;
}

static void set_text(struct process *process, const char **field, const char *text)
{
	if (!*field || strcmp(*field, text) != 0)
		*field = arena_string(&process->arena, text);
}

static void set_cpus(struct process *process, struct thread *record, const uint64_t *mask)
{
	struct ranges cpus = {0};
	struct strbuf text = {0};

	for (int word = 0; word < CPU_MASK_WORDS; word++)
		for (uint64_t bits = mask[word]; bits; bits &= bits - 1)
			ranges_append(&cpus, word * 64 + __builtin_ctzll(bits));
	if (cpus.count) {
		ranges_print(&cpus, SIZE_MAX, &text);
		set_text(process, &record->cpus, strbuf_text(&text));
	}
	strbuf_release(&text);
	vec_release(&cpus);
}

/* Adds the thread that lives in the block now. False if it can no longer be read. */
static bool add_live_thread(struct served *served, struct thread *record, int64_t *cpu_ns,
			    char *name, uint64_t *cpus)
{
	pid_t tid = (pid_t)record->tid;
	int64_t live_ns, runnable_ns;
	struct proc_file comm;

	if (served->usage_is_final || tid <= 0 ||
	    !proc_thread_times(served->pid, tid, &live_ns, &runnable_ns))
		return false;
	if (tid == served->pid) {
		served->usage.main_cpu_ns = live_ns;
		served->usage.main_runnable_ns = runnable_ns;
		runnable_ns -= served->earlier_usage.main_runnable_ns;
	}
	*cpu_ns += live_ns;
	record->runnable_ns = MAX(record->runnable_ns, runnable_ns);
	if (proc_read(&comm, served->pid, tid, "comm"))
		memcpy(name, comm.text, MIN(strlen(comm.text) - 1, THREAD_NAME_BYTES - 1));
	sched_getaffinity(tid, CPU_MASK_WORDS * sizeof(*cpus), (cpu_set_t *)cpus);
	return true;
}

static void read_thread(struct served *served, uint32_t id, bool after_exec)
{
	struct target *target = &served->target;
	const struct shm_thread *shared = target_thread(target, id);
	struct served_thread *own = &served->threads.at[id];
	struct thread *record = &target->process->threads.at[id];
	int64_t cpu_ns = shared->ended_cpu_ns & INT64_MAX >> 8;
	uint64_t ticks = shared->ended_ticks, cpus[CPU_MASK_WORDS] = {0};
	uint64_t end_ticks = target->ended ? served->end_ticks : clock_ticks();
	uint32_t turns = shared->turns;
	char name[2 * THREAD_NAME_BYTES + 16] = "";
	bool is_live = turns % 2;

	record->tid = shared->tid;
	if (is_live) {
		bool was_read = add_live_thread(served, record, &cpu_ns, name, cpus);

		own->cpu_is_current = was_read || (served->usage_is_final && own->cpu_is_current &&
						   own->turns == turns);
		ticks += end_ticks - MIN(shared->start_ticks, end_ticks);
	} else {
		own->cpu_is_current = true;
		memcpy(name, shared->name, THREAD_NAME_BYTES - 1);
		memcpy(cpus, shared->cpus, sizeof(cpus));
	}
	own->turns = turns;
	if (record->tid == served->pid)
		cpu_ns -= served->earlier_usage.main_cpu_ns;
	record->cpu_ns = MAX(record->cpu_ns, cpu_ns);
	record->start_ns = MAX(target_time_ns(target, shared->first_ticks), 0);
	record->wall_ns = target_ns(target, ticks);
	if (record->tid == served->pid && turns <= 2) {
		record->wall_ns += record->start_ns;
		record->start_ns = 0;
	}
	if (turns > 2)
		snprintf(name, sizeof(name), "[%u threads in turn]", turns / 2 + is_live);
	if (name[0] && !(after_exec && record->name))
		set_text(target->process, &record->name, name);
	set_cpus(target->process, record, cpus);
}

void threads_read(struct served *served, bool after_exec)
{
	threads_discover(served);
	for (uint32_t id = 0; id < served->threads.count; id++)
		read_thread(served, id, after_exec);
}

int64_t threads_total(struct served *served)
{
	struct process *process = served->target.process;
	int64_t total_ns = served->usage.cpu_ns - served->earlier_usage.cpu_ns;
	uint64_t known_ns = 0;

	vec_each(thread, &process->threads)
		known_ns += thread->cpu_ns;
	known_ns &= INT64_MAX;
	process->head.cpu_ns = MAX(total_ns, (int64_t)known_ns);
	return process->head.cpu_ns - (int64_t)known_ns;
}
