/* team.c: puts a parallel region into the trees and the stacks of its threads. */
#include "runtime/openmp/team.h"

enum { OPENER_FRAMES = 256 };

/* Never freed, as a worker's sample may still read it; its opener uses it again. */
struct team {
	struct shm_call *node;
	struct shm_thread **workers; /* by index */
	uint32_t capacity;
	uint32_t depth; /* of pcs */
	_Alignas(64) uint32_t size;
	struct team *next_free;
	struct stack_graft graft;
	const struct stack_graft *outer_graft;
	uintptr_t pcs[OPENER_FRAMES];
};

static __thread struct stack_graft worker_graft;
static __thread shm_offset joined_node; /* of the region in which this thread is a worker */

/* Teams outlive a fork in memory that has become private and blank. */
static bool is_live(const struct team *team)
{
	return team && team->node;
}

static struct team *take_team(struct rt_thread *thread, uint32_t size)
{
	struct team *team = thread->parts[SHM_OPENMP];

	if (!team) {
		team = thread->parts[SHM_OPENMP] = hpcprof_rt_alloc(thread, sizeof(*team));
		if (!team)
			return NULL;
	}
	if (team->capacity < size) {
		void *workers = hpcprof_rt_alloc(thread, size * sizeof(*team->workers));

		if (!workers)
			return NULL;
		team->workers = workers;
		team->capacity = size;
	}
	thread->parts[SHM_OPENMP] = team->next_free;
	return team;
}

/* A store would take the cache line from every thread that reads it. */
#define SET_IF_CHANGED(place, value) \
	do { \
		if ((place) != (value)) \
			(place) = (value); \
	} while (0)

struct team *team_open(uintptr_t address, enum call_key key, uint32_t size)
{
	struct rt_thread *thread = spans_begin_change();

	if (!thread)
		return NULL;

	struct shm_call *node = next_node(thread, address, CALL_TAG(CALL_PARALLEL, key), 0);
	struct team *team = node ? take_team(thread, size) : NULL;

	if (team) {
		uint32_t depth = hpcprof_rt_backtrace(thread, team->pcs, OPENER_FRAMES);

		SET_IF_CHANGED(team->depth, depth);
		SET_IF_CHANGED(team->node, node);
		team->size = 1;
		team->outer_graft = thread->graft;
		spans_open(thread, node, true, calls_now(thread));
	}
	spans_release();
	return team;
}

/* This thread's node for the functions and regions on the path to another thread's node. */
static struct shm_call *mirror_path(struct rt_thread *thread, const struct shm_call *original)
{
	if (!original->parent)
		return rt_at(thread, thread->shared->root_call);

	struct shm_call *parent = mirror_path(thread, rt_at(thread, original->parent));
	enum call_kind kind = CALL_KIND(original->tag);

	if (!parent || (kind != CALL_FUNCTION && kind != CALL_REGION && kind != CALL_PARALLEL))
		return parent;
	return calls_step(thread, parent, original->key, original->tag & ~CALL_STALE,
			  kind == CALL_REGION ? original->detail : 0);
}

static struct shm_call *mirror(struct rt_thread *thread, const struct shm_call *original)
{
	struct shm_call *note = calls_note(thread, rt_offset(thread, original), CALL_PARALLEL);

	if (note && !note->detail) {
		struct shm_call *node = mirror_path(thread, original);

		note->detail = node ? rt_offset(thread, node) : 0;
	}
	return note && note->detail ? rt_at(thread, note->detail) : NULL;
}

/* Closes a region's span, and first the wait at its closing barrier if that is open. */
static void close_region(struct rt_thread *thread, const struct shm_call *node, struct moment end)
{
	struct span *span = spans_find(thread, node->key, node->tag & ~CALL_STALE);

	if (!span)
		return;
	if (!spans.top->function && CALL_KIND(span_node(thread, spans.top)->tag) == CALL_WAIT)
		spans_pop(thread, end);
	spans_close(thread, span, end);
}

static void leave_last_region(struct rt_thread *thread)
{
	struct shm_thread *shared = thread->shared;

	thread->graft = NULL;
	if (joined_node)
		close_region(thread, rt_at(thread, joined_node),
			     shared->idle_ticks
				     ? (struct moment){shared->idle_ticks, shared->idle_since}
				     : calls_now(thread));
	joined_node = 0;
	shared->idle_ticks = 0;
}

static void graft(struct rt_thread *thread, struct stack_graft *place, const struct team *team,
		  uintptr_t sp)
{
	*place = (struct stack_graft){team->pcs, team->depth, sp};
	atomic_signal_fence(memory_order_seq_cst);
	thread->graft = place;
}

void team_join(struct team *team, uint32_t index, uint32_t size, uintptr_t sp)
{
	if (!is_live(team) || index >= team->capacity)
		return;
	if (!index) {
		struct shm_parallel_call *totals = (struct shm_parallel_call *)(team->node + 1);

		if (size > totals->largest_team)
			totals->largest_team = size;
		team->size = size < team->capacity ? size : team->capacity;
		graft(&hpcprof_rt_thread, &team->graft, team, sp);
		return;
	}

	struct rt_thread *thread = spans_begin_change();

	SET_IF_CHANGED(team->workers[index], thread ? thread->shared : NULL);
	if (!thread)
		return;
	leave_last_region(thread);

	struct shm_call *node = mirror(thread, team->node);

	if (node) {
		/* The region is counted once, by its opener. */
		spans_open(thread, node, false, calls_now(thread));
		joined_node = rt_offset(thread, node);
		graft(thread, &worker_graft, team, sp);
	}
	spans_release();
}

void team_close(struct team *team)
{
	struct rt_thread *thread = is_live(team) ? spans_begin_change() : NULL;

	if (!thread)
		return;

	struct moment end = calls_now(thread);

	for (uint32_t i = 1; i < team->size; i++) {
		struct shm_thread *worker = team->workers[i];

		if (worker) {
			worker->idle_since = end.measured;
			__atomic_store_n(&worker->idle_ticks, end.ticks, __ATOMIC_RELEASE);
		}
	}
	thread->graft = team->outer_graft;
	close_region(thread, team->node, end);
	team->next_free = thread->parts[SHM_OPENMP];
	thread->parts[SHM_OPENMP] = team;
	spans_release();
}

bool team_leave_if_ended(void)
{
	struct rt_thread *thread = &hpcprof_rt_thread;

	if (!joined_node || !thread->shm || !thread->shared->idle_ticks || !spans_claim())
		return false;
	leave_last_region(thread);
	spans_release();
	return true;
}

static void forked(void)
{
	joined_node = 0;
}

__attribute__((constructor)) static void register_hooks(void)
{
	static struct rt_hooks hooks = {.forked = forked};

	hpcprof_rt_register(&hooks);
}
