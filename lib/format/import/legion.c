/* legion.c: Legion Prof's logs. A node is a rank, and its processors and channels are threads. */
#include "format/import/legion_use.h"
#include "model/timeline.h"

enum { MOST_ROWS = 1 << 16, NEAR_JOBS = 8 };

/* A job is known by its operation, and by the event that its end triggers. 0 is no key. */
enum job_key { BY_OPERATION, BY_EVENT, JOB_KEYS };

struct job_index {
	struct idmap slots;
	VEC(uint32_t) latest;
	size_t jobs_seen;
};

/* A task, meta-task or copy. It is the group of the calls and waits within it. */
struct job {
	uint32_t interval;
	uint64_t keys[JOB_KEYS];
	uint64_t bytes; /* copied or filled, until its channel is known */
};

struct reader {
	struct legion_log log;
	struct legion_record record;
	struct legion_names names;
	struct process *process;
	struct time_range window; /* all nodes start together, so this is the job's too */
	struct intervals intervals;
	VEC(struct job) jobs;
	struct strtab works, rows; /* of struct legion_key; their ids are frames and threads */
	struct job_index indexes[JOB_KEYS];
	struct idmap instances; /* older logs give an allocation in two records */
	VEC(struct legion_allocation) allocations;
	VEC(struct inner_call {
		uint32_t interval;
		uint64_t event;
	}) calls;
	int64_t total;
	size_t impossible;
};

#define get(name) legion_get(&reader->record, name)
#define has(name) legion_has(&reader->record, name)

static uint32_t key_id(struct strtab *keys, enum legion_work work, uint64_t a, uint64_t b)
{
	struct legion_key key = {work, a, b};

	return strtab_intern(keys, &key, sizeof(key));
}

static struct legion_key key_at(const struct strtab *keys, uint32_t id)
{
	struct legion_key key;

	memcpy(&key, keys->strings.at[id].text, sizeof(key));
	return key;
}

static uint32_t row_of(struct reader *reader, enum legion_work kind, uint64_t a, uint64_t b)
{
	uint32_t id = key_id(&reader->rows, kind, a, b);

	if (id == reader->process->processors.count)
		vec_add(&reader->process->processors)->thread = id;
	return id;
}

/* The latest job with that key, or NONE. It is nearly always one of the few before `near`. */
static uint32_t recall(struct reader *reader, enum job_key kind, uint64_t key, size_t near)
{
	struct job_index *index = &reader->indexes[kind];
	size_t count = reader->jobs.count;

	near = MIN(near, count);
	for (size_t id = near; key && id-- > near - MIN(near, NEAR_JOBS);)
		if (reader->jobs.at[id].keys[kind] == key)
			return id;
	for (; index->jobs_seen < count; index->jobs_seen++) {
		uint32_t slot =
			idmap_intern(&index->slots, reader->jobs.at[index->jobs_seen].keys[kind],
				     index->latest.count);

		*(slot < index->latest.count ? &index->latest.at[slot] : vec_add(&index->latest)) =
			index->jobs_seen;
	}
	uint32_t slot = key ? idmap_get(&index->slots, key) : NONE;

	return slot == NONE ? NONE : index->latest.at[slot];
}

/* Tasks have an operation to themselves; meta-tasks of different kinds share one. */
static uint64_t operation_key(const struct reader *reader)
{
	return get(op_id) ^ (has(lg_id) ? get(lg_id) + 2 : 1) << 48;
}

static bool take_amount(struct reader *reader, uint64_t amount)
{
	if (amount > (uint64_t)(IMPORT_AMOUNT_LIMIT - reader->total))
		return false;
	reader->total += (int64_t)amount;
	return true;
}

/* NULL if the times cannot be. */
static struct interval *add_interval(struct reader *reader, uint64_t start, uint64_t end,
				     uint32_t row, uint32_t frame)
{
	struct interval *interval;

	if (start > end || end > IMPORT_AMOUNT_LIMIT || !take_amount(reader, end - start)) {
		reader->impossible++;
		return NULL;
	}
	interval = vec_add(&reader->intervals);
	*interval = (struct interval){(int64_t)start, (int64_t)end, -1, row, frame, NONE, 1};
	return interval;
}

static bool add_job(struct reader *reader, uint64_t start, uint64_t end, uint32_t row,
		    uint32_t frame)
{
	struct interval *interval = add_interval(reader, start, end, row, frame);

	if (!interval)
		return false;
	interval->group = reader->jobs.count;
	vec_add(&reader->jobs)->interval = reader->intervals.count - 1;
	if (has(create) && get(create) <= start && take_amount(reader, start - get(create)))
		interval->submit_ns = (int64_t)get(create);
	return true;
}

static void add_task(struct reader *reader, enum legion_work work, uint64_t a, uint64_t b)
{
	struct job *job;

	if (!add_job(reader, get(start), get(stop), row_of(reader, ROW_PROCESSOR, get(proc_id), 0),
		     key_id(&reader->works, work, a, b)))
		return;
	job = &reader->jobs.at[reader->jobs.count - 1];
	job->keys[BY_OPERATION] = work == WORK_PROFILER ? 0 : operation_key(reader);
	job->keys[BY_EVENT] = get(fevent);
}

static void add_kernel(struct reader *reader)
{
	uint64_t stop = get(gpu_stop),
		 start = get(gpu_start) > stop ? stop - !!stop : get(gpu_start);

	add_job(reader, start, stop, row_of(reader, ROW_DEVICE, get(proc_id), 0),
		key_id(&reader->works, WORK_KERNEL, get(task_id), get(variant_id)));
}

static void add_wait(struct reader *reader)
{
	uint32_t job = recall(reader, BY_OPERATION, operation_key(reader), SIZE_MAX);
	struct interval *wait;

	if (job != NONE && (wait = add_interval(reader, get(wait_start), get(wait_end), NONE,
						key_id(&reader->works, WORK_WAIT, 0, 0)))) {
		wait->group = job;
		wait->thread = reader->intervals.at[reader->jobs.at[job].interval].thread;
	}
}

static void add_call(struct reader *reader, enum legion_work work, uint64_t kind)
{
	if (add_interval(reader, get(start), get(stop),
			 row_of(reader, ROW_PROCESSOR, get(proc_id), 0),
			 key_id(&reader->works, work, kind, 0)) &&
	    get(fevent))
		*vec_add(&reader->calls) =
			(struct inner_call){reader->intervals.count - 1, get(fevent)};
}

/* A copy's channel is in its own record in older logs, and in the next one in newer. */
static void place_copy(struct reader *reader, uint32_t id, enum legion_work work, uint64_t from,
		       uint64_t to)
{
	struct job *job = &reader->jobs.at[id];
	struct interval *interval = &reader->intervals.at[job->interval];

	if (interval->thread != NONE)
		return;
	interval->thread = row_of(reader, work, from, to);
	interval->frame = key_id(&reader->works, work, from, to);
	if (time_range_has(reader->window, interval->start_ns))
		reader->process->processors.at[interval->thread].copied_bytes += job->bytes;
}

static void add_copy(struct reader *reader, enum legion_work work)
{
	if (!add_job(reader, get(start), get(stop), NONE, work))
		return;
	reader->jobs.at[reader->jobs.count - 1].bytes = get(size);
	if (has(dst) || work == WORK_PARTITION)
		place_copy(reader, reader->jobs.count - 1, work, get(src), get(dst));
	else
		reader->jobs.at[reader->jobs.count - 1].keys[BY_EVENT] = get(fevent);
}

static void add_channel(struct reader *reader, enum legion_work work)
{
	uint32_t job = recall(reader, BY_EVENT, get(fevent), SIZE_MAX);

	if (job != NONE)
		place_copy(reader, job, work, get(src), get(dst));
}

static void add_allocation(struct reader *reader)
{
	uint32_t id = reader->allocations.count;
	uint64_t start = has(ready) ? get(ready) : get(create);
	struct legion_allocation *allocation;

	if (!has(mem_id) || !has(destroy))
		id = idmap_intern(&reader->instances, get(inst_id) ^ get(op_id) << 24, id);
	allocation = id < reader->allocations.count ? &reader->allocations.at[id]
						    : vec_add(&reader->allocations);
	if (has(mem_id) && take_amount(reader, get(size))) {
		allocation->memory = get(mem_id);
		allocation->bytes = get(size);
	}
	if (has(destroy) && get(destroy) <= IMPORT_AMOUNT_LIMIT) {
		allocation->start_ns = (int64_t)MIN(start, get(destroy));
		allocation->end_ns = (int64_t)get(destroy);
	}
}

static void add_machine(struct reader *reader)
{
	struct process *process = reader->process;

	process->head.ranks = (uint32_t)get(num_nodes);
	process->head.pid = (uint32_t)get(process_id);
	process->head.host =
		arena_copy(&process->arena, reader->record.text.at, reader->record.text.length);
}

static void add_record(struct reader *reader)
{
	switch (reader->record.kind) {
	case LEGION_MachineDesc:
		return add_machine(reader);
	case LEGION_ZeroTime:
		/* Nodes share one clock, so their hosts' dates would only bring skew. */
		if (reader->process->head.ranks == 1 && get(zero_time) <= IMPORT_AMOUNT_LIMIT)
			reader->process->head.start_unix_ns = (int64_t)get(zero_time);
		return;
	case LEGION_ProcDesc:
		if (legion_node(get(proc_id)) == reader->process->head.rank)
			row_of(reader, ROW_PROCESSOR, get(proc_id), 0);
		break;
	case LEGION_GPUTaskInfo:
		add_kernel(reader);
		return add_task(reader, WORK_TASK, get(task_id), get(variant_id));
	case LEGION_TaskInfo:
	case LEGION_ImplicitTaskInfo:
		return add_task(reader, WORK_TASK, get(task_id), get(variant_id));
	case LEGION_MetaInfo:
	case LEGION_MessageInfo:
		return has(lg_id) ? add_task(reader, WORK_META, get(lg_id), 0)
				  : add_call(reader, WORK_MESSAGE, get(kind));
	case LEGION_ProfTaskInfo:
		return add_task(reader, WORK_PROFILER, 0, 0);
	case LEGION_TaskWaitInfo:
	case LEGION_MetaWaitInfo:
		return add_wait(reader);
	case LEGION_MapperCallInfo:
		return add_call(reader, WORK_MAPPER_CALL, get(kind));
	case LEGION_RuntimeCallInfo:
		return add_call(reader, WORK_RUNTIME_CALL, get(kind));
	case LEGION_ApplicationCallInfo:
		return add_call(reader, WORK_APPLICATION_CALL, get(provenance));
	case LEGION_CopyInfo:
		return add_copy(reader, WORK_COPY);
	case LEGION_FillInfo:
		return add_copy(reader, WORK_FILL);
	case LEGION_PartitionInfo:
		return add_copy(reader, WORK_PARTITION);
	case LEGION_CopyInstInfo:
		return add_channel(reader, WORK_COPY);
	case LEGION_FillInstInfo:
		return add_channel(reader, WORK_FILL);
	case LEGION_InstUsageInfo:
	case LEGION_InstTimelineInfo:
		return add_allocation(reader);
	default:
		break;
	}
	legion_names_add(&reader->names, &reader->record);
}

/* A call is written before the task that made it, and a cut may have taken a copy's channel. */
static void settle(struct reader *reader)
{
	uint32_t previous = 0;

	for (uint32_t id = 0; id < reader->jobs.count; id++)
		place_copy(reader, id, reader->intervals.at[reader->jobs.at[id].interval].frame, 0,
			   0);
	vec_each(call, &reader->calls) {
		struct interval *interval = &reader->intervals.at[call->interval];
		uint32_t job =
			recall(reader, BY_EVENT, call->event, (size_t)previous + NEAR_JOBS / 2);

		if (job == NONE) {
			job = reader->jobs.count;
			*vec_add(&reader->jobs) =
				(struct job){call->interval, {[BY_EVENT] = call->event}};
		}
		interval->group = previous = job;
		interval->thread = reader->intervals.at[reader->jobs.at[job].interval].thread;
	}
}

static void finish(struct reader *reader, const struct legion_names *names, bool wants_timeline)
{
	struct process *process = reader->process;
	enum legion_work *works;
	struct strbuf name = {0};

	settle(reader);
	works = xcalloc(reader->works.strings.count, sizeof(*works));
	for (uint32_t id = 0; id < reader->works.strings.count; id++, name.length = 0) {
		struct legion_key key = key_at(&reader->works, id);

		works[id] = key.work;
		legion_name_work(names, &key, &name);
		*vec_add(&process->frames) = (struct frame){
			.kind = key.work == WORK_WAIT ? FRAME_WAIT : FRAME_TASK,
			.module = NONE,
			.name = arena_string(&process->arena, strbuf_text(&name)),
		};
	}
	for (uint32_t id = 0; id < reader->rows.strings.count; id++, name.length = 0) {
		struct legion_key key = key_at(&reader->rows, id);

		legion_name_row(names, &key, process->head.rank, &name);
		*vec_add(&process->threads) = (struct thread){
			.tid = id, .name = arena_string(&process->arena, strbuf_text(&name))};
	}
	intervals_account(&reader->intervals, reader->jobs.count, process, wants_timeline);
	legion_add_utilisation(process, &reader->intervals, works, reader->window);
	legion_add_memories(process, names, reader->allocations.at, reader->allocations.count,
			    reader->window);
	if (process->timeline)
		process->timeline->importer_kept_to_window = true;
	if (reader->impossible)
		process_warn(process, "%zu records with impossible times were left out",
			     reader->impossible);
	process->cut = reader->log.cut;
	strbuf_release(&name);
	free(works);
}

static int read_legion(struct lines *file, struct import *import, struct error *err)
{
	struct reader reader = {.process = import->process, .window = import->window};
	int status = legion_log_open(&reader.log, file, err);

	while (status >= 0 && (status = legion_log_next(&reader.log, &reader.record, err)) > 0) {
		add_record(&reader);
		if (reader.rows.strings.count > MOST_ROWS)
			status = legion_log_fail(
				&reader.log, "over 65536 processors and channels, the limit", err);
	}
	if (status == 0)
		finish(&reader, import->shared ?: &reader.names, import->wants_timeline);
	legion_log_close(&reader.log);
	legion_names_release(&reader.names);
	vec_release(&reader.intervals);
	vec_release(&reader.jobs);
	vec_release(&reader.allocations);
	vec_release(&reader.calls);
	strtab_release(&reader.works);
	strtab_release(&reader.rows);
	for (enum job_key kind = 0; kind < JOB_KEYS; kind++) {
		idmap_release(&reader.indexes[kind].slots);
		vec_release(&reader.indexes[kind].latest);
	}
	idmap_release(&reader.instances);
	return status;
}

static bool recognises(const char *name, const char *start, size_t length)
{
	struct text text = {start, length};

	(void)name;
	return text_starts(text, LEGION_MAGIC) || text_find(text, "{legion_prof}");
}

/* The node's number, which stands for the % of -lg:prof_logfile, becomes % again. */
static char *origin_of(const char *path, int64_t node)
{
	struct text name = text_file_name(path), rest = name, found = {name.at, 0};
	int64_t number;

	while (rest.length) {
		const char *start = rest.at;

		if (!text_take_digits(&rest, &number))
			rest = text_from(rest, start + 1);
		else if (number == node)
			found = (struct text){start, rest.at - start};
	}
	name = text_from(name, text_end(found));
	return xformat("%.*s%%%.*s", (int)(found.at - path), path, (int)name.length, name.at);
}

static int identify(struct lines *file, struct import_identity *identity, struct error *err)
{
	struct legion_record record;
	struct legion_log log;
	int status;

	if (!text_starts((struct text){file->next, file->end - file->next}, LEGION_MAGIC))
		return error_set(err,
				 "%s: this is a Legion log in text; run the program again without "
				 "'-lg:serializer ascii'",
				 file->name);
	status = legion_log_open(&log, file, err);
	while (status >= 0 && (status = legion_log_next(&log, &record, err)) > 0 &&
	       record.kind != LEGION_MachineDesc && !legion_has(&record, proc_id))
		;
	legion_log_close(&log);
	if (status <= 0)
		return status
			       ?: error_set(err,
					    "%s: the Legion log is cut before its first records",
					    file->name);
	identity->rank = record.kind == LEGION_MachineDesc
				 ? (uint32_t)legion_get(&record, node_id)
				 : legion_node(legion_get(&record, proc_id));
	identity->origin = origin_of(file->name, identity->rank);
	return 0;
}

static int survey(struct lines *file, void **shared, struct error *err)
{
	struct legion_record record;
	struct legion_log log;
	int status = legion_log_open(&log, file, err);

	*shared = *shared ?: xcalloc(1, sizeof(struct legion_names));
	while (status >= 0 && (status = legion_log_next(&log, &record, err)) > 0)
		legion_names_add(*shared, &record);
	legion_log_close(&log);
	return status;
}

static void release_shared(void *shared)
{
	legion_names_release(shared);
	free(shared);
}

REGISTER(importer, legion) = {
	.name = "legion",
	.has_timeline = true,
	.recognises = recognises,
	.identify = identify,
	.read = read_legion,
	.survey = survey,
	.release_shared = release_shared,
};
