/* Compares the last collectives of a communicator's members, call by call. */
#include <inttypes.h>

#include "analysis/mpi/world.h"

typedef int compare_entries(const void *, const void *);

/* Entries that agree with each other. */
struct camp {
	const struct entry *first;
	size_t count;
};

/* MPI_Bcast_c matches MPI_Bcast. */
static int compare_names(const char *a, const char *b)
{
	size_t a_length = strlen(a) - 2 * has_suffix(a, "_c");
	size_t b_length = strlen(b) - 2 * has_suffix(b, "_c");

	return COMPARE(a_length, b_length) ?: strncmp(a, b, a_length);
}

static int by_digest(const void *left, const void *right)
{
	const struct mpi_collective *a = ((const struct entry *)left)->collective;
	const struct mpi_collective *b = ((const struct entry *)right)->collective;

	return COMPARE(a->number, b->number) ?: COMPARE(a->digest, b->digest);
}

static int by_call(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = COMPARE(a->collective->number, b->collective->number);

	order = order ?: compare_names(a->name, b->name);
	order = order ?: COMPARE(a->collective->root, b->collective->root);
	return order ?: COMPARE(a->collective->bytes, b->collective->bytes);
}

static bool is_finalize(struct camp camp)
{
	return !strcmp(camp.first->name, "MPI_Finalize");
}

/* Sorts the entries, and finds the camps at the first call that has several. */
static size_t find_camps(struct world_comm *comm, compare_entries *compare, struct camp *camps)
{
	size_t count = 0;

	vec_sort(&comm->entries, compare);
	vec_each(entry, &comm->entries) {
		if (count && entry->collective->number != entry[-1].collective->number) {
			if (count > 1)
				break;
			count = 0;
		}
		if (!count || compare(entry - 1, entry))
			camps[count++] = (struct camp){entry};
		camps[count - 1].count++;
	}
	return count;
}

/* Between equals, those that went on to MPI_Finalize count as the usual ones. */
static int largest_first(const void *left, const void *right)
{
	const struct camp *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: COMPARE(is_finalize(*b), is_finalize(*a))
			 ?: COMPARE(b->first->member, a->first->member);
}

static void add_ranks(const struct world *world, struct camp camp, struct rank_set *ranks)
{
	for (size_t i = 0; i < camp.count; i++)
		rank_set_add(ranks, process_rank(world->members.at[camp.first[i].member]));
}

static const char *ranks_phrase(const struct world *world, struct camp camp, struct arena *arena)
{
	struct rank_set ranks = {0};

	add_ranks(world, camp, &ranks);

	const char *phrase = rank_set_phrase(&ranks, arena);

	rank_set_release(&ranks);
	return phrase;
}

/* Says what sets the camp's call apart from the other's. */
static const char *call_phrase(const struct world *world, struct camp camp, struct camp other,
			       struct arena *arena)
{
	const struct mpi_collective *own = camp.first->collective;
	const char *detail = "";

	if (!compare_names(camp.first->name, other.first->name))
		detail = own->root != other.first->collective->root
				 ? arena_format(arena, " with root %" PRId64, own->root)
				 : arena_format(arena, " with %" PRIu64 " bytes", own->bytes);
	return arena_format(arena, "%s called %s%s in %s", ranks_phrase(world, camp, arena),
			    camp.first->name, detail,
			    place_phrase(world->run->catalog, own->site, arena));
}

static void describe(const struct world *world, const char *comm_name, struct camp *camps,
		     size_t count, struct arena *arena, struct disagreement *found)
{
	qsort(camps, count, sizeof(*camps), largest_first);

	struct camp usual = camps[0], odd = camps[1];
	bool has_majority = usual.count > odd.count || is_finalize(usual);

	for (size_t i = has_majority; i < count; i++)
		add_ranks(world, camps[i], &found->odd_ranks);
	found->place = odd.first->collective->site;
	if (found->is_located)
		found->sentence = arena_format(arena, "as collective %" PRIu64 " on %s, %s, but %s",
					       odd.first->collective->number, comm_name,
					       call_phrase(world, odd, usual, arena),
					       call_phrase(world, usual, odd, arena));
	else
		found->sentence = arena_format(
			arena,
			"somewhere in the first %" PRIu64
			" collectives on %s, the function, root or size of %s "
			"differed from that of %s",
			odd.first->collective->number, comm_name, ranks_phrase(world, odd, arena),
			ranks_phrase(world, usual, arena));
}

static bool all_agree(const struct world_comm *comm)
{
	const struct mpi_comm *first = comm->seats.at[0].comm;

	vec_each(seat, &comm->seats)
		if (seat->comm->digest != first->digest)
			return false;
	return true;
}

bool world_disagreement(const struct world *world, struct world_comm *comm, struct arena *arena,
			struct disagreement *found)
{
	if (all_agree(comm))
		return false;

	struct camp *camps = xcalloc(comm->entries.count, sizeof(*camps));
	size_t count = find_camps(comm, by_digest, camps);

	*found = (struct disagreement){0};
	/* Only the digests know which arguments must agree. The calls then say where. */
	if (count > 1) {
		size_t located = find_camps(comm, by_call, camps);

		found->is_located = located > 1;
		count = found->is_located ? located : find_camps(comm, by_digest, camps);
		describe(world, comm->seats.at[0].comm->name, camps, count, arena, found);
	}
	free(camps);
	return count > 1;
}
