/*
 * legion_names.h: what a Legion log's numbers stand for. A description may come after its use, or
 * in another node's log, so names are looked up last.
 */
#pragma once

#include "base/strbuf.h"
#include "format/import/legion_log.h"

enum legion_work {
	WORK_TASK, /* a and b are its task and variant */
	WORK_KERNEL, /* likewise */
	WORK_APPLICATION_CALL, /* a is its provenance */
	WORK_META, /* in these four, a is the kind */
	WORK_MESSAGE,
	WORK_RUNTIME_CALL,
	WORK_MAPPER_CALL,
	WORK_PROFILER,
	WORK_COPY, /* from memory a to memory b */
	WORK_FILL, /* of memory b */
	WORK_PARTITION,
	WORK_WAIT,
	/* These name rows of the timeline. So do copies, fills and partitions. */
	ROW_PROCESSOR, /* a is its id */
	ROW_DEVICE, /* the GPU of processor a */
};

struct legion_key {
	uint64_t work, a, b;
};

/* All zeros is an empty one. */
struct legion_names {
	struct strtab keys;
	VEC(struct legion_description) descriptions;
	struct arena arena;
};

/* Takes note of the record if it is a description. */
void legion_names_add(struct legion_names *names, const struct legion_record *record);
void legion_names_release(struct legion_names *names);

void legion_name_work(const struct legion_names *names, const struct legion_key *key,
		      struct strbuf *out);
/* Processors and memories of any node but `here` say where they are. */
void legion_name_row(const struct legion_names *names, const struct legion_key *key, int64_t here,
		     struct strbuf *out);
void legion_name_memory(const struct legion_names *names, uint64_t id, int64_t here,
			struct strbuf *out);
uint64_t legion_memory_capacity(const struct legion_names *names, uint64_t id);

/* The node of a processor or a memory. */
static inline int64_t legion_node(uint64_t id)
{
	return (int64_t)(id >> 40 & 0xffff);
}
