/* Reads any bytes as the timeline of both ranks of a job, and runs every analysis on it. */
#include "format/timeline/text.h"
#include "model/timeline/stream.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct process *make_rank(int rank, const uint8_t *data, size_t size)
{
	static const enum frame_kind kinds[] = {FRAME_CODE, FRAME_TASK,     FRAME_MPI,
						FRAME_MPI,  FRAME_PARALLEL, FRAME_WAIT};
	struct text_timeline *timeline = text_timeline_new("input", "", 0);
	struct process *process = process_new();

	process->head.rank = rank;
	process->head.uses_mpi = 1;
	process->head.host = rank ? "b" : "a";
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		process_path(process, i ? 0 : NONE,
			     process_named_frame(process, kinds[i], i == 3 ? "MPI_Barrier" : "f"));
	for (enum source source = 0; source < SOURCE_COUNT; source++)
		process_metric(process, source, "time", "ns");
	vec_resize(&process->threads, 3);
	strbuf_bytes(&timeline->text, size ? (const char *)data : "", size);
	process->timeline = &timeline->timeline;
	return process;
}

static void visit(void *context, const struct path_segment *segment)
{
	(void)context;
	if (segment->start_ns >= segment->end_ns)
		abort();
}

/* Returns a digest of the events, or 0 if they are refused. */
static uint64_t read_all(const struct process_set *job, size_t count, bool in_crowd)
{
	struct error err;
	struct timeline_reader *reader = stream_open(job->at, count, &(struct selection){0},
						     (struct event_choice){in_crowd}, &err);
	const struct event *event;
	uint64_t digest = 0;
	int status = -1;

	while (reader && (status = timeline_next(reader, &event, &err)) > 0)
		digest = 31 * digest + (uint64_t)(event->time_ns ^ event->duration_ns) +
			 event->path + event->depth + event->flags + event->action_count;
	timeline_close(reader);
	return status < 0 ? 0 : digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* A second timeline in the input is the other rank's. */
	const uint8_t *second = size ? memmem(data + 1, size - 1, "hpcprof", 7) : NULL;
	size_t split = second ? (size_t)(second - data) : 0;
	struct selection selection = {
		.has_window = size % 2, .to_ns = INT64_MAX, .keep_paths = true};
	struct run *run = run_new("input", &selection, (struct resolver){0});
	struct process_set job = {0};
	struct error err;

	*vec_add(&job) = make_rank(0, data, split ? split : size);
	*vec_add(&job) = make_rank(1, data + split, size - split);
	for (size_t count = 1; count <= job.count; count++)
		if (read_all(&job, count, false) != read_all(&job, count, true))
			abort();
	if (run_link_job(run, &job, &err) == 0) {
		run_finish(run);

		struct critical_path *path = critical_path_new(run);

		critical_path_follow(path, visit, NULL, &err);
		critical_path_free(path);
	}
	vec_each(process, &job)
		process_free(*process);
	vec_release(&job);
	run_free(run);
	return 0;
}
