/*
 * generate_halo FOLDER RANKS STEPS [RANKS_PER_HOST]: writes the recorded run of an imagined job,
 * and prints how many calls it made, and how long they waited for senders and in collectives.
 *
 * In each step a rank solves, and exchanges halos with two neighbours by non-blocking calls; every
 * tenth step ends with a reduction. Rank 1 is the slowest. Its samples are in `solve`.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/output.h"
#include "base/parallel.h"
#include "format/profile.h"
#include "format/timeline/writer.h"
#include "seeded.h"

enum { CALL_NS = 100, FLIGHT_NS = 500, SOLVE_NS = 50000, SAMPLE_NS = 4000000, REDUCE_EVERY = 10 };
enum path_id { MAIN, SOLVE, IRECV, ISEND, WAITALL, ALLREDUCE, PATHS };
static const char *const names[] = {"main",      "solve",       "MPI_Irecv",
				    "MPI_Isend", "MPI_Waitall", "MPI_Allreduce"};

struct times {
	int64_t solved_ns, exchanged_ns, ended_ns;
};

static struct {
	const char *folder;
	size_t ranks, steps, ranks_per_host;
	struct times *times; /* by step, then rank */
	int64_t late_sender_ns, collective_ns;
} job;

static size_t neighbour(size_t rank, int side)
{
	return (rank + (side ? 1 : job.ranks - 1)) % job.ranks;
}

static bool reduces(size_t step)
{
	return step % REDUCE_EVERY == REDUCE_EVERY - 1;
}

/* After solving come two receives, a send to each side, and the wait for all four. */
static int64_t call_start_ns(const struct times *times, int call)
{
	return times->solved_ns + (int64_t)call * CALL_NS;
}

static void play_step(size_t step, uint64_t *state)
{
	struct times *row = &job.times[step * job.ranks];
	int64_t last_ns = 0;

	for (size_t rank = 0; rank < job.ranks; rank++)
		row[rank].solved_ns = (step ? (row - job.ranks)[rank].ended_ns : 0) +
				      (int64_t)SOLVE_NS * (rank == 1 ? 3 : 1) +
				      (int64_t)seeded_below(state, SOLVE_NS);
	for (size_t rank = 0; rank < job.ranks; rank++) {
		int64_t start_ns = call_start_ns(&row[rank], 4);
		int64_t sent_ns = MAX(call_start_ns(&row[neighbour(rank, 0)], 3),
				      call_start_ns(&row[neighbour(rank, 1)], 2));

		job.late_sender_ns += MAX(sent_ns - start_ns, 0);
		row[rank].ended_ns = row[rank].exchanged_ns = MAX(start_ns, sent_ns) + FLIGHT_NS;
		last_ns = MAX(last_ns, row[rank].exchanged_ns);
	}
	for (size_t rank = 0; reduces(step) && rank < job.ranks; rank++) {
		job.collective_ns += last_ns - row[rank].exchanged_ns;
		row[rank].ended_ns = last_ns + FLIGHT_NS;
	}
}

/* Actions 0 to 3 start the requests, 4 to 7 end them, and 8 is the reduction. */
static void define_actions(struct chunk_writer *chunk, size_t rank)
{
	static const enum action_kind kinds[] = {ACTION_POST, ACTION_SEND, ACTION_RECEIVED,
						 ACTION_SENT};
	struct action action = {.comm = 1, .count = 512, .bytes = 4096, .type = "MPI_DOUBLE"};

	for (int i = 0; i < 8; i++) {
		int side = i % 2;

		action.kind = kinds[i / 2];
		action.peer = (int32_t)neighbour(rank, side);
		action.tag = i / 2 % 2 ? side : !side;
		action.request = 1 + i % 4;
		chunk_define_action(chunk, &action);
	}
	chunk_define_action(chunk, &(struct action){.comm = 1,
						    .peer = PEER_UNKNOWN,
						    .tag = (int32_t)job.ranks,
						    .type = "",
						    .kind = ACTION_ALL_TO_ALL});
}

static void add_calls(struct chunk_writer *chunk, const struct times *times, size_t step)
{
	for (int call = 0; call < 4; call++)
		chunk_note_action(chunk,
				  chunk_add(chunk, LINE_SPAN, call_start_ns(times, call),
					    call < 2 ? IRECV : ISEND, CALL_NS / 2),
				  (uint32_t)call);

	struct chunk_item *wait = chunk_add(chunk, LINE_SPAN, call_start_ns(times, 4), WAITALL,
					    times->exchanged_ns - call_start_ns(times, 4));

	for (uint32_t action = 4; action < 8; action++)
		chunk_note_action(chunk, wait, action);
	if (reduces(step))
		chunk_note_action(chunk,
				  chunk_add(chunk, LINE_SPAN, times->exchanged_ns, ALLREDUCE,
					    times->ended_ns - times->exchanged_ns),
				  8);
}

/* Returns how many samples it has. */
static uint64_t write_timeline(size_t rank, struct output *out)
{
	enum { CHUNK_STEPS = CHUNK_EVENTS / 6 };
	struct chunk_writer *calls = xcalloc(2, sizeof(*calls)), *samples = calls + 1;
	uint64_t sample_count = 0;

	format_write_banner(&out->text, "timeline", TIMELINE_FORMAT);
	for (size_t step = 0; step < job.steps; step++) {
		const struct times *times = &job.times[step * job.ranks + rank];

		if (step % CHUNK_STEPS == 0)
			define_actions(calls, rank);
		if (times->solved_ns / SAMPLE_NS > (int64_t)sample_count) {
			chunk_add(samples, LINE_SAMPLE, times->solved_ns - 1, SOLVE, SAMPLE_NS);
			sample_count++;
		}
		add_calls(calls, times, step);
		if ((step + 1) % CHUNK_STEPS == 0 || step + 1 == job.steps) {
			chunk_write(calls, 0, &out->text);
			chunk_write(samples, 0, &out->text);
			output_flush(out);
		}
	}
	strbuf_add(&out->text, "end\twhole\n");
	chunk_release(calls);
	chunk_release(samples);
	free(calls);
	return sample_count;
}

static void describe(struct process *process, size_t rank, uint64_t samples)
{
	int64_t wall_ns = job.times[(job.steps - 1) * job.ranks + rank].ended_ns;

	process->head = (struct process_head){
		.job = "halo",
		.world = "",
		.rank = (int64_t)rank,
		.ranks = (int64_t)job.ranks,
		.host = arena_format(&process->arena, "node%zu", rank / job.ranks_per_host),
		.pid = 1000 + (int64_t)rank,
		.start_unix_ns = 1700000000 * NS_PER_SECOND,
		.program = "halo",
		.uses_mpi = 1,
		.state = STATE_FINISHED,
		.wall_ns = wall_ns,
		.cpu_ns = wall_ns};
	for (enum path_id path = 0; path < PATHS; path++)
		process_path(process, path ? MAIN : NONE,
			     process_named_frame(process, path < IRECV ? FRAME_CODE : FRAME_MPI,
						 names[path]));
	*vec_add(&process->threads) =
		(struct thread){process->head.pid, "halo", 0, wall_ns, wall_ns, ""};
	*vec_add(&process->costs) =
		(struct cost){0, process_metric(process, SOURCE_SAMPLES, "time", "ns"), SOLVE,
			      samples, (int64_t)samples * SAMPLE_NS};
	process_metric(process, SOURCE_CALLS, "time", "ns");
	process_set_info(process, "tool", "record");
}

static int write_rank(void *context, size_t rank, void **result, struct error *err)
{
	struct process *process = process_new();
	const char *stem = arena_format(&process->arena, "%s/rank%zu", job.folder, rank);
	struct output out;
	int status = output_open(&out, arena_format(&process->arena, "%s.trace", stem), err);

	(void)context, (void)result;
	if (status == 0) {
		describe(process, rank, write_timeline(rank, &out));
		status = output_commit(&out, err)
				 ?: profile_save(process,
						 arena_format(&process->arena, "%s.prof", stem),
						 err);
	}
	process_free(process);
	return status;
}

int main(int argc, char **argv)
{
	struct error err;
	uint64_t state = 1;

	if (argc < 4 || mkdir(argv[1], 0777) < 0)
		return 2;
	job.folder = argv[1];
	job.ranks = strtoul(argv[2], NULL, 10);
	job.steps = strtoul(argv[3], NULL, 10);
	job.ranks_per_host = argc > 4 ? strtoul(argv[4], NULL, 10) : job.ranks;
	if (job.ranks < 2 || !job.steps || !job.ranks_per_host)
		return 2;
	job.times = xcalloc(job.ranks * job.steps, sizeof(*job.times));
	for (size_t step = 0; step < job.steps; step++)
		play_step(step, &state);
	if (parallel_run(&(struct parallel_job){.count = job.ranks, .produce = write_rank}, &err) <
	    0) {
		say("%s", err.message);
		return 1;
	}
	printf("calls %zu\nlate-sender %" PRId64 "\ncollective %" PRId64 "\n",
	       job.ranks * (5 * job.steps + job.steps / REDUCE_EVERY), job.late_sender_ns,
	       job.collective_ns);
	return 0;
}
