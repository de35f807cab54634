#include "model/compact.h"

enum { COST_FIELDS = 5, LONGEST_NUMBER_BYTES = 10, MORE = 0x80 };

/* Seven bits to a byte, the lowest first. */
static char *put_number(char *at, uint64_t value)
{
	for (; value >= MORE; value >>= 7)
		*at++ = (char)(value | MORE);
	*at++ = (char)value;
	return at;
}

static uint64_t take_number(const char **at)
{
	uint64_t value = 0;

	for (int shift = 0;; shift += 7) {
		unsigned char byte = (unsigned char)*(*at)++;

		value |= (uint64_t)(byte & ~MORE) << shift;
		if (!(byte & MORE))
			return value;
	}
}

/* Into a new block: realloc() would leave a gap too small for the next process to grow in. */
static char *tight_copy(char *old, size_t bytes)
{
	char *copy = bytes ? memcpy(xrealloc(NULL, bytes, 1), old, bytes) : NULL;

	free(old);
	return copy;
}

void process_pack_costs(struct process *process)
{
	char *start = xrealloc(NULL, process->costs.count,
			       (size_t)COST_FIELDS * LONGEST_NUMBER_BYTES),
	     *at = start;

	vec_each(cost, &process->costs) {
		const uint64_t fields[COST_FIELDS] = {cost->thread, cost->metric, cost->path,
						      cost->count, (uint64_t)cost->self};

		for (size_t i = 0; i < COST_FIELDS; i++)
			at = put_number(at, fields[i]);
	}
	size_t length = (size_t)(at - start);

	process->packed_costs = (struct strbuf){tight_copy(start, length), length, length};
}

void process_unpack_costs(const struct process *process, uint32_t thread, struct cost_list *costs)
{
	const struct strbuf *packed = &process->packed_costs;

	costs->count = 0;
	for (const char *at = packed->data; at && at < packed->data + packed->length;) {
		uint64_t fields[COST_FIELDS];

		for (size_t i = 0; i < COST_FIELDS; i++)
			fields[i] = take_number(&at);
		if (thread == NONE || thread == fields[0])
			*vec_add(costs) = (struct cost){fields[0], fields[1], fields[2], fields[3],
							(int64_t)fields[4]};
	}
}

void process_keep_outline(struct process *process)
{
	/* A part of a run needs the last two to add up its costs. */
	static const bool is_kept[RECORD_KINDS] = {
		[RECORD_info] = true,   [RECORD_figure] = true, [RECORD_warning] = true,
		[RECORD_thread] = true, [RECORD_metric] = true, [RECORD_inclusive] = true};

	for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
		if (!is_kept[kind])
			vec_release(process_records(process, kind));
}

static void move_string(const char **text, struct strtab *strings)
{
	if (*text)
		*text = strtab_string(strings, *text);
}

static void compact_records(struct record_array *array, const struct record_type *type,
			    struct strtab *strings)
{
	if (array->count < array->capacity)
		array->at = tight_copy(array->at, array->count * type->size);
	array->capacity = array->count;
	for (const struct field *field = type->fields; field->kind != FIELD_END; field++)
		for (size_t i = 0; field->kind == FIELD_TEXT && i < array->count; i++)
			move_string((const char **)(array->at + i * type->size + field->offset),
				    strings);
}

void process_compact(struct process *process, struct strtab *strings)
{
	struct process_head *head = &process->head;
	const char **texts[] = {&head->job, &head->world, &head->host, &head->program};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		move_string(texts[i], strings);
	for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
		if (process_records(process, kind)->at)
			compact_records(process_records(process, kind), record_type(kind), strings);
	arena_release(&process->arena);
}
