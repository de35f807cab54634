#include "runtime/mpi/payload.h"

struct type_name {
	struct type_name *older;
	char text[MPI_NAME_BYTES];
};

/* Names are kept once each, since a type that is made and freed in a loop is learnt each time. */
static shm_offset keep_name(word handle)
{
	static struct type_name *_Atomic newest;
	char text[MPI_NAME_BYTES] = "";
	struct type_name *name;
	int length;

	if (mpi.Type_get_name(handle, text, &length) || !text[0])
		return 0;
	for (name = newest; name; name = name->older)
		if (!strcmp(name->text, text))
			return offset_of(name->text);
	name = new_block(sizeof(*name));
	if (!name)
		return 0;
	memcpy(name->text, text, sizeof(text));
	name->older = newest;
	while (!atomic_compare_exchange_weak(&newest, &name->older, name))
		;
	return offset_of(name->text);
}

/* Asking about a bad handle would raise an error that the program has not chosen to handle. */
static bool is_datatype(word handle)
{
	enum { MPICH_KIND_MASK = 0x3c000000, MPICH_STORAGE_SHIFT = 30 };

	if (mpi.dialect.status_layout == STATUS_MPICH)
		return (handle & MPICH_KIND_MASK) == mpi.dialect.null_type &&
		       handle >> MPICH_STORAGE_SHIFT;
	return handle && handle != mpi.dialect.null_type;
}

SLOW_PATH const struct datatype *datatype_learn(struct mpi_thread *thread, word handle)
{
	KEEP_ERRNO;
	struct datatype *type = &thread->types[hash_word(handle, DATATYPE_BITS)];
	uint32_t generation = mpi.type_generation;
	int64_t bytes = 0;

	if (thread->type_generation != generation)
		memset(thread->types, 0, sizeof(thread->types));
	thread->type_generation = generation;
	*type = (struct datatype){.handle = handle};
	if (!is_datatype(handle) || mpi.Type_size_x(handle, &bytes))
		return type;
	type->bytes = bytes > 0 ? bytes : 0;
	if (trace_is_on(this_core()) || mpi.shared->announcing)
		type->name = keep_name(handle);
	return type;
}

enum direction { OUT, IN };

/* The bytes for, or from, `members` of the group from `first` on, but for the `absent`. */
static uint64_t shares(struct call *call, enum direction direction, int first, int members,
		       uint64_t absent)
{
	const struct arguments *arg = &call->arg;
	bool out = direction == OUT;
	bool many_counts = out ? HAS(call, counts) : HAS(call, rcounts);
	bool many_types = HAS(call, types);
	int64_t count = 0;
	uint64_t bytes = 0;

	if (many_counts) {
		word counts = out ? arg->counts : arg->rcounts;
		word types = !many_types ? 0 : out ? arg->types : arg->rtypes;

		for (int i = first; counts && i < first + members; i++) {
			int64_t share =
				count_of(call->function, call->function->wide
								 ? ((const word *)counts)[i]
								 : ((const uint32_t *)counts)[i]);

			if (!share || (i < 64 && absent >> i & 1))
				continue;
			count += share;
			if (types)
				bytes += share *
					 datatype_of(call->thread, handle_at(types, i))->bytes;
		}
	} else {
		count = count_of(call->function, out ? arg->count : arg->rcount) *
			(members - __builtin_popcountll(absent));
	}
	if (many_types || !count)
		return bytes;
	return out ? payload_sent(call, count, arg->type)
		   : payload_received(call, count, arg->rtype);
}

static void describe_neighbors(struct call *call)
{
	struct operation *operation = &call->operation;
	struct comm *comm = operation->comm;

	if (!comm->neighbors_known)
		comm_find_neighbors(comm, handle_of(call->arg.comm));
	operation->received_bytes = shares(call, IN, 0, comm->sources, comm->absent_neighbors);
	if (call->function->action == ACTION_NEIGHBOR_ALL)
		operation->sent_bytes =
			shares(call, OUT, 0, comm->destinations, comm->absent_neighbors);
	else if (comm->destinations > __builtin_popcountll(comm->absent_neighbors))
		operation->sent_bytes = shares(call, OUT, 0, 1, 0);
}

void payload_of_shares(struct call *call, bool is_root, bool is_leaf)
{
	struct operation *operation = &call->operation;
	const struct comm *comm = operation->comm;
	int rank = comm->shared.rank, members = comm->addressed->size;
	bool in_place = call->arg.buffer == mpi.dialect.in_place;

	switch (call->function->action) {
	case ACTION_REDUCE_SCATTER:
		operation->sent_bytes = shares(call, IN, 0, comm->group->size, 0);
		operation->received_bytes = shares(call, IN, rank, 1, 0);
		break;
	case ACTION_GATHER:
		if (is_leaf && (is_root || !in_place))
			operation->sent_bytes = shares(call, in_place ? IN : OUT, rank, 1, 0);
		if (is_root)
			operation->received_bytes = shares(call, IN, 0, members, 0);
		break;
	case ACTION_SCATTER:
		in_place = call->arg.rbuffer == mpi.dialect.in_place;
		if (is_leaf && (is_root || !in_place))
			operation->received_bytes = shares(call, in_place ? OUT : IN, rank, 1, 0);
		if (is_root)
			operation->sent_bytes = shares(call, OUT, 0, members, 0);
		break;
	case ACTION_ALL_TO_ALL:
		operation->received_bytes = shares(call, IN, 0, members, 0);
		operation->sent_bytes =
			in_place ? operation->received_bytes : shares(call, OUT, 0, members, 0);
		break;
	default:
		describe_neighbors(call);
	}
}

void payload_of_transfer(struct call *call)
{
	struct operation *operation = &call->operation;
	const struct arguments *arg = &call->arg;
	bool only_reads = HAS(call, op) && handle_of(arg->op) == mpi.dialect.no_op;

	if (HAS(call, to) && (int)arg->to == mpi.dialect.proc_null)
		return;
	if (call->function->action == ACTION_ATOMIC) {
		/* MPI_Compare_and_swap sends the value to compare as well. */
		operation->sent_bytes =
			payload_sent(call, HAS(call, op) ? !only_reads : 2, arg->type);
		operation->received_bytes = payload_received(call, 1, arg->type);
		return;
	}
	if (HAS(call, count) && !only_reads)
		operation->sent_bytes =
			payload_sent(call, count_of(call->function, arg->count), arg->type);
	if (HAS(call, rcount))
		operation->received_bytes =
			payload_received(call, count_of(call->function, arg->rcount), arg->rtype);
}
