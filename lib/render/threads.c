#include "render/threads.h"

#include <inttypes.h>

uint32_t thread_number(struct thread_numbers *numbers, const struct process *process,
		       uint32_t thread)
{
	uint32_t owner = idmap_intern(&numbers->processes, (uintptr_t)process,
				      (uint32_t)numbers->processes.count);

	return idmap_intern(&numbers->threads, id_pair(owner, thread),
			    (uint32_t)numbers->threads.count);
}

void thread_numbers_release(struct thread_numbers *numbers)
{
	idmap_release(&numbers->processes);
	idmap_release(&numbers->threads);
}

static const char *program_name(const struct process *process)
{
	const char *program = process->head.program, *slash = strrchr(program, '/');

	return slash ? slash + 1 : *program ? program : "process";
}

void name_process(struct strbuf *out, const struct run *run, const struct process *process)
{
	const struct process_head *head = &process->head, *first = &run->processes.at[0]->head;
	bool shares_rank = run->processes.count > run->ranks.count && !head->uses_mpi;

	if (head->rank >= 0)
		strbuf_format(out, "rank %" PRId64 "%s", head->rank, shares_rank ? " " : "");
	if (head->rank < 0 || shares_rank)
		strbuf_add(out, program_name(process));
	if (shares_rank)
		strbuf_format(out, " %" PRId64, head->pid);
	if (strcmp(head->world, first->world) != 0)
		strbuf_format(out, " of %s", head->world);
}

void name_thread(struct strbuf *out, const struct process *process, uint32_t thread)
{
	const char *name = thread < process->threads.count ? process->threads.at[thread].name : "";

	/* A thread that was given no name has the start of its program's. */
	if (name && !has_prefix(program_name(process), name))
		strbuf_add(out, name);
	else
		strbuf_format(out, "thread %u", thread);
}

int64_t sample_start_ns(const struct run *run, const struct event *sample)
{
	const char *unit = run->totals[SOURCE_SAMPLES].unit;
	bool is_time = sample->kind == EVENT_BLOCKED || !unit || !strcmp(unit, "ns");

	return sample->time_ns - (is_time ? sample->duration_ns : 0);
}
