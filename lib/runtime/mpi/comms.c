#include "runtime/mpi/comms.h"

#include <stdlib.h>

enum {
	LINEAGE_BITS = 10,
	/*
	 * Only after this many alike are freed ones used again, which keeps a profile from growing
	 * with the run. Until then it does not matter in which order the members free them.
	 */
	FRESH_COMMS = 8,
	MOST_DIMENSIONS = 32,
};

struct binding *_Atomic comm_bindings[1 << BINDING_BITS];
static struct comm *_Atomic lineages[1 << LINEAGE_BITS];
static word world_group;

void comm_bind(word handle, struct comm *comm)
{
	struct binding *_Atomic *head = &comm_bindings[hash_word(handle, BINDING_BITS)];
	struct binding *binding = binding_of(handle);

	for (struct binding *unused = *head; !binding && unused; unused = unused->next)
		if (atomic_compare_exchange_strong(&unused->handle, &(word){0}, handle))
			binding = unused;
	if (binding) {
		binding->comm = comm;
		return;
	}

	KEEP_ERRNO;

	binding = malloc(sizeof(*binding));
	if (!binding)
		return;
	*binding = (struct binding){handle, comm, *head};
	while (!atomic_compare_exchange_weak(head, &binding->next, binding))
		;
}

struct comm *comm_unbind(word handle)
{
	struct binding *binding = handle ? binding_of(handle) : NULL;
	struct comm *comm = NULL;

	if (binding) {
		comm = binding->comm;
		binding->comm = NULL;
		binding->handle = 0;
	}
	return comm;
}

static size_t group_bytes(size_t run_count)
{
	return sizeof(struct shm_mpi_group) + run_count * sizeof(struct shm_mpi_run);
}

static void add_member(struct shm_mpi_group *group, int32_t peer)
{
	struct shm_mpi_run *run = &group->runs[group->run_count - (group->run_count > 0)];
	int32_t rank = group->size++;

	if (rank == run->start + 1 && (peer < 0) == (run->first < 0))
		run->step = peer - run->first;
	else if (!rank || peer != run->first + (int64_t)(rank - run->start) * run->step ||
		 (peer < 0) != (run->first < 0))
		group->runs[group->run_count++] = (struct shm_mpi_run){rank, peer, 0};
}

/* The caller frees it. NULL on any failure. */
static struct shm_mpi_group *read_group(int (*query)(word, word *), word comm)
{
	struct shm_mpi_group *group = NULL;
	int *ranks = NULL, size = 0;
	word handle = 0;

	if (!world_group || query(comm, &handle))
		return NULL;
	if (mpi.Group_size(handle, &size) ||
	    !(ranks = calloc(2 * (size_t)size + 1, sizeof(*ranks))))
		goto out;
	for (int i = 0; i < size; i++)
		ranks[i] = i;
	if (mpi.Group_translate_ranks(handle, size, ranks, world_group, ranks + size))
		goto out;
	group = calloc(1, group_bytes(size + 1));
	for (int i = 0; group && i < size; i++)
		add_member(group, ranks[size + i] < 0 ? MPI_PEER_OUTSIDE : ranks[size + i]);
out:
	free(ranks);
	mpi.Group_free(&handle);
	return group;
}

/* What a new communicator is like. */
struct draft {
	const struct shm_mpi_group *group, *addressed;
	bool groups_kept; /* they are in shared memory already */
	uint64_t origin; /* what its members agree on, besides who they are */
	bool agreed;
	int32_t rank;
	uint32_t made_by;
};

static uint64_t group_digest(const struct shm_mpi_group *group, bool *within_world)
{
	uint64_t digest = digest_add(0, group->size);

	for (const struct shm_mpi_run *run = group->runs; run < group->runs + group->run_count;
	     run++) {
		digest = digest_add(digest_add(digest_add(digest, run->start), run->first),
				    run->step);
		*within_world &= run->first >= 0;
	}
	return digest;
}

static const struct shm_mpi_group *keep_group(const struct draft *draft,
					      const struct shm_mpi_group *group)
{
	size_t bytes = group_bytes(group->run_count);

	if (draft->groups_kept)
		return group;

	void *copy = new_block(bytes);

	return copy ? memcpy(copy, group, bytes) : NULL;
}

static struct comm *new_comm(const struct draft *draft, uint64_t id)
{
	static _Atomic uint32_t made;
	bool inter = draft->addressed != draft->group;
	struct comm *comm = new_block(sizeof(*comm));

	if (!comm)
		return NULL;
	comm->group = keep_group(draft, draft->group);
	comm->addressed = inter ? keep_group(draft, draft->addressed) : comm->group;
	if (!comm->group || !comm->addressed)
		return NULL;
	comm->in_use = true;
	comm->shared = (struct shm_mpi_comm){
		.id = id,
		.group = offset_of(comm->group),
		.remote_group = inter ? offset_of(comm->addressed) : 0,
		.made_by = draft->made_by,
		.rank = draft->rank,
		.agreed = draft->agreed,
	};

	uint32_t number = ++made;

	if (number >= MPI_MOST_COMMS) {
		mpi.shared->out_of_comms = true;
		return comm;
	}
	comm->number = number;
	comm->listed = offset_of(comm);
	list_publish(&mpi.shared->newest_comm, &comm->shared.older, comm->listed);
	return comm;
}

static struct comm *settle(struct draft *draft, word handle)
{
	/* A sum, since the two sides of an intercommunicator see its groups the other way round. */
	uint64_t members = group_digest(draft->group, &draft->agreed) +
			   group_digest(draft->addressed, &draft->agreed);
	uint64_t lineage = digest_add(digest_add(mpi.shared->world_id, draft->origin), members);
	struct comm *_Atomic *head = &lineages[hash_word(lineage, LINEAGE_BITS)];
	struct comm *comm = NULL;
	uint32_t alike = 0;

	for (struct comm *old = *head; old; old = old->older) {
		alike += old->lineage == lineage;
		if (old->lineage == lineage && !old->in_use)
			comm = old;
	}
	if (comm && alike >= FRESH_COMMS && !atomic_exchange(&comm->in_use, true)) {
		comm->neighbors_known = false;
	} else {
		uint64_t id = digest_add(lineage, alike);

		comm = new_comm(draft, draft->agreed ? id : digest_add(id, mpi.shared->rank));
		if (!comm)
			return NULL;
		comm->lineage = lineage;
		comm->older = *head;
		while (!atomic_compare_exchange_weak(head, &comm->older, comm))
			;
	}
	if (handle)
		comm_bind(handle, comm);
	return comm;
}

static struct comm *settle_by_asking(struct draft *draft, word handle)
{
	struct shm_mpi_group *group, *remote = NULL;
	struct comm *comm = NULL;
	int inter = 0;

	if (handle == mpi.dialect.null_comm || mpi.Comm_test_inter(handle, &inter) ||
	    mpi.Comm_rank(handle, &draft->rank))
		return NULL;
	group = read_group(mpi.Comm_group, handle);
	if (inter)
		remote = read_group(mpi.Comm_remote_group, handle);
	draft->group = group;
	draft->addressed = inter ? remote : group;
	if (draft->group && draft->addressed)
		comm = settle(draft, handle);
	free(group);
	free(remote);
	return comm;
}

SLOW_PATH struct comm *comm_adopt(word handle)
{
	KEEP_ERRNO;

	return settle_by_asking(&(struct draft){.made_by = MPI_FUNCTIONS}, handle);
}

SLOW_PATH void comm_made(struct call *call)
{
	KEEP_ERRNO;
	const struct function *function = call->function;
	const struct comm *parent = function->action == ACTION_JOIN ? NULL : call->operation.comm;
	struct draft draft = {
		.origin = digest_add(parent ? parent->shared.id : 0, function->id - function->wide),
		.agreed = parent ? parent->shared.agreed : function->action == ACTION_JOIN,
		.made_by = function->id,
	};
	word handle = handle_at(HAS(call, new_comm)     ? call->arg.new_comm
				: HAS(call, new_window) ? call->arg.new_window
							: call->arg.new_file,
				0);

	if (HAS(call, tag))
		draft.origin = digest_add(draft.origin, (uint32_t)call->arg.tag);
	if (function->action != ACTION_DUPLICATE) {
		settle_by_asking(&draft, handle);
	} else if (parent) {
		draft.group = parent->group;
		draft.addressed = parent->addressed;
		draft.groups_kept = true;
		draft.rank = parent->shared.rank;
		settle(&draft, handle);
	}
}

SLOW_PATH void comm_set_name(struct comm *comm, const char *name)
{
	if (!comm || !name)
		return;

	char *kept = comm->shared.name ? block_at(comm->shared.name) : new_block(MPI_NAME_BYTES);

	if (kept)
		strncpy(kept, name, MPI_NAME_BYTES - 1);
	comm->shared.name = offset_of(kept);
}

/* Asking for the world's ranks one by one would take time with the square of their number. */
static void add_predefined(word handle, const char *name, int32_t first, int32_t size)
{
	struct shm_mpi_group *group = new_block(group_bytes(1));
	struct draft draft = {.group = group,
			      .addressed = group,
			      .groups_kept = true,
			      .origin = (uint64_t)name[0],
			      .agreed = true,
			      .rank = mpi.shared->rank - first,
			      .made_by = MPI_ID_Init};

	if (!group)
		return;
	*group = (struct shm_mpi_group){.size = size, .run_count = 1};
	group->runs[0] = (struct shm_mpi_run){.first = first, .step = size > 1};
	comm_set_name(settle(&draft, handle), name);
}

SLOW_PATH void comms_start(const word *session)
{
	KEEP_ERRNO;
	word parent = 0;
	int rank, ranks;

	/* The group is never freed: callbacks may need it until MPI takes it away at its end. */
	if (session ? mpi.Group_from_session_pset(*session, "mpi://WORLD", &world_group)
		    : mpi.Comm_group(mpi.dialect.world, &world_group))
		return;
	if (mpi.Group_rank(world_group, &rank) || mpi.Group_size(world_group, &ranks))
		return;
	mpi.shared->rank = rank;
	mpi.shared->ranks = ranks;
	if (session)
		return;
	add_predefined(mpi.dialect.world, "world", 0, ranks);
	add_predefined(mpi.dialect.self, "self", rank, 1);
	if (!mpi.Comm_get_parent(&parent))
		comm_set_name(comm_adopt(parent), "parent");
}

SLOW_PATH void comm_find_neighbors(struct comm *comm, word handle)
{
	KEEP_ERRNO;
	int topology = UNDEFINED, dimensions = 0, weighted;

	comm->neighbors_known = true;
	comm->sources = comm->destinations = 0;
	comm->absent_neighbors = 0;
	mpi.Topo_test(handle, &topology);
	if (topology == mpi.dialect.cartesian) {
		mpi.Cartdim_get(handle, &dimensions);
		comm->sources = comm->destinations = 2 * dimensions;
	} else if (topology == mpi.dialect.graph) {
		mpi.Graph_neighbors_count(handle, comm->shared.rank, &comm->sources);
		comm->destinations = comm->sources;
	} else if (topology != UNDEFINED) {
		mpi.Dist_graph_neighbors_count(handle, &comm->sources, &comm->destinations,
					       &weighted);
	}
	for (int dimension = 0; dimension < dimensions && dimension < MOST_DIMENSIONS;
	     dimension++) {
		int below = 0, above = 0;

		mpi.Cart_shift(handle, dimension, 1, &below, &above);
		comm->absent_neighbors |= (uint64_t)((below < 0) | (above < 0) << 1)
					  << 2 * dimension;
	}
}
