#include "format/import/legion_log.h"

#include <endian.h>

enum { MOST_IDS = 4096, MOST_ITEMS = 256, MOST_ITEM_BYTES = 4096, PRIVILEGE_REDUCE = 4 };

enum item_type {
	ITEM_INTEGER,
	ITEM_STRING,
	ITEM_DIMENSIONS,
	ITEM_POINT,
	ITEM_RECTANGLE,
	ITEM_UUID_BYTES,
	ITEM_UUID,
	ITEM_PRIVILEGE, /* a reduction's is followed by its operator */
};

struct legion_item {
	enum item_type type;
	uint32_t bytes, offset; /* the offset holds in a layout of fixed size */
	enum legion_field field; /* LEGION_FIELD_COUNT if it is of no interest */
};

struct legion_layout {
	bool declared, varies;
	enum legion_kind kind;
	uint32_t first, count, bytes;
	uint64_t present;
};

static size_t index_of(struct text word, const char *const *words, size_t count)
{
	size_t index = 0;

	while (index < count && !text_is(word, words[index]))
		index++;
	return index;
}

/* "NAME:TYPE:BYTES". The type may hold blanks and colons. */
static bool parse_item(struct text text, struct legion_item *item)
{
#define X(name) #name,
	static const char *const fields[] = {LEGION_FIELDS(X)};
#undef X
	static const char *const types[] = {"",      "string",    "maxdim", "point",
					    "array", "uuid_size", "uuid"};
	const char *first = memchr(text.at, ':', text.length),
		   *last = memrchr(text.at, ':', text.length);
	int64_t bytes;

	if (first == last || !text_number(text_trim(text_from(text, last + 1)), 0, &bytes))
		return false;
	item->field = index_of(text_trim(text_before(text, first)), fields, COUNT_OF(fields));
	item->type = index_of((struct text){first + 1, last - first - 1}, types, COUNT_OF(types)) %
		     COUNT_OF(types);
	if (bytes < 0)
		item->type = ITEM_STRING;
	else if (item->field == FIELD_privilege && item->type == ITEM_INTEGER)
		item->type = ITEM_PRIVILEGE;
	item->bytes = MAX(bytes, 0);
	return bytes <= MOST_ITEM_BYTES;
}

/* "NAME {id:N, ITEM, ITEM}" */
static bool declare(struct legion_log *log, struct text line)
{
#define X(name) #name,
	static const char *const kinds[] = {LEGION_RECORDS(X)};
#undef X
	struct legion_layout layout = {.declared = true, .first = log->items.count};
	int64_t id;

	layout.kind = index_of(text_take_word(&line), kinds, COUNT_OF(kinds));
	line = text_trim(line);
	if (!text_drop_prefix(&line, "{id:") || !text_take_digits(&line, &id) || id >= MOST_IDS ||
	    !text_drop_suffix(&line, "}"))
		return false;
	while (text_drop_prefix(&line, ",") && (line = text_trim(line)).length) {
		const char *end = memchr(line.at, ',', line.length) ?: text_end(line);
		struct text text = text_before(line, end);
		struct legion_item item = {.offset = layout.bytes};

		line = text_from(line, end);
		if (layout.present >> FIELD_privilege & 1 && text_starts(text, "redop:"))
			continue;
		if (!parse_item(text, &item) || ++layout.count > MOST_ITEMS)
			return false;
		layout.varies |= item.type != ITEM_INTEGER;
		layout.bytes += item.bytes;
		layout.present |= (uint64_t)(item.type != ITEM_STRING) << item.field;
		*vec_add(&log->items) = item;
	}
	if (log->layouts.count <= (size_t)id)
		vec_resize(&log->layouts, id + 1);
	log->layouts.at[id] = layout;
	return !line.length;
}

int legion_log_open(struct legion_log *log, struct lines *file, struct error *err)
{
	struct text line;
	int status;

	*log = (struct legion_log){.file = file};
	while ((status = text_next_line(file, &line, err)) > 0 && line.length &&
	       !file->unterminated) {
		/* Lines of versions come before the first declaration. */
		if ((log->layouts.count || text_find(line, "{id:")) && !declare(log, line))
			return lines_fail(file, err,
					  "expected the declaration of a record, got '%.*s'",
					  TEXT_EXCERPT(line));
		if (file->number > MOST_IDS)
			return lines_fail(file, err, "the preamble has over %d lines", MOST_IDS);
	}
	if (status < 0)
		return -1;
	if (!status || file->unterminated || !log->layouts.count)
		return lines_fail(file, err, "the Legion log is cut within its preamble");
	return 0;
}

void legion_log_close(struct legion_log *log)
{
	vec_release(&log->layouts);
	vec_release(&log->items);
}

int legion_log_fail(const struct legion_log *log, const char *message, struct error *err)
{
	return error_set(err, "%s: byte %llu: %s", log->file->name,
			 (unsigned long long)lines_tell(log->file), message);
}

static inline uint64_t little_endian(const char *at, size_t bytes)
{
	uint64_t value = 0;

	if (bytes == 4)
		memcpy(&value, at, 4);
	else if (bytes >= 8)
		memcpy(&value, at, 8);
	else
		memcpy(&value, at, bytes);
	return le64toh(value);
}

/* Returns the end of the record, or NULL if it is not all there. */
static char *decode_varying(struct legion_log *log, const struct legion_layout *layout, char *at,
			    const char *end, struct legion_record *record)
{
	record->text.at = NULL;
	for (uint32_t i = 0; i < layout->count; i++) {
		const struct legion_item *item = &log->items.at[layout->first + i];
		uint64_t bytes = item->bytes, value;

		if (item->type == ITEM_STRING)
			bytes = strnlen(at, end - at) + 1;
		else if (item->type == ITEM_POINT || item->type == ITEM_RECTANGLE)
			bytes *= log->dimensions * (item->type == ITEM_POINT ? 1 : 2);
		else if (item->type == ITEM_UUID)
			bytes *= log->uuid_bytes;
		if (bytes > (uint64_t)(end - at))
			return NULL;
		value = record->values[item->field] = little_endian(at, bytes);
		if (item->type == ITEM_STRING && !record->text.at)
			record->text = (struct text){at, bytes - 1};
		else if (item->type == ITEM_DIMENSIONS)
			log->dimensions = (uint32_t)value;
		else if (item->type == ITEM_UUID_BYTES)
			log->uuid_bytes = (uint32_t)value;
		else if (item->type == ITEM_PRIVILEGE && value == PRIVILEGE_REDUCE &&
			 (bytes += sizeof(uint32_t)) > (uint64_t)(end - at))
			return NULL;
		at += bytes;
	}
	if (!record->text.at)
		record->text = (struct text){"", 0};
	return at;
}

static char *decode(struct legion_log *log, const struct legion_layout *layout, char *at,
		    const char *end, struct legion_record *record)
{
	if (layout->varies)
		return decode_varying(log, layout, at, end, record);
	if (layout->bytes > (size_t)(end - at))
		return NULL;
	record->text = (struct text){"", 0};
	for (uint32_t i = 0; layout->kind != LEGION_OTHER && i < layout->count; i++) {
		const struct legion_item *item = &log->items.at[layout->first + i];

		record->values[item->field] = little_endian(at + item->offset, item->bytes);
	}
	return at + layout->bytes;
}

int legion_log_next(struct legion_log *log, struct legion_record *record, struct error *err)
{
	struct lines *file = log->file;

	for (;;) {
		size_t held = file->end - file->next;
		long now_held;

		if (held >= sizeof(uint32_t)) {
			uint64_t id = little_endian(file->next, sizeof(uint32_t));
			char *end;

			if (id >= log->layouts.count || !log->layouts.at[id].declared)
				return legion_log_fail(
					log, "a record that the preamble does not declare", err);
			end = decode(log, &log->layouts.at[id], file->next + sizeof(uint32_t),
				     file->end, record);
			if (end) {
				file->next = end;
				record->kind = log->layouts.at[id].kind;
				record->present = log->layouts.at[id].present;
				if (record->kind != LEGION_OTHER)
					return 1;
				continue;
			}
		}
		if (held > LINE_LIMIT_BYTES)
			return legion_log_fail(log, "a record is over 16 MiB, the limit", err);
		if ((now_held = lines_peek(file, held + 1, err)) < 0)
			return -1;
		if ((size_t)now_held == held) {
			log->cut = held || file->cut;
			return 0;
		}
	}
}
