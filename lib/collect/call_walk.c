/* call_walk.c: turns each thread's measured call tree into costs, through the call readers. */
#include "collect/served.h"

/* idmap keeps NONE for an absent key. */
#define STORED(path) ((path) + 1)

struct visit {
	shm_offset offset;
	uint32_t owner; /* the visit that gets its time: itself, unless it is left out */
	uint32_t path;
	uint64_t ticks;
};

typedef VEC(struct visit) visit_list;

static const struct call_reader *reader_of(const struct target *target, shm_offset offset)
{
	const struct shm_call *call = target_at(target, offset, sizeof(*call));

	registry_each(call_reader, reader)
		if (call && reader->kind == CALL_KIND(call->tag))
			return target_at(target, offset, sizeof(*call) + reader->extra_bytes)
				       ? reader
				       : NULL;
	return NULL;
}

static uint32_t frame_of(struct target *target, shm_offset offset)
{
	const struct call_reader *reader = reader_of(target, offset);

	return reader ? reader->frame(target, target_at(target, offset, 0)) : NONE;
}

static bool stacks_show(const struct shm_call *call)
{
	return CALL_KIND(call->tag) == CALL_FUNCTION || CALL_KIND(call->tag) == CALL_MPI;
}

/* With `for_samples`, without the calls that a sampled stack shows anyway. */
static uint32_t find_path(struct target *target, shm_offset offset, bool for_samples)
{
	struct served *served = served_of(target);
	size_t most = served->shm_bytes / sizeof(struct shm_call);
	VEC(shm_offset) unknown = {0};
	const struct shm_call *call;
	uint32_t stored = STORED(NONE), found;

	for (; (call = target_at(target, offset, sizeof(*call))); offset = call->parent) {
		if ((found = idmap_get(&served->call_paths, id_pair(for_samples, offset))) != NONE)
			stored = found;
		if (found != NONE || unknown.count == most)
			break;
		*vec_add(&unknown) = offset;
	}

	uint32_t path = stored - 1;

	while (unknown.count) {
		offset = unknown.at[--unknown.count];

		bool is_left_out = for_samples && stacks_show(target_at(target, offset, 0));
		uint32_t frame = is_left_out ? NONE : frame_of(target, offset);

		if (frame != NONE)
			path = process_path(target->process, path, frame);
		idmap_intern(&served->call_paths, id_pair(for_samples, offset), STORED(path));
	}
	vec_release(&unknown);
	return path;
}

uint32_t target_call_path(struct target *target, shm_offset call)
{
	return find_path(target, call, false);
}

uint32_t call_walk_scope_path(struct target *target, shm_offset scope)
{
	return find_path(target, scope, true);
}

static void add_children(struct target *target, visit_list *visits, size_t parent_index,
			 size_t most)
{
	const struct visit parent = visits->at[parent_index];
	const struct shm_call *call = target_at(target, parent.offset, sizeof(*call));

	for (shm_offset at = call->first_child;
	     visits->count < most && (call = target_at(target, at, sizeof(*call))) &&
	     call->parent == parent.offset;
	     at = call->next_sibling) {
		uint32_t frame = frame_of(target, at);
		struct visit child = {at, parent.owner, parent.path};

		if (frame != NONE) {
			child.owner = (uint32_t)visits->count;
			child.path = process_path(target->process, parent.path, frame);
		}
		*vec_add(visits) = child;
	}
}

/* The time that the thread has spent in its current node and not yet charged. */
static uint64_t ticks_in_flight(const struct target *target, const struct shm_thread *thread)
{
	uint64_t since = thread->current_since;
	uint64_t until = thread->idle_ticks ? thread->idle_since : target_measured_ticks(target);

	return until > since ? until - since : 0;
}

static void add_costs(struct target *target, uint32_t id, const visit_list *visits)
{
	shm_offset uncounted = target_thread(target, id)->uncounted_call;

	for (uint32_t i = 1; i < visits->count; i++) {
		const struct visit *visit = &visits->at[i];
		const struct shm_call *call = target_at(target, visit->offset, sizeof(*call));
		const struct call_reader *reader = reader_of(target, visit->offset);

		if (visit->owner != i || !reader)
			continue;

		struct cost cost = {id, process_metric(target->process, SOURCE_CALLS, "time", "ns"),
				    visit->path, call->count + (visit->offset == uncounted),
				    target_ns(target, visit->ticks)};

		if (cost.count || cost.self)
			*vec_add(&target->process->costs) = cost;
		if (reader->records)
			reader->records(target, call, &cost);
	}
}

void call_walk_snapshot(struct target *target)
{
	struct served *served = served_of(target);
	visit_list visits = {0};

	for (uint32_t id = 0; id < served->threads.count; id++) {
		const struct shm_thread *thread = target_thread(target, id);
		size_t most =
			MIN(target->shm->used_bytes, served->shm_bytes) / sizeof(struct shm_call);
		shm_offset root = thread->root_call;

		if (!target_at(target, root, sizeof(struct shm_call)))
			continue;
		visits.count = 0;
		*vec_add(&visits) = (struct visit){root, 0, NONE};
		for (size_t i = 0; i < visits.count; i++) {
			const struct shm_call *call = target_at(target, visits.at[i].offset, 0);
			uint64_t ticks = call->self_ticks;

			if (visits.at[i].offset == thread->current_call)
				ticks += ticks_in_flight(target, thread);
			visits.at[visits.at[i].owner].ticks += ticks;
			add_children(target, &visits, i, most);
		}
		add_costs(target, id, &visits);
	}
	vec_release(&visits);
}
