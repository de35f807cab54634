/*
 * legion_log.h: the records of a Legion Prof binary log.
 *
 * Ids and field lists change between releases, so both come from the log's own preamble, and
 * records and fields are known by name.
 */
#pragma once

#include "base/hash.h"
#include "format/import/text.h"

#define LEGION_MAGIC "FileType: BinaryLegionProf"

/* clang-format off */
#define LEGION_RECORDS(X) \
	X(MachineDesc) X(ZeroTime) X(ProcDesc) X(MemDesc) X(TaskKind) X(TaskVariant) X(MetaDesc) \
	X(MapperCallDesc) X(RuntimeCallDesc) X(Provenance) X(TaskInfo) X(ImplicitTaskInfo) \
	X(GPUTaskInfo) X(TaskWaitInfo) X(MetaInfo) X(MessageInfo) X(MetaWaitInfo) X(MapperCallInfo) \
	X(RuntimeCallInfo) X(ApplicationCallInfo) X(ProfTaskInfo) X(CopyInfo) X(CopyInstInfo) \
	X(FillInfo) X(FillInstInfo) X(PartitionInfo) X(InstUsageInfo) X(InstTimelineInfo)
#define LEGION_FIELDS(X) \
	X(node_id) X(num_nodes) X(process_id) X(zero_time) X(proc_id) X(mem_id) X(kind) X(capacity) \
	X(task_id) X(variant_id) X(overwrite) X(provenance) X(op_id) X(lg_id) X(create) X(ready) \
	X(start) X(stop) X(destroy) X(gpu_start) X(gpu_stop) X(wait_start) X(wait_end) X(fevent) \
	X(size) X(src) X(dst) X(inst_id) X(privilege)

enum legion_kind {
#define X(name) LEGION_##name,
	LEGION_RECORDS(X)
#undef X
	LEGION_OTHER
};

enum legion_field {
#define X(name) FIELD_##name,
	LEGION_FIELDS(X)
#undef X
	LEGION_FIELD_COUNT
};
/* clang-format on */

struct legion_record {
	enum legion_kind kind;
	uint64_t present; /* a bit for each field that this release writes */
	uint64_t values[LEGION_FIELD_COUNT + 1];
	struct text text; /* its first string; valid until the next record is read */
};

#define legion_has(record, name) ((record)->present >> FIELD_##name & 1)
/* 0 if the field is absent. */
#define legion_get(record, name) (legion_has(record, name) ? (record)->values[FIELD_##name] : 0)

struct legion_log {
	struct lines *file;
	VEC(struct legion_layout) layouts; /* by id */
	VEC(struct legion_item) items;
	uint64_t dimensions, uuid_bytes;
	bool cut;
};

/* Reads the preamble. Close the log in any case. */
int legion_log_open(struct legion_log *log, struct lines *file, struct error *err);
/* 1 with the next record of a known kind, 0 at the end or at a cut, or -1. */
int legion_log_next(struct legion_log *log, struct legion_record *record, struct error *err);
void legion_log_close(struct legion_log *log);

/* Sets "NAME: byte OFFSET: message" and returns -1. */
int legion_log_fail(const struct legion_log *log, const char *message, struct error *err);
