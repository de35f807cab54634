/* job.c: the chosen ranks, threads and times within a job, all of whose timelines are needed. */
#include "base/parallel.h"
#include "model/timeline/stream.h"

struct linking {
	struct run *run;
	struct process **processes;
};

static bool is_chosen(const struct run *run, const struct process *process)
{
	return ranges_contain(&run->selection.ranks, process_rank(process)) &&
	       (process->timeline || !run->selection.has_window);
}

static int apply_window(void *context, size_t index, void **result, struct error *err)
{
	const struct linking *linking = context;
	struct process *process = *result = linking->processes[index];

	return is_chosen(linking->run, process)
		       ? timeline_apply_window(process, &linking->run->selection, err)
		       : 0;
}

static void warn(void *run, const char *sentence)
{
	run_warn(run, "%s", sentence);
}

static int check_window(const struct run *run, struct process **processes, size_t count,
			struct error *err)
{
	int64_t first_ns = INT64_MAX, last_ns = INT64_MIN;

	for (size_t i = 0; i < count; i++) {
		const struct timeline *timeline = processes[i]->timeline;

		if (is_chosen(run, processes[i])) {
			first_ns = MIN(first_ns, timeline->shift_ns + timeline->facts.first_ns);
			last_ns = MAX(last_ns, timeline->shift_ns + timeline->facts.last_ns);
		}
	}
	if (first_ns == INT64_MAX) {
		timeline_missing(run->name, process_info(processes[0], "tool"), err);
		return error_prefix(err, "--from and --to");
	}
	if (run->selection.from_ns > last_ns || run->selection.to_ns <= first_ns)
		return error_set(err, "%s: its timeline covers only %.6f to %.6f s", run->name,
				 (double)first_ns / 1e9, (double)last_ns / 1e9);
	return 0;
}

static int narrow(struct run *run, struct process **processes, size_t count, struct error *err)
{
	struct linking linking = {run, processes};

	if (timeline_align(processes, count, err) < 0 ||
	    parallel_run(&(struct parallel_job){count, &linking, apply_window,
						.activity = "reading the timeline"},
			 err) < 0 ||
	    check_window(run, processes, count, err) < 0)
		return -1;
	timelines_weaknesses(processes, count, warn, run);
	return 0;
}

int run_link_job(struct run *run, struct process_set *job, struct error *err)
{
	bool any_chosen = !job->count;

	vec_each(process, job)
		any_chosen |= ranges_contain(&run->selection.ranks, process_rank(*process));
	if (!any_chosen)
		return error_set(err, "%s has no such rank", run->name);
	if (job->count && run->selection.has_window && narrow(run, job->at, job->count, err) < 0)
		return -1;
	vec_each(process, job) {
		*vec_add(&run->job) = *process;
		if (is_chosen(run, *process))
			run_link(run, *process);
		else
			run_link_bystander(run, *process);
	}
	job->count = 0;
	return 0;
}

struct process_set run_job(const struct run *run)
{
	while (run->whole)
		run = run->whole;
	return run->job.count ? (struct process_set){run->job.at, run->job.count}
			      : (struct process_set){run->processes.at, run->processes.count};
}

struct process **run_chosen(const struct run *run)
{
	struct process_set job = run_job(run);
	struct process **chosen = xcalloc(job.count, sizeof(struct process *));
	struct idmap indexes = {0};

	/* A part of a run has copies of its processes, which share their timelines. */
	for (uint32_t i = 0; i < run->processes.count; i++)
		if (run->processes.at[i]->timeline)
			idmap_intern(&indexes, (uintptr_t)run->processes.at[i]->timeline, i);
	for (size_t i = 0; i < job.count; i++) {
		uint32_t index = idmap_get(&indexes, (uintptr_t)job.at[i]->timeline);

		chosen[i] = index == NONE ? NULL : run->processes.at[index];
	}
	idmap_release(&indexes);
	return chosen;
}
