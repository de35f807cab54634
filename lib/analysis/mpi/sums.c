#include "analysis/mpi/sums.h"

#include "analysis/split.h"

static void add_call(struct mpi_call *sum, const struct mpi_call *call)
{
	sum->calls += call->calls;
	sum->total_ns = (int64_t)((uint64_t)sum->total_ns + (uint64_t)call->total_ns);
	sum->max_ns = MAX(sum->max_ns, call->max_ns);
	sum->sent_bytes += call->sent_bytes;
	sum->sent_messages += call->sent_messages;
	sum->received_bytes += call->received_bytes;
	sum->received_messages += call->received_messages;
	sum->empty_polls += call->empty_polls;
	sum->repeated_polls += call->repeated_polls;
	sum->self_messages += call->self_messages;
	sum->adjacent_messages += call->adjacent_messages;
	sum->open_requests += call->open_requests;
	sum->errors += call->errors;
	if (call->errors)
		sum->error_class = call->error_class;
}

uint32_t mpi_sums_add(struct mpi_sums *sums, uint64_t key, const struct process *process,
		      const struct mpi_call *call)
{
	uint32_t id = idmap_intern(&sums->ids, key, sums->groups.count);

	if (id == sums->groups.count)
		*vec_add(&sums->groups) = (struct mpi_sum){{call->thread, call->path, call->comm},
							   process,
							   .slowest_rank = process_rank(process)};

	struct mpi_sum *sum = &sums->groups.at[id];

	add_call(&sum->all, call);
	if (!sum->latest || (sum->latest != process && !process_same_rank(sum->latest, process))) {
		sum->ranks++;
		sum->latest_rank_ns = 0;
	}
	sum->latest = process;
	sum->latest_rank_ns = (int64_t)((uint64_t)sum->latest_rank_ns + (uint64_t)call->total_ns);
	if (sum->latest_rank_ns > sum->most_ns) {
		sum->most_ns = sum->latest_rank_ns;
		sum->slowest_rank = process_rank(process);
	}
	return id;
}

void mpi_sums_by_site(struct mpi_sums *sums, const struct run *run)
{
	vec_each(process, &run->processes)
		mpi_each_call(call, *process)
			mpi_sums_add(sums, run->catalog->nodes.at[call->path].place, *process,
				     call);
}

void mpi_sums_release(struct mpi_sums *sums)
{
	vec_release(&sums->groups);
	idmap_release(&sums->ids);
}

enum mpi_class *mpi_classes(const struct run *run)
{
	enum mpi_class *classes = xcalloc(run->catalog->functions.count, sizeof(*classes));

	vec_each(function, &run->catalog->functions)
		if (function->kind == FRAME_MPI)
			classes[function - run->catalog->functions.at] =
				mpi_class_of(function->name);
	return classes;
}

const char *mpi_name_at(const struct run *run, uint32_t place)
{
	const struct catalog *catalog = run->catalog;

	return place == NONE ? "" : catalog->functions.at[catalog->places.at[place].function].name;
}

const struct mpi_comm *mpi_comm_at(const struct process *process, uint32_t comm)
{
	return comm < process->mpi_comms.count ? &process->mpi_comms.at[comm] : NULL;
}

uint64_t mpi_comm_key(const struct process *process, const struct mpi_comm *comm)
{
	return comm->id + hash_bytes(process->head.world, strlen(process->head.world));
}

void mpi_add_world_column(const struct run *run, struct table *table)
{
	if (job_has_worlds(run))
		*vec_add(&table->columns) =
			(struct column){"world", COLUMN_KEY, "the launch or spawned world"};
}

const char *mpi_if_empty(const struct run *run, const char *otherwise)
{
	if (run_measured_mpi(run))
		return otherwise;
	if (!strcmp(run_info(run, "tool"), "stat"))
		return "`hpcprof stat` does not measure MPI calls; `hpcprof run` does.";
	vec_each(function, &run->catalog->functions)
		if (function->is_mpi)
			return "An MPI library ran, but no MPI calls were measured. If a script or "
			       "a plugin starts MPI without a launcher, use `hpcprof run --mpi`.";
	return "This run has no MPI calls.";
}
