/* mpi_comms.c: the records of communicators and of their last collectives. */
#include <stdio.h>

#include "base/strbuf.h"
#include "collect/mpi.h"

static void print_run(struct strbuf *out, struct shm_mpi_run run, int64_t count)
{
	int64_t last = run.first + (count - 1) * run.step;

	if (out->length)
		strbuf_char(out, ',');
	if (run.first < 0)
		strbuf_format(out, count > 1 ? "?*%lld" : "?", (long long)count);
	else if (count == 1)
		strbuf_signed(out, run.first);
	else
		strbuf_format(out, count == 2 && labs(run.step) > 1 ? "%d,%lld" : "%d-%lld",
			      run.first, (long long)last);
	if (count > 2 && labs(run.step) > 1)
		strbuf_format(out, ":%ld", labs(run.step));
}

static const char *members_of(struct target *target, shm_offset offset, uint64_t *size)
{
	const struct shm_mpi_group *group = target_at(target, offset, sizeof(*group));
	size_t count = group ? group->run_count : 0;
	struct strbuf text = {0};

	if (!group || !target_at(target, offset, sizeof(*group) + count * sizeof(*group->runs)))
		return "";
	for (size_t i = 0; i < count; i++) {
		int64_t end = i + 1 < count ? group->runs[i + 1].start : group->size;

		print_run(&text, group->runs[i], end - group->runs[i].start);
	}
	*size = MAX(group->size, 0);

	const char *members = strtab_string(&mpi_state(target)->strings, strbuf_text(&text));

	strbuf_release(&text);
	return members;
}

/* A word for what a function makes. */
static const char *kind_of(uint32_t function)
{
	static const char *const kinds[][2] = {
		{"dup", "dup"},     {"split", "split"}, {"Cart_", "cart"},
		{"raph_", "graph"}, {"merge", "merge"}, {"Intercomm_", "inter"},
		{"spawn", "spawn"}, {"Win_", "window"}, {"File_", "file"},
	};
	const char *name = mpi_function_name(function);

	for (size_t i = 0; name && i < COUNT_OF(kinds); i++)
		if (strstr(name, kinds[i][0]))
			return kinds[i][1];
	return "comm";
}

const char *mpi_comm_name(struct target *target, shm_offset comm)
{
	const struct shm_mpi_comm *shared = target_at(target, comm, sizeof(*shared));

	if (!shared)
		return "";

	const char *name = mpi_name(target, target_at(target, shared->name, MPI_NAME_BYTES));
	char made_up[MPI_NAME_BYTES] = "";

	if (*name)
		return name;
	snprintf(made_up, sizeof(made_up), "%s-%04x", kind_of(shared->made_by),
		 (unsigned)(shared->id >> 48));
	return mpi_name(target, made_up);
}

/* The collectives of one moment, while the program may be entering more. */
static uint64_t copy_recent(const struct shm_mpi_comm *shared, struct shm_mpi_collective *recent)
{
	enum { TRIES = 64 };

	for (int try = 0; try < TRIES; try++) {
		uint64_t count = shared->collectives;

		memcpy(recent, shared->recent, sizeof(shared->recent));
		atomic_thread_fence(memory_order_acquire);
		if (shared->collectives - count < MPI_RECENT_SLOTS - MPI_RECENT_COLLECTIVES)
			return count;
	}
	return 0;
}

static void add_collectives(struct target *target, const struct shm_mpi_comm *shared, uint32_t id)
{
	struct shm_mpi_collective recent[MPI_RECENT_SLOTS];
	struct mpi_comm *comm = &target->process->mpi_comms.at[id];

	comm->collectives = copy_recent(shared, recent);
	for (uint64_t back = MIN(comm->collectives, MPI_RECENT_COLLECTIVES); back--;) {
		uint64_t number = comm->collectives - back;
		const struct shm_mpi_collective *entered = &recent[number % MPI_RECENT_SLOTS];

		comm->digest = entered->digest;
		*vec_add(&target->process->mpi_collectives) =
			(struct mpi_collective){id,
						number,
						mpi_site(target, entered->call),
						entered->digest,
						entered->root,
						entered->bytes};
	}
}

static void add_comm(struct target *target, shm_offset offset)
{
	const struct shm_mpi_comm *shared = target_at(target, offset, sizeof(*shared));
	uint32_t id = (uint32_t)target->process->mpi_comms.count;
	struct mpi_comm comm = {
		.id = shared->id, .name = mpi_comm_name(target, offset), .rank = shared->rank};
	uint64_t remote_size;

	if (idmap_intern(&mpi_state(target)->comm_ids, offset, id) != id)
		return;
	comm.members = members_of(target, shared->group, &comm.size);
	comm.remote_members = members_of(target, shared->remote_group, &remote_size);
	*vec_add(&target->process->mpi_comms) = comm;
	if (shared->agreed)
		add_collectives(target, shared, id);
}

void mpi_add_comms(struct target *target)
{
	struct mpi_state *state = mpi_state(target);
	VEC(shm_offset) newest_first = {0};

	idmap_release(&state->comm_ids);
	mpi_each(struct shm_mpi_comm, comm, target, state->shared->newest_comm, older)
		if (newest_first.count < MPI_MOST_COMMS)
			*vec_add(&newest_first) = mpi_offset(target, comm);
	for (size_t i = newest_first.count; i--;)
		add_comm(target, newest_first.at[i]);
	vec_release(&newest_first);
}

uint32_t mpi_comm_id(const struct target *target, shm_offset comm)
{
	return comm ? idmap_get(&mpi_state(target)->comm_ids, comm) : NONE;
}
