/*
 * critical.c: the critical path. From the job's end it goes back along one thread until that thread
 * had to wait, and then goes on along the thread that it waited for.
 */
#include "model/timeline/critical.h"

#include <endian.h>

#include "base/scratch.h"
#include "model/timeline/stream.h"
#include "model/timeline/threads.h"
#include "model/timeline/time_order.h"

enum { BLOCK_LINKS = 16 << 10 };

/*
 * The strand `to` could go on only once the strand `from` had come this far. A strand is a thread:
 * a main thread has the index of its process, and the others follow.
 */
struct link {
	int64_t time_ns;
	uint32_t from, to;
};

/*
 * A link is kept as three numbers without their leading zeros, and a byte for their lengths. Its
 * time is its distance from the last one's.
 */
struct link_stack {
	struct scratch_stack bytes;
	int64_t top_ns;
	size_t count;
};

struct strand {
	uint32_t process, thread;
};

/* The path of one repeat. */
struct chain {
	struct link_stack links; /* that it takes; the first is on top */
	int64_t start_ns, end_ns;
	uint32_t first_strand;
};

struct critical_path {
	const struct run *run;
	struct process_set job;
	struct idmap strand_ids;
	VEC(struct strand) strands;
	VEC(struct chain) chains;
	bool failed;
	struct error failure;

	/* Of the repeat being matched. Its links come nearly in time order, and are needed in
	 * reverse. */
	struct link_stack links;
	int64_t latest_ns;
	VEC(int64_t) latest_before_ns; /* each block of links */
	uint64_t repeat;
	int64_t most_cpu_ns; /* of any process */
	struct thread_watch *threads;
	int64_t *stuck_ns; /* how long each process had been in an MPI call when it ended */
};

struct critical_path *critical_path_new(const struct run *run)
{
	struct critical_path *path = xcalloc(1, sizeof(*path));

	path->run = run;
	path->job = run_job(run);
	path->stuck_ns = xcalloc(path->job.count, sizeof(*path->stuck_ns));
	for (uint32_t i = 0; i < path->job.count; i++)
		vec_add(&path->strands)->process = i;
	return path;
}

void critical_path_fail(struct critical_path *path, const struct error *failure)
{
	if (!path->failed)
		path->failure = *failure;
	path->failed = true;
}

static inline size_t length_of(uint64_t number)
{
	return number <= UINT8_MAX ? 1 : 8 - (size_t)__builtin_clzll(number) / 8;
}

/* Writes eight bytes, of which that many count. Returns their end. */
static inline unsigned char *put_number(unsigned char *at, uint64_t number, size_t length)
{
	uint64_t bytes = htole64(number);

	memcpy(at, &bytes, sizeof(bytes));
	return at + length;
}

/* Goes back over a number of that many bytes. */
static inline uint64_t take_number(unsigned char **end, size_t length)
{
	uint64_t bytes;

	memcpy(&bytes, *end -= length, sizeof(bytes));
	return le64toh(bytes) & UINT64_MAX >> (64 - 8 * length);
}

static inline void push_link(struct link_stack *stack, const struct link *link)
{
	unsigned char *at = scratch_room(&stack->bytes);
	uint64_t step = (uint64_t)link->time_ns - (uint64_t)stack->top_ns;
	uint64_t folded = step << 1 ^ -(step >> 63);
	size_t step_bytes = length_of(folded), strand_bytes = length_of(link->from | link->to);

	at = put_number(at, folded, step_bytes);
	at = put_number(at, link->from, strand_bytes);
	at = put_number(at, link->to, strand_bytes);
	*at = (unsigned char)(step_bytes << 4 | strand_bytes);
	stack->bytes.top = at + 1;
	stack->top_ns = link->time_ns;
	stack->count++;
}

static inline struct link pop_link(struct link_stack *stack)
{
	struct link link = {stack->top_ns};
	unsigned char *at = scratch_last(&stack->bytes);

	stack->count--;
	if (!at)
		return link;

	size_t lengths = *--at;

	link.to = (uint32_t)take_number(&at, lengths & 15);
	link.from = (uint32_t)take_number(&at, lengths & 15);

	uint64_t step = take_number(&at, lengths >> 4);

	add_ns(&stack->top_ns, (int64_t) - (step >> 1 ^ -(step & 1)));
	stack->bytes.top = at;
	return link;
}

static void finish_stack(struct critical_path *path, struct link_stack *stack)
{
	struct error err;

	if (scratch_finish(&stack->bytes, &err) < 0)
		critical_path_fail(path, &err);
	*stack = (struct link_stack){0};
}

void critical_path_free(struct critical_path *path)
{
	if (!path)
		return;
	vec_each(chain, &path->chains)
		finish_stack(path, &chain->links);
	vec_release(&path->chains);
	vec_release(&path->strands);
	vec_release(&path->latest_before_ns);
	idmap_release(&path->strand_ids);
	free(path->stuck_ns);
	free(path);
}

static inline uint32_t strand_of(struct critical_path *path, uint32_t process, uint32_t thread)
{
	if (!thread)
		return process;

	uint32_t id = idmap_intern(&path->strand_ids, id_pair(process, thread),
				   (uint32_t)path->strands.count);

	if (id == path->strands.count)
		*vec_add(&path->strands) = (struct strand){process, thread};
	return id;
}

static inline void add_link(struct critical_path *path, struct link link)
{
	if (path->links.count % BLOCK_LINKS == 0)
		*vec_add(&path->latest_before_ns) = path->latest_ns;
	path->latest_ns = MAX(path->latest_ns, link.time_ns);
	push_link(&path->links, &link);
}

static void see_handover(void *context, const struct handover *handover)
{
	struct critical_path *path = context;
	uint32_t from = strand_of(path, handover->process, handover->from_thread);

	add_link(path, (struct link){handover->time_ns, from,
				     strand_of(path, handover->process, handover->to_thread)});
}

void critical_path_begin(struct critical_path *path)
{
	path->latest_ns = INT64_MIN;
	path->threads = thread_watch_new(&path->job, see_handover, path);
}

void critical_path_see_waits(struct critical_path *path, const struct wait *waits, size_t count)
{
	for (const struct wait *wait = waits; wait < waits + count; wait++) {
		uint32_t from = strand_of(path, wait->cause.process, wait->cause.thread);
		uint32_t to = strand_of(path, wait->call.process, wait->call.thread);

		add_link(path, (struct link){wait->cause.start_ns, from, to});
	}
}

void critical_path_see_event(struct critical_path *path, const struct event *event,
			     uint32_t process)
{
	thread_watch_see(path->threads, event, process);
	if (event->thread)
		return;
	if (event_is_unfinished_mpi(event, path->run->catalog))
		path->stuck_ns[process] = event->duration_ns;
	else if (event->action_count)
		path->stuck_ns[process] = 0;
}

static int64_t end_of(const struct process *process)
{
	return process->timeline->shift_ns + process->timeline->facts.last_ns;
}

/* A shell around a program only waits for it, and so weighs least. */
static int weight_of(const struct critical_path *path, const struct process *process)
{
	return process->head.uses_mpi ? 2 : process->head.cpu_ns >= path->most_cpu_ns / 10;
}

/* The ranks of a hung job wait for one of them. */
static uint32_t last_to_end(const struct critical_path *path)
{
	uint32_t last = 0;
	int last_weight = -1;
	int64_t last_busy_ns = 0;

	for (uint32_t i = 0; i < path->job.count; i++) {
		const struct process *process = path->job.at[i];

		if (!process_is_in_repeat(process, path->repeat))
			continue;

		int64_t busy_ns = end_of(process) - path->stuck_ns[i];
		int weight = weight_of(path, process);

		if (weight > last_weight || (weight == last_weight && busy_ns > last_busy_ns)) {
			last = i;
			last_busy_ns = busy_ns;
			last_weight = weight;
		}
	}
	return last;
}

static const struct timeline *first_timeline(const struct critical_path *path,
					     const struct chain *chain)
{
	return path->job.at[path->strands.at[chain->first_strand].process]->timeline;
}

static void lengthen(struct chain *chain, const struct link *link)
{
	push_link(&chain->links, link);
	chain->first_strand = link->from;
	chain->start_ns = link->time_ns;
}

/* In a script, a program waits for the one before it. Returns whether there was one. */
static bool go_to_earlier_program(const struct critical_path *path, struct chain *chain)
{
	const struct timeline *first = first_timeline(path, chain);
	int64_t start_ns = MIN(first->shift_ns, chain->start_ns);
	struct link link = {INT64_MIN, NONE, chain->first_strand};

	for (uint32_t i = 0; i < path->job.count && !first->facts.lacks_start; i++) {
		const struct process *process = path->job.at[i];

		if (process_is_in_repeat(process, path->repeat) && weight_of(path, process) &&
		    end_of(process) < start_ns && end_of(process) > link.time_ns)
			link = (struct link){end_of(process), i, link.to};
	}
	if (link.from != NONE)
		lengthen(chain, &link);
	return link.from != NONE;
}

static void order_links(struct time_order *order, const struct link *links, size_t count)
{
	int64_t least_ns = INT64_MAX;

	for (size_t i = 0; i < count; i++)
		least_ns = MIN(least_ns, links[i].time_ns);
	time_order_begin(order, count, least_ns);
	for (size_t i = 0; i < count; i++)
		time_order_add(order, i, links[i].time_ns);
	time_order_sort(order, links, sizeof(*links));
}

/* Lengthens the chain at its start, by the links of one block after another. */
static void walk_back(struct critical_path *path, struct chain *chain)
{
	VEC(struct link) links = {0}, earlier = {0};
	struct time_order order = {0};
	int64_t born_ns = first_timeline(path, chain)->shift_ns;

	while (path->latest_before_ns.count) {
		int64_t unseen_ns = path->latest_before_ns.at[--path->latest_before_ns.count];
		size_t count = path->links.count - path->latest_before_ns.count * BLOCK_LINKS;

		vec_resize(&links, count + earlier.count);
		for (size_t i = count; i--;)
			links.at[i] = pop_link(&path->links);
		for (size_t i = 0; i < earlier.count; i++)
			links.at[links.count - 1 - i] = earlier.at[i];
		earlier.count = 0;
		order_links(&order, links.at, links.count);
		for (size_t i = links.count; i--;) {
			const struct link *link = &links.at[time_order_at(&order, i)];

			if (link->time_ns < unseen_ns) {
				*vec_add(&earlier) = *link;
				continue;
			}
			while (link->time_ns < born_ns)
				born_ns = go_to_earlier_program(path, chain)
						  ? first_timeline(path, chain)->shift_ns
						  : INT64_MIN;
			if (link->to == chain->first_strand && link->time_ns <= chain->start_ns) {
				lengthen(chain, link);
				born_ns = first_timeline(path, chain)->shift_ns;
			}
		}
	}
	while (go_to_earlier_program(path, chain))
		;
	vec_release(&links);
	vec_release(&earlier);
	time_order_release(&order);
}

void critical_path_end(struct critical_path *path, uint64_t repeat)
{
	struct chain *chain = vec_add(&path->chains);

	thread_watch_finish(path->threads);
	path->repeat = repeat;
	path->most_cpu_ns = 0;
	vec_each(process, &path->job)
		if (process_is_in_repeat(*process, repeat))
			path->most_cpu_ns = MAX(path->most_cpu_ns, (*process)->head.cpu_ns);
	chain->first_strand = last_to_end(path);
	chain->start_ns = chain->end_ns = end_of(path->job.at[chain->first_strand]);
	walk_back(path, chain);
	finish_stack(path, &path->links);

	const struct timeline *first = first_timeline(path, chain);

	chain->start_ns = first->shift_ns + first->facts.first_ns;
}

/* Cuts the segment to the window. Returns whether the selection takes what is left. */
static bool select_segment(const struct selection *selection, struct path_segment *segment)
{
	if (selection->has_window) {
		segment->start_ns = MAX(segment->start_ns, selection->from_ns);
		segment->end_ns = MIN(segment->end_ns, selection->to_ns);
	}
	return segment->start_ns < segment->end_ns &&
	       (!selection->threads.count || ranges_contain(&selection->threads, segment->thread));
}

int critical_path_follow(struct critical_path *path,
			 void (*visit)(void *context, const struct path_segment *segment),
			 void *context, struct error *err)
{
	if (!path->chains.count && !path->failed)
		timeline_match(path->run, &(struct match_handlers){.path = path}, err);

	struct process **chosen = run_chosen(path->run);

	vec_each(chain, &path->chains) {
		struct link last = {chain->start_ns, .to = chain->first_strand};

		for (bool has_more = !path->failed; has_more;) {
			struct strand strand = path->strands.at[last.to];
			struct path_segment segment = {last.time_ns, chain->end_ns, strand.process,
						       strand.thread};

			if ((has_more = chain->links.count)) {
				last = pop_link(&chain->links);
				segment.end_ns = last.time_ns;
			}
			if (chosen[strand.process] &&
			    select_segment(&path->run->selection, &segment))
				visit(context, &segment);
		}
		finish_stack(path, &chain->links);
	}
	free(chosen);
	if (path->failed)
		*err = path->failure;
	return path->failed ? -1 : 0;
}
