#include "model/process.h"

const char *const frame_kind_words[] = {"code", "mpi",  "region", "parallel",
					"task", "wait", "gap",    NULL};
const char *const source_words[] = {"samples", "blocked", "calls", NULL};

enum { PLAIN, NUMBERED };

/* Each record gets a function of its own, in which `record` names its struct for offsetof. */
#define FIELD(kind, type, name, detail) {kind, #name, offsetof(record, name), detail},
#define OPTIONAL {FIELD_OPTIONAL},
#define RECORD(name, array, numbering, field_list) \
	static const struct record_type *type_of_##name(void) \
	{ \
		typedef struct name record; \
		static const struct field fields[] = {field_list{FIELD_END}}; \
		static const struct record_type type = {#name, numbering, sizeof(record), \
							offsetof(struct process, array), fields}; \
		return &type; \
	}
#include "model/records/all.def"

const struct record_type *record_type(enum record_kind kind)
{
	static const struct record_type *(*const types[])(void) = {
#define RECORD(name, array, numbering, fields) type_of_##name,
#include "model/records/all.def"
	};

	return types[kind]();
}
