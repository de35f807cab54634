#include "model/process.h"

#include "model/timeline.h"

const char *const process_state_words[] = {"running", "finished", "failed",
					   "aborted", "killed",   NULL};

struct process *process_new(void)
{
	struct process *process = xcalloc(1, sizeof(*process));

	process->head = (struct process_head){
		.job = "", .world = "", .rank = -1, .host = "", .program = ""};
	return process;
}

struct record_array *process_records(const struct process *process, enum record_kind kind)
{
	return (struct record_array *)((const char *)process + record_type(kind)->array_offset);
}

void process_free(struct process *process)
{
	if (!process)
		return;
	for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
		free(process_records(process, kind)->at);
	arena_release(&process->arena);
	timeline_free(process->timeline);
	free(process->node_of_path);
	strbuf_release(&process->packed_costs);
	free(process->thread_times);
	strtab_release(&process->frame_ids);
	idmap_release(&process->path_ids);
	free(process);
}

static const char *own(struct process *process, const char *text)
{
	return text && *text ? arena_string(&process->arena, text) : "";
}

uint32_t process_frame(struct process *process, const struct frame *frame)
{
	const uint64_t numbers[] = {id_pair(frame->kind, frame->module), frame->address,
				    frame->line};
	const char *const texts[] = {frame->name, frame->file, frame->library};
	struct strbuf key = {0};
	size_t known = process->frame_ids.strings.count;

	strbuf_bytes(&key, numbers, sizeof(numbers));
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		strbuf_add(&key, texts[i] ? texts[i] : "");
		strbuf_char(&key, '\0');
	}
	/* Frames that were read from a file have no key: pad, so that key and frame ids agree. */
	if (known < process->frames.count)
		vec_resize(&process->frame_ids.strings, process->frames.count);
	uint32_t id = strtab_intern(&process->frame_ids, key.data, key.length);

	strbuf_release(&key);
	if (id == process->frames.count) {
		struct frame copy = *frame;

		copy.name = own(process, frame->name);
		copy.file = own(process, frame->file);
		copy.library = own(process, frame->library);
		*vec_add(&process->frames) = copy;
	}
	process->frames.at[id].flags |= frame->flags;
	return id;
}

uint32_t process_named_frame(struct process *process, enum frame_kind kind, const char *name)
{
	return process_frame(process, &(struct frame){.kind = kind, .module = NONE, .name = name});
}

uint32_t process_path(struct process *process, uint32_t parent, uint32_t frame)
{
	uint32_t id = idmap_child(&process->path_ids, &process->paths, parent, frame, frame);

	if (id == process->paths.count)
		*vec_add(&process->paths) = (struct path){parent, frame};
	return id;
}

uint32_t process_metric(struct process *process, enum source source, const char *name,
			const char *unit)
{
	vec_each(metric, &process->metrics)
		if (metric->source == source && !strcmp(metric->name, name))
			return (uint32_t)(metric - process->metrics.at);
	*vec_add(&process->metrics) =
		(struct metric){source, own(process, name), own(process, unit)};
	return (uint32_t)process->metrics.count - 1;
}

static struct info *find_info(const struct process *process, const char *name)
{
	vec_each(info, &process->infos)
		if (!strcmp(info->name, name))
			return info;
	return NULL;
}

const char *process_info(const struct process *process, const char *name)
{
	const struct info *info = find_info(process, name);

	return info ? info->value : "";
}

void process_set_info(struct process *process, const char *name, const char *value)
{
	struct info *info = find_info(process, name);

	if (!info)
		*vec_add(&process->infos) = (struct info){own(process, name), own(process, value)};
	else if (strcmp(info->value, value ? value : "") != 0)
		info->value = own(process, value);
}

const struct figure *process_figure(const struct process *process, const char *name)
{
	vec_each(figure, &process->figures)
		if (!strcmp(figure->name, name))
			return figure;
	return NULL;
}

void process_set_figure(struct process *process, const char *name, int64_t value)
{
	struct figure *figure = (struct figure *)process_figure(process, name);

	if (figure)
		figure->value = value;
	else
		*vec_add(&process->figures) = (struct figure){own(process, name), value};
}

void process_warn(struct process *process, const char *format, ...)
{
	struct strbuf message = {0};
	va_list args;
	bool known = false;

	va_start(args, format);
	strbuf_vformat(&message, format, args);
	va_end(args);
	vec_each(warning, &process->warnings)
		known |= !strcmp(warning->message, strbuf_text(&message));
	if (!known)
		vec_add(&process->warnings)->message = own(process, strbuf_text(&message));
	strbuf_release(&message);
}

int process_compare(const struct process_head *a, const struct process_head *b)
{
	int order = strverscmp(a->world, b->world);

	order = order ? order : COMPARE(a->rank, b->rank);
	order = order ? order : COMPARE(a->repeat, b->repeat);
	order = order ? order : strcmp(a->job, b->job);
	order = order ? order : COMPARE(a->start_unix_ns, b->start_unix_ns);
	order = order ? order : strcmp(a->host, b->host);
	return order ? order : COMPARE(a->pid, b->pid);
}
