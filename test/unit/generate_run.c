/*
 * generate_run FOLDER RANKS PATHS [SEED]: writes the run of an imagined MPI program.
 *
 * Each rank has PATHS call paths out of a tenth more that the program has, in an order of its own.
 * A few paths take most of the time, some ranks are slower, and each talks to six neighbours.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/output.h"
#include "base/parallel.h"
#include "format/profile.h"
#include "seeded.h"

enum { MODULES = 3, THREADS = 2, RANKS_PER_HOST = 64, SAMPLE_NS = 4000000, SITES_PER_FUNCTION = 3 };

static const struct module modules[MODULES] = {
	{"5f0c9a01", "/projects/flow/bin/flow"},
	{"5f0c9a02", "/projects/flow/lib/libsolver.so.3"},
	{"5f0c9a03", "/projects/flow/lib/libmesh.so.1"},
};

static const char *const mpi_names[] = {"MPI_Isend", "MPI_Irecv", "MPI_Waitall", "MPI_Allreduce"};

struct step {
	uint32_t parent, site;
	const char *mpi; /* NULL for code */
	uint64_t weight;
};

static struct {
	const char *folder;
	uint64_t ranks, paths, seed, sites;
	VEC(struct step) steps;
} program;

static uint64_t site_address(uint32_t site)
{
	return 0x11000 + 0x1d4 * (uint64_t)site;
}

static uint32_t site_module(uint32_t site)
{
	return site / SITES_PER_FUNCTION % MODULES;
}

static void imagine_program(void)
{
	uint64_t state = program.seed;
	struct idmap taken = {0};

	program.sites = program.paths / 2 + 8;
	*vec_add(&program.steps) = (struct step){.parent = NONE};
	while (program.steps.count < program.paths + program.paths / 10) {
		uint32_t count = program.steps.count;
		/* Preferring recent callers gives stacks some 25 frames deep. */
		struct step step = {count - 1 - seeded_below(&state, count / 2 + 1),
				    1 + seeded_below(&state, program.sites - 1)};

		if (program.steps.at[step.parent].mpi ||
		    idmap_intern(&taken, id_pair(step.parent, step.site), count) != count)
			continue;
		if (count % 32 == 7)
			step.mpi = mpi_names[count / 32 % COUNT_OF(mpi_names)];
		step.weight = seeded_below(&state, 3)
				      ? 1 + 20000 / (1 + seeded_below(&state, program.paths))
				      : 0;
		*vec_add(&program.steps) = step;
	}
	idmap_release(&taken);
}

struct rank_maker {
	struct process *process;
	uint64_t state, slowness;
	uint32_t *path_of_step, *frame_of_site;
};

static void add_mpi_call(struct rank_maker *maker, const struct step *step, uint32_t path)
{
	struct process *process = maker->process;
	struct mpi_call call = {.path = path, .calls = 6000};
	uint64_t bytes = UINT64_C(1024) << step->site % 8;

	call.total_ns = (int64_t)(call.calls * (20000 + seeded_below(&maker->state, 20000)));
	call.max_ns = call.total_ns / 100;
	if (step->mpi == mpi_names[0] || step->mpi == mpi_names[3]) {
		call.sent_bytes = call.calls * bytes;
		call.sent_messages = step->mpi == mpi_names[0] ? call.calls : 0;
		*vec_add(&process->mpi_sizes) =
			(struct mpi_size){0, path, bytes, call.calls, call.sent_bytes};
	}
	if (step->mpi == mpi_names[1]) {
		call.received_messages = call.calls;
		call.received_bytes = call.calls * bytes;
	}
	*vec_add(&process->mpi_calls) = call;
	*vec_add(&process->costs) = (struct cost){0, 1, path, call.calls, call.total_ns};
	process->threads.at[0].cpu_ns += call.total_ns;
}

static uint32_t add_step(struct rank_maker *maker, uint32_t id)
{
	const struct step *step = &program.steps.at[id];
	struct process *process = maker->process;
	uint32_t parent, frame, *known = &maker->frame_of_site[step->site];

	if (maker->path_of_step[id] != NONE)
		return maker->path_of_step[id];
	parent = step->parent == NONE ? NONE : add_step(maker, step->parent);
	frame = step->mpi || *known == NONE ? process->frames.count : *known;
	if (frame == process->frames.count)
		*vec_add(&process->frames) =
			(struct frame){step->mpi ? FRAME_MPI : FRAME_CODE, site_module(step->site),
				       site_address(step->site), step->mpi};
	*known = step->mpi ? *known : frame;
	maker->path_of_step[id] = process->paths.count;
	*vec_add(&process->paths) = (struct path){parent, frame};
	if (step->mpi) {
		add_mpi_call(maker, step, maker->path_of_step[id]);
	} else if (step->weight) {
		uint64_t samples = 1 + step->weight *
					       (maker->slowness + seeded_below(&maker->state, 20)) /
					       100;
		int64_t ns = (int64_t)(samples * SAMPLE_NS +
				       seeded_below(&maker->state, SAMPLE_NS / 10));
		uint32_t thread = step->site % 4 == 0;

		*vec_add(&process->costs) =
			(struct cost){thread, 0, maker->path_of_step[id], samples, ns};
		process->threads.at[thread].cpu_ns += ns;
	}
	return maker->path_of_step[id];
}

static void add_mpi(struct process *process)
{
	static const int64_t strides[] = {1, -1, 10, -10, 100, -100};
	int64_t ranks = process->head.ranks, end_ns = process->head.wall_ns;

	*vec_add(&process->mpi_ranks) =
		(struct mpi_rank){"Open MPI v4.1.4", 1000000, end_ns - 2000, end_ns - 1000};
	*vec_add(&process->mpi_comms) =
		(struct mpi_comm){1,
				  "world",
				  ranks,
				  process->head.rank,
				  arena_format(&process->arena, "0-%" PRId64, ranks - 1),
				  6000,
				  0xfeed};
	for (size_t i = 0; i < COUNT_OF(strides); i++)
		if (llabs(strides[i]) * 2 < ranks)
			*vec_add(&process->mpi_peers) = (struct mpi_peer){
				0,     (process->head.rank + strides[i] + ranks) % ranks,
				16000, 16000 << 12,
				16000, 16000 << 12,
				NONE};
}

static void describe(struct rank_maker *maker, int64_t rank)
{
	static const char *const figures[] = {"peak_bytes",         "read_bytes",
					      "written_bytes",      "minor_faults",
					      "voluntary_switches", "forced_switches"};
	struct process *process = maker->process;
	struct process_head *head = &process->head;

	head->job = arena_format(&process->arena, "generated-%" PRIu64, program.seed);
	head->rank = rank;
	head->ranks = (int64_t)program.ranks;
	head->host = arena_format(&process->arena, "node%04" PRId64, rank / RANKS_PER_HOST);
	head->pid = 4000 + rank % RANKS_PER_HOST;
	head->start_unix_ns =
		1700000000 * NS_PER_SECOND + (int64_t)seeded_below(&maker->state, 1000000);
	head->program = "flow";
	head->uses_mpi = 1;
	head->state = STATE_FINISHED;
	head->wall_ns =
		MAX(process->threads.at[0].cpu_ns, process->threads.at[1].cpu_ns) + SAMPLE_NS;
	vec_each(thread, &process->threads) {
		thread->tid = head->pid + 100 * (thread - process->threads.at);
		thread->name = "flow";
		thread->wall_ns = head->wall_ns;
		head->cpu_ns += thread->cpu_ns;
	}
	process_set_info(process, "tool", "run");
	process_set_info(process, "command", "srun ./flow --case channel.in");
	process_set_figure(process, "user_ns", head->cpu_ns);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		process_set_figure(process, figures[i],
				   (int64_t)seeded_below(&maker->state, 1000000000 >> 3 * i));
}

static int write_rank(void *context, size_t rank, void **result, struct error *err)
{
	struct rank_maker maker = {process_new(), program.seed << 32 | rank};
	struct process *process = maker.process;
	size_t ids = program.steps.count + program.sites;
	struct output out;
	int status;

	(void)context, (void)result;
	maker.slowness = 90 + (seeded_below(&maker.state, 50) ? 0 : 30);
	maker.path_of_step = memset(xcalloc(ids, sizeof(uint32_t)), 0xff, ids * sizeof(uint32_t));
	maker.frame_of_site = maker.path_of_step + program.steps.count;
	for (size_t i = 0; i < MODULES; i++)
		*vec_add(&process->modules) = modules[i];
	vec_resize(&process->threads, THREADS);
	process_metric(process, SOURCE_SAMPLES, "time", "ns");
	process_metric(process, SOURCE_CALLS, "time", "ns");
	for (uint32_t id = 0; id < program.steps.count; id++)
		if (program.steps.at[id].mpi || program.steps.at[id].weight > 200)
			add_step(&maker, id);
	while (process->paths.count < program.paths)
		add_step(&maker, seeded_below(&maker.state, program.steps.count));
	describe(&maker, (int64_t)rank);
	add_mpi(process);
	status = output_open(&out,
			     arena_format(&process->arena, "%s/rank%zu-%s-%" PRId64 ".prof",
					  program.folder, rank, process->head.host,
					  process->head.pid),
			     err);
	if (status == 0) {
		profile_write(process, &out.text);
		status = output_commit(&out, err);
	}
	free(maker.path_of_step);
	process_free(process);
	return status;
}

static int write_names(struct error *err)
{
	char *path = xformat("%s/generated.names", program.folder);
	struct output out;
	size_t records = 0;
	int status = output_open(&out, path, err);

	free(path);
	if (status < 0)
		return -1;
	format_write_banner(&out.text, "names", 1);
	for (uint32_t module = 0; module < MODULES; module++, records += 2) {
		strbuf_format(&out.text, "binary\t%s\nfile\t0\t/projects/flow/src/part%u.cpp\n",
			      modules[module].build_id, module);
		for (uint32_t site = 0, function = NONE; site < program.sites; site++) {
			if (site_module(site) != module)
				continue;
			if (site % SITES_PER_FUNCTION == 0) {
				strbuf_format(&out.text,
					      site ? "function\t%u\tflow::Stage%u<double>::apply\n"
						   : "function\t%u\tmain\n",
					      ++function, site / SITES_PER_FUNCTION);
				records++;
			}
			strbuf_format(&out.text, "at\t%" PRIx64 "\t%u\t0\t%u\n", site_address(site),
				      function, 10 + 7 * site);
			records++;
		}
	}
	strbuf_format(&out.text, "end\t%zu\n", records);
	return output_commit(&out, err);
}

int main(int argc, char **argv)
{
	struct error err;

	if (argc < 4 || (program.paths = strtoull(argv[3], NULL, 10)) < 10) {
		fputs("usage: generate_run FOLDER RANKS PATHS [SEED], with 10 paths or more\n",
		      stderr);
		return 2;
	}
	program.folder = argv[1];
	program.ranks = strtoull(argv[2], NULL, 10);
	program.seed = argc > 4 ? strtoull(argv[4], NULL, 10) : 1;
	mkdir(program.folder, 0777);
	imagine_program();
	if (write_names(&err) < 0 ||
	    parallel_run(&(struct parallel_job){program.ranks, NULL, write_rank}, &err) < 0) {
		say("%s", err.message);
		return 1;
	}
	vec_release(&program.steps);
	return 0;
}
