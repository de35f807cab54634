/*
 * calls.c: finds and makes the nodes of a thread's measured call tree.
 *
 * Recursion is folded, so that the tree's size depends on the program's shape. A call may be led to
 * another node only if that node's path holds the same things as the true path, and has the same
 * innermost region and task. Then no total, own or inclusive, can tell the difference.
 */
#include "runtime/core/calls.h"

#include <sys/mman.h>

#include "runtime/core/spans.h"
#include "runtime/core/state.h"

enum {
	FIRST_EDGES = 256,
	/* Until a thread has made this many nodes that repeat, each keeps its true caller too. */
	EXACT_REPEATS = 4096,
};

static __thread uint32_t repeats_made;

static struct shm_call *parent_of(const struct rt_thread *thread, const struct shm_call *call)
{
	return call->parent ? rt_at(thread, call->parent) : NULL;
}

static bool is_call_of(const struct shm_call *call, uint64_t key, uint32_t tag)
{
	return call->key == key && (call->tag & ~CALL_STALE) == (tag & ~CALL_STALE);
}

static bool key_is_address(uint32_t tag)
{
	return CALL_KIND(tag) == CALL_FUNCTION || CALL_KIND(tag) == CALL_MPI ||
	       CALL_VARIANT(tag) != KEY_NAME_HASH;
}

static void place_edge(struct call_edges *edges, union call_edge edge, uint64_t key)
{
	uint32_t i = edges_hash(edge.from, key);

	while (edges->at[i & edges->mask].from)
		i++;
	edges->at[i & edges->mask] = edge;
	edges->count++;
}

/* The pages read as zeros afterwards, so a search that a signal interrupted merely fails. */
static void give_back_pages(struct call_edges *edges)
{
	uintptr_t page = rt_process.page_bytes;
	char *start = (char *)edges->at + -(uintptr_t)edges->at % page;
	char *end = (char *)&edges->at[edges->mask + 1];

	if (start + page <= end)
		SYS(madvise, start, (end - start) / page * page, MADV_REMOVE);
}

static enum shm_part part_for(shm_offset from)
{
	return from == CALL_NOTES ? SHM_TASKS : SHM_CALLS;
}

/* Makes room for one more edge. */
static bool reserve_edge(struct rt_thread *thread, shm_offset from)
{
	struct call_edges *old = thread->parts[part_for(from)];

	if (old && old->count < old->mask / 3)
		return true;

	size_t size = old ? ((size_t)old->mask + 1) * 2 : FIRST_EDGES;
	struct call_edges *edges =
		hpcprof_rt_alloc(thread, sizeof(*edges) + size * sizeof(edges->at[0]));

	if (!edges)
		return false;
	edges->mask = size - 1;
	for (size_t i = 0; old && i <= old->mask; i++)
		if (old->at[i].from)
			place_edge(edges, old->at[i],
				   ((struct shm_call *)rt_at(thread, old->at[i].to))->key);
	thread->parts[part_for(from)] = edges;
	if (old)
		give_back_pages(old);
	return true;
}

bool calls_prepare(struct rt_thread *thread)
{
	if (!thread->shared->uncounted_call)
		thread->shared->uncounted_call = thread->shared->root_call;
	return thread->parts[SHM_CALLS] || reserve_edge(thread, thread->shared->root_call);
}

static struct shm_call *add_edge(struct rt_thread *thread, shm_offset from, struct shm_call *to)
{
	if (!to || !reserve_edge(thread, from))
		return NULL;
	place_edge(thread->parts[part_for(from)], (union call_edge){{from, rt_offset(thread, to)}},
		   to->key);
	return to;
}

/* The edge that gives way moves further along its own search, where no slot is empty. */
void calls_put_first(struct rt_thread *thread, const struct shm_call *known)
{
	struct call_edges *edges = thread->parts[SHM_CALLS];
	union call_edge wanted = {{rt_offset(thread, thread->current), rt_offset(thread, known)}};
	uint32_t first = edges_hash(wanted.from, known->key), i = first;

	while (edges->at[i & edges->mask].both != wanted.both)
		i++;
	edges->at[i & edges->mask] = edges->at[first & edges->mask];
	edges->at[first & edges->mask] = wanted;
}

/* As calls_known(), and takes back a stale node whose address is still in the same binary. */
static struct shm_call *find_edge(struct rt_thread *thread, shm_offset from, uint64_t key,
				  uint32_t tag)
{
	const struct call_edges *edges = thread->parts[part_for(from)];

	if (!edges)
		return NULL;
	for (uint32_t i = edges_hash(from, key); edges->at[i & edges->mask].from; i++) {
		union call_edge edge = edges->at[i & edges->mask];
		struct shm_call *call = rt_at(thread, edge.to);

		if (edge.from != from || !is_call_of(call, key, tag))
			continue;
		if (call->tag & CALL_STALE && call->module != hpcprof_rt_module(thread, key))
			continue;
		call->tag = tag;
		return call;
	}
	return NULL;
}

/* There is room for its edge, or the same call would make another node each time. */
static struct shm_call *new_call(struct rt_thread *thread, shm_offset from, uint64_t key,
				 uint32_t tag, size_t extra_bytes)
{
	struct shm_call *call = reserve_edge(thread, from)
					? hpcprof_rt_alloc(thread, sizeof(*call) + extra_bytes)
					: NULL;

	if (!call)
		return NULL;
	call->key = key;
	call->tag = tag;
	if (key_is_address(tag))
		call->module = hpcprof_rt_module(thread, key);
	return call;
}

static struct shm_call *adopt(struct rt_thread *thread, struct shm_call *parent,
			      struct shm_call *child)
{
	if (!child)
		return NULL;

	enum call_kind kind = CALL_KIND(child->tag);
	shm_offset offset = rt_offset(thread, child);

	child->parent = rt_offset(thread, parent);
	child->scope = kind == CALL_FUNCTION || kind == CALL_MPI ? parent->scope : offset;
	child->next_sibling = atomic_load_explicit(&parent->first_child, memory_order_relaxed);
	atomic_store_explicit(&parent->first_child, offset, memory_order_release);
	return add_edge(thread, child->parent, child);
}

struct shm_call *hpcprof_rt_find_call(struct rt_thread *thread, uint64_t key, uint32_t tag,
				      size_t extra_bytes)
{
	if (!spans_claim())
		return NULL;

	struct shm_call *parent = thread->current;
	struct shm_call *child = find_edge(thread, rt_offset(thread, parent), key, tag);

	if (!child)
		child = adopt(thread, parent,
			      new_call(thread, rt_offset(thread, parent), key, tag, extra_bytes));
	spans_release();
	return child;
}

/* The innermost node at or above `call` of either kind. */
static const struct shm_call *innermost(const struct rt_thread *thread, const struct shm_call *call,
					enum call_kind kind, enum call_kind other_kind)
{
	while (call->parent && CALL_KIND(call->tag) != kind && CALL_KIND(call->tag) != other_kind)
		call = parent_of(thread, call);
	return call;
}

static bool alike(const struct shm_call *a, const struct shm_call *b)
{
	return is_call_of(a, b->key, b->tag);
}

static bool same_owners(const struct rt_thread *thread, const struct shm_call *a,
			const struct shm_call *b)
{
	return alike(innermost(thread, a, CALL_REGION, CALL_PARALLEL),
		     innermost(thread, b, CALL_REGION, CALL_PARALLEL)) &&
	       alike(innermost(thread, a, CALL_TASK, CALL_WAIT),
		     innermost(thread, b, CALL_TASK, CALL_WAIT));
}

/* The highest node that can stand in for `caller` as the parent of a node that repeats. */
static struct shm_call *stand_in(const struct rt_thread *thread, struct shm_call *caller)
{
	struct shm_call *highest = caller;

	for (struct shm_call *call = caller; call->repeats;) {
		call = parent_of(thread, call);
		if ((repeats_made >= EXACT_REPEATS || alike(call, caller)) &&
		    same_owners(thread, call, caller))
			highest = call;
	}
	return highest;
}

static bool is_on_path(const struct rt_thread *thread, const struct shm_call *call, uint64_t key,
		       uint32_t tag)
{
	for (; call; call = parent_of(thread, call))
		if (is_call_of(call, key, tag))
			return true;
	return false;
}

static size_t extra_bytes_of(uint32_t tag)
{
	if (CALL_KIND(tag) == CALL_FUNCTION)
		return sizeof(struct shm_function_call);
	if (CALL_KIND(tag) == CALL_PARALLEL)
		return sizeof(struct shm_parallel_call);
	return CALL_KIND(tag) == CALL_TASK ? sizeof(struct shm_task_call) : 0;
}

struct shm_call *calls_step(struct rt_thread *thread, struct shm_call *from, uint64_t key,
			    uint32_t tag, shm_offset detail)
{
	struct shm_call *call = find_edge(thread, rt_offset(thread, from), key, tag);

	if (call)
		return call;
	if (is_call_of(from, key, tag)) {
		from->tag = tag;
		return add_edge(thread, rt_offset(thread, from), from);
	}

	bool repeats = is_on_path(thread, from, key, tag);
	struct shm_call *parent = repeats ? stand_in(thread, from) : from;

	if (parent != from)
		return add_edge(thread, rt_offset(thread, from),
				calls_step(thread, parent, key, tag, detail));
	call = new_call(thread, rt_offset(thread, from), key, tag, extra_bytes_of(tag));
	if (!call)
		return NULL;
	call->detail = detail;
	call->repeats = repeats;
	call->frame_bytes = UINT16_MAX;
	repeats_made += repeats;
	return adopt(thread, from, call);
}

/* The thread's block lists them, so that closing a library reaches them. */
struct shm_call *calls_make_note(struct rt_thread *thread, uint64_t key, uint32_t tag)
{
	struct shm_call *note = find_edge(thread, CALL_NOTES, key, tag);

	if (note || !(note = new_call(thread, CALL_NOTES, key, tag, 0)))
		return note;
	note->next_sibling = thread->shared->parts[SHM_CALLS];
	thread->shared->parts[SHM_CALLS] = rt_offset(thread, note);
	return add_edge(thread, CALL_NOTES, note);
}

struct shm_call *calls_next(const struct rt_thread *thread, const struct shm_call *top,
			    const struct shm_call *call)
{
	if (call->first_child)
		return rt_at(thread, call->first_child);
	for (; call != top; call = parent_of(thread, call))
		if (call->next_sibling)
			return rt_at(thread, call->next_sibling);
	return NULL;
}

struct shm_calls *calls_part(const struct rt_thread *thread)
{
	shm_offset offset = thread->shm->parts[SHM_CALLS];

	return offset ? rt_at(thread, offset) : NULL;
}

void calls_mismatch(const struct rt_thread *thread, enum mismatch mismatch)
{
	struct shm_calls *part = calls_part(thread);

	if (part)
		atomic_fetch_add_explicit(&part->mismatches[mismatch], 1, memory_order_relaxed);
}

static void make_stale(struct shm_call *call)
{
	if (call->module)
		__atomic_fetch_or(&call->tag, CALL_STALE, __ATOMIC_RELAXED);
}

/* A stale tag matches no search, so every thread looks at the address's binary again. */
static void library_closed(void)
{
	const struct rt_thread *thread = rt_thread();

	for (shm_offset next = thread ? thread->shm->newest_thread : 0; next;) {
		const struct shm_thread *other = rt_at(thread, next);
		struct shm_call *root = rt_at(thread, other->root_call), *call;

		for (call = root; other->root_call && call; call = calls_next(thread, root, call))
			make_stale(call);
		for (shm_offset note = other->parts[SHM_CALLS]; note; note = call->next_sibling)
			make_stale(call = rt_at(thread, note));
		next = other->older;
	}
}

__attribute__((constructor)) static void register_hooks(void)
{
	static struct rt_hooks hooks = {.library_closed = library_closed};

	hpcprof_rt_register(&hooks);
}
