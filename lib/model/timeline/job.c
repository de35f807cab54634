/* job.c: links a job whose chosen ranks cannot be understood without the others' timelines. */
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
		return error_prefix(err, "--from and --to need a timeline");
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

int run_link_job(struct run *run, struct process **processes, size_t count, struct error *err)
{
	bool any_chosen = false;

	for (size_t i = 0; i < count; i++)
		any_chosen |= ranges_contain(&run->selection.ranks, process_rank(processes[i]));

	int status = !any_chosen ? error_set(err, "%s has no such rank", run->name)
		     : run->selection.has_window ? narrow(run, processes, count, err)
						 : 0;

	for (size_t i = 0; i < count; i++) {
		if (status < 0) {
			process_free(processes[i]);
			continue;
		}
		*vec_add(&run->job) = processes[i];
		if (is_chosen(run, processes[i]))
			run_link(run, processes[i]);
		else
			run_link_bystander(run, processes[i]);
	}
	return status;
}

struct process_set run_job(const struct run *run)
{
	while (run->whole)
		run = run->whole;
	return run->job.count ? (struct process_set){run->job.at, run->job.count}
			      : (struct process_set){run->processes.at, run->processes.count};
}

void chosen_init(struct idmap *chosen, const struct run *run)
{
	*chosen = (struct idmap){0};
	vec_each (process, &run->processes)
		if ((*process)->timeline)
			idmap_intern(chosen, (uintptr_t)(*process)->timeline, 0);
}
