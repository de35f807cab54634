#include "model/run.h"

#include "model/compact.h"
#include "model/link.h"
#include "model/tally.h"

struct run *run_new(const char *name, const struct selection *selection, struct resolver resolver)
{
	struct run *run = xcalloc(1, sizeof(*run));

	run->name = xstrdup(name);
	run->catalog = xcalloc(1, sizeof(*run->catalog));
	run->selection = *selection;
	run->repeats = 1;
	run->linker = linker_new(run->catalog, resolver);
	return run;
}

static struct run *part_new(const struct run *whole, uint32_t thread)
{
	struct run *run = xcalloc(1, sizeof(*run));

	*run = (struct run){.name = xstrdup(whole->name),
			    .catalog = whole->catalog,
			    .selection = whole->selection,
			    .is_part = true,
			    .whole = whole,
			    .part_thread = {thread, thread}};
	if (thread != NONE)
		run->selection.threads = (struct ranges){&run->part_thread, 1};
	return run;
}

/* A whole that is still being linked may yet meet a source's first metric. */
static void follow_whole(struct run *part)
{
	part->start_unix_ns = part->whole->start_unix_ns;
	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		part->totals[source].metric = part->whole->totals[source].metric;
		part->totals[source].unit = part->whole->totals[source].unit;
	}
}

static void add_to_repeat(struct run *run, struct process *process)
{
	uint32_t id = idmap_intern(&run->repeat_ids, process->head.repeat,
				   (uint32_t)run->repeat_parts.count);

	if (id == run->repeat_parts.count)
		*vec_add(&run->repeat_parts) = part_new(run, NONE);
	struct run *part = run->repeat_parts.at[id];

	follow_whole(part);
	tally_add(part, process, process->costs.at, process->costs.count);
	*vec_add(&part->processes) = process;
}

/* Frees what the totals and the catalog now stand for, and what the selection can spare. */
static void shrink(struct run *run, struct process *process)
{
	const struct selection *selection = &run->selection;

	if (selection->keep_costs)
		process_pack_costs(process);
	else
		vec_release(&process->inclusives);
	vec_release(&process->costs);
	if (selection->keep_paths)
		return;
	vec_release(&process->modules);
	vec_release(&process->frames);
	vec_release(&process->paths);
	strtab_release(&process->frame_ids);
	idmap_release(&process->path_ids);
	free(process->node_of_path);
	process->node_of_path = NULL;
	if (selection->condense)
		selection->condense(run->catalog, process);
	else if (run_totals_suffice(run))
		process_keep_outline(process);
	process_compact(process, &run->catalog->strings);
}

void run_link(struct run *run, struct process *process)
{
	linker_link(run->linker, process, &run->selection);
	tally_choose_metrics(run, process);
	tally_add(run, process, process->costs.at, process->costs.count);
	if (run->selection.splits_repeats)
		add_to_repeat(run, process);
	shrink(run, process);
	*vec_add(&run->processes) = process;
}

void run_link_bystander(struct run *run, struct process *process)
{
	linker_link(run->linker, process, &run->selection);
	vec_release(&process->costs);
	*vec_add(&run->bystanders) = process;
}

static void group_ranks(struct run *run)
{
	struct rank *rank = NULL;

	vec_each(slot, &run->processes) {
		const struct process *process = *slot;
		bool same_rank = rank && process_same_rank(rank->lead, process);

		run->rank_count += !same_rank;
		if (!same_rank || rank->lead->head.repeat != process->head.repeat) {
			rank = vec_add(&run->ranks);
			*rank = (struct rank){process_rank(process), process, slot};
		}
		if (process->head.uses_mpi && !rank->lead->head.uses_mpi)
			rank->lead = process;
		rank->process_count++;
	}
}

struct span {
	int64_t start, end;
};

static void span_include(struct span *span, const struct process *process, bool is_first)
{
	int64_t start = process->head.start_unix_ns, end;

	if (__builtin_add_overflow(start, process->head.wall_ns, &end))
		end = INT64_MAX;
	span->start = is_first ? start : MIN(span->start, start);
	span->end = is_first ? end : MAX(span->end, end);
}

static int64_t span_ns(struct span span)
{
	return (int64_t)((uint64_t)span.end - (uint64_t)span.start);
}

static int by_repeat(const void *left, const void *right)
{
	return COMPARE((*(struct run *const *)left)->processes.at[0]->head.repeat,
		       (*(struct run *const *)right)->processes.at[0]->head.repeat);
}

void run_finish(struct run *run)
{
	struct idmap repeats = {0};
	struct span all = {0};

	tally_finish(run);
	linker_free(run->linker);
	run->linker = NULL;
	group_ranks(run);
	vec_each(process, &run->processes) {
		idmap_intern(&repeats, (*process)->head.repeat, 0);
		span_include(&all, *process, process == run->processes.at);
	}
	run->repeats = MAX(repeats.count, 1);
	if (!run->start_unix_ns)
		run->start_unix_ns = all.start;
	idmap_release(&repeats);
	vec_sort(&run->repeat_parts, by_repeat);
	vec_each(part, &run->repeat_parts) {
		follow_whole(*part);
		run_finish(*part);
	}
}

/* A shallow copy whose records that name a thread are that thread's alone. */
static struct process *thread_part(const struct process *whole, uint32_t thread)
{
	struct process *part = xcalloc(1, sizeof(*part));

	*part = *whole;
	for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++) {
		const struct record_type *type = record_type(kind);
		const struct record_array *all = process_records(whole, kind);
		struct record_array *own = process_records(part, kind);
		const struct field *field = type->fields;

		while (field->kind != FIELD_END &&
		       (field->kind != FIELD_REF || field->target != RECORD_thread))
			field++;
		own->capacity = 0; /* marks it as borrowed */
		if (field->kind == FIELD_END || type->numbered)
			continue;
		*own = (struct record_array){0};
		for (size_t i = 0; i < all->count; i++) {
			const char *record = all->at + i * type->size;

			if (*(const uint32_t *)(record + field->offset) == thread)
				memcpy(vec_add_bytes(own, type->size), record, type->size);
		}
	}
	return part;
}

static void thread_part_free(struct process *part)
{
	for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
		if (process_records(part, kind)->capacity)
			free(process_records(part, kind)->at);
	free(part);
}

struct run *run_part(const struct run *whole, struct process *const *processes, size_t count,
		     uint32_t thread)
{
	struct run *run = part_new(whole, thread);
	struct cost_list costs = {0};

	follow_whole(run);
	for (size_t i = 0; i < count; i++) {
		struct process *process =
			thread == NONE ? processes[i] : thread_part(processes[i], thread);

		process_unpack_costs(process, thread, &costs);
		tally_add(run, process, costs.at, costs.count);
		*vec_add(&run->processes) = process;
	}
	vec_release(&costs);
	run_finish(run);
	return run;
}

void run_free(struct run *run)
{
	if (!run)
		return;
	vec_each(part, &run->repeat_parts)
		run_free(*part);
	vec_release(&run->repeat_parts);
	idmap_release(&run->repeat_ids);
	tally_finish(run);
	linker_free(run->linker);
	vec_each(process, &run->processes)
		if (!run->is_part)
			process_free(*process);
		else if (run->part_thread.first != NONE)
			thread_part_free(*process);
	vec_each(process, &run->bystanders)
		process_free(*process);
	vec_release(&run->bystanders);
	vec_release(&run->job);
	if (!run->is_part) {
		catalog_release(run->catalog);
		free(run->catalog);
	}
	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		vec_release(&run->totals[source].nodes);
		vec_release(&run->totals[source].functions);
	}
	vec_each(warning, &run->warnings)
		free(*warning);
	vec_release(&run->warnings);
	vec_release(&run->metrics);
	strbuf_release(&run->kept_tables);
	vec_release(&run->processes);
	vec_release(&run->ranks);
	if (run->release_source)
		run->release_source(run->source);
	free(run->name);
	free(run);
}

void run_warn(struct run *run, const char *format, ...)
{
	struct strbuf text = {0};
	va_list args;

	va_start(args, format);
	strbuf_vformat(&text, format, args);
	va_end(args);
	*vec_add(&run->warnings) = strbuf_text(&text);
}

bool run_has_thread(const struct run *run, uint32_t thread)
{
	return ranges_contain(&run->selection.threads, thread);
}

int64_t rank_wall_ns(const struct rank *rank)
{
	struct span span = {0};

	for (size_t i = 0; i < rank->process_count; i++)
		span_include(&span, rank->processes[i], i == 0);
	return span_ns(span);
}

enum process_state rank_state(const struct rank *rank)
{
	enum process_state state = rank->lead->head.state;

	return state == STATE_FINISHED ? rank->processes[0]->head.state : state;
}

int64_t rank_peak_bytes(const struct rank *rank)
{
	int64_t peak = 0;

	for (size_t i = 0; i < rank->process_count; i++) {
		const struct figure *figure = process_figure(rank->processes[i], "peak_bytes");

		peak = figure ? MAX(peak, figure->value) : peak;
	}
	return peak;
}

bool rank_figure(const struct rank *rank, const char *name, int64_t *sum)
{
	bool found = false;

	*sum = 0;
	for (size_t i = 0; i < rank->process_count; i++) {
		const struct figure *figure = process_figure(rank->processes[i], name);

		if (figure)
			*sum = (int64_t)((uint64_t)*sum + (uint64_t)figure->value);
		found |= figure != NULL;
	}
	return found;
}

/* Hosts' clocks may differ by seconds, so each host is timed by its own, and the longest counts. */
int64_t run_wall_ns(const struct run *run)
{
	struct strtab hosts = {0};
	struct idmap span_ids = {0}, repeat_ids = {0};
	VEC(struct span) spans = {0};
	VEC(int64_t) longest = {0};
	double sum = 0;

	vec_each(slot, &run->processes) {
		const struct process_head *head = &(*slot)->head;
		uint32_t host = strtab_intern(&hosts, head->host, strlen(head->host));
		uint32_t repeat =
			idmap_intern(&repeat_ids, head->repeat, (uint32_t)repeat_ids.count);
		uint32_t id = idmap_intern(&span_ids, id_pair(repeat, host), (uint32_t)spans.count);
		bool is_first = id == spans.count;

		vec_resize(&spans, span_ids.count);
		vec_resize(&longest, repeat_ids.count);
		span_include(&spans.at[id], *slot, is_first);
		longest.at[repeat] = MAX(longest.at[repeat], span_ns(spans.at[id]));
	}
	vec_each(ns, &longest)
		sum += (double)*ns / (double)longest.count;
	strtab_release(&hosts);
	idmap_release(&span_ids);
	idmap_release(&repeat_ids);
	vec_release(&spans);
	vec_release(&longest);
	return (int64_t)MIN(sum, 9e18);
}

const char *run_info(const struct run *run, const char *name)
{
	return run->ranks.count ? process_info(run->ranks.at[0].lead, name) : "";
}
