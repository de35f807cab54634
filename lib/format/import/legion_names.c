#include "format/import/legion_names.h"

#include <inttypes.h>

struct legion_description {
	const char *name;
	uint64_t kind, capacity;
	size_t variants; /* of a task */
};

static struct legion_description *describe(struct legion_names *names, enum legion_kind kind,
					   uint64_t a, uint64_t b)
{
	struct legion_key key = {kind, a, b};
	uint32_t id = strtab_intern(&names->keys, &key, sizeof(key));

	return id < names->descriptions.count ? &names->descriptions.at[id]
					      : vec_add(&names->descriptions);
}

static const struct legion_description *find(const struct legion_names *names,
					     enum legion_kind kind, uint64_t a, uint64_t b)
{
	static const struct legion_description unknown;
	struct legion_key key = {kind, a, b};
	uint32_t id = strtab_find(&names->keys, &key, sizeof(key));

	return id == NONE ? &unknown : &names->descriptions.at[id];
}

void legion_names_add(struct legion_names *names, const struct legion_record *record)
{
	uint64_t a, b = 0;
	struct legion_description *description;

	switch (record->kind) {
	case LEGION_ProcDesc:
		a = legion_get(record, proc_id);
		break;
	case LEGION_MemDesc:
		a = legion_get(record, mem_id);
		break;
	case LEGION_TaskKind:
		a = legion_get(record, task_id);
		break;
	case LEGION_TaskVariant:
		a = legion_get(record, task_id);
		b = legion_get(record, variant_id);
		if (!find(names, record->kind, a, b)->name && record->text.length)
			describe(names, LEGION_TaskKind, a, 0)->variants++;
		break;
	case LEGION_Provenance:
		a = legion_get(record, provenance);
		break;
	case LEGION_MetaDesc:
	case LEGION_MapperCallDesc:
	case LEGION_RuntimeCallDesc:
		a = legion_get(record, kind);
		break;
	default:
		return;
	}
	description = describe(names, record->kind, a, b);
	description->kind = legion_get(record, kind);
	description->capacity = legion_get(record, capacity);
	if (record->text.length && (!description->name || legion_get(record, overwrite)))
		description->name = arena_copy(&names->arena, record->text.at, record->text.length);
}

void legion_names_release(struct legion_names *names)
{
	strtab_release(&names->keys);
	vec_release(&names->descriptions);
	arena_release(&names->arena);
}

static void add_named(struct strbuf *out, const char *prefix, const char *name, uint64_t number)
{
	if (name)
		strbuf_format(out, "%s%s", prefix, name);
	else
		strbuf_format(out, "%s#%" PRIu64, prefix, number);
}

static void name_task(const struct legion_names *names, const struct legion_key *key,
		      struct strbuf *out)
{
	const struct legion_description *task = find(names, LEGION_TaskKind, key->a, 0);
	const char *variant = find(names, LEGION_TaskVariant, key->a, key->b)->name;

	add_named(out, task->name || variant ? "" : "Task ", task->name ?: variant, key->a);
	if (task->name && task->variants > 1 && (!variant || strcmp(variant, task->name) != 0)) {
		add_named(out, " [", variant, key->b);
		strbuf_char(out, ']');
	}
}

static const char *memory_kind(const struct legion_names *names, uint64_t id)
{
	static const char *const kinds[] = {"memory",   "global",      "system",      "registered",
					    "socket",   "zero-copy",   "framebuffer", "disk",
					    "HDF5",     "file",        "L3 cache",    "L2 cache",
					    "L1 cache", "GPU managed", "GPU dynamic"};
	uint64_t kind = find(names, LEGION_MemDesc, id, 0)->kind;

	return kinds[kind < COUNT_OF(kinds) ? kind : 0];
}

void legion_name_work(const struct legion_names *names, const struct legion_key *key,
		      struct strbuf *out)
{
	static const struct {
		const char *prefix;
		enum legion_kind described_by;
	} calls[] = {
		[WORK_APPLICATION_CALL] = {"Application Call ", LEGION_Provenance},
		[WORK_META] = {"Meta-Task ", LEGION_MetaDesc},
		[WORK_MESSAGE] = {"Message ", LEGION_OTHER},
		[WORK_RUNTIME_CALL] = {"Runtime Call ", LEGION_RuntimeCallDesc},
		[WORK_MAPPER_CALL] = {"Mapper Call ", LEGION_MapperCallDesc},
	};

	switch (key->work) {
	case WORK_TASK:
	case WORK_KERNEL:
		strbuf_add(out, key->work == WORK_KERNEL ? "GPU Kernel for " : "");
		name_task(names, key, out);
		break;
	case WORK_PROFILER:
		strbuf_add(out, "Profiler Response");
		break;
	case WORK_COPY:
		strbuf_format(out, "Copy from %s to %s", memory_kind(names, key->a),
			      memory_kind(names, key->b));
		break;
	case WORK_FILL:
		strbuf_format(out, "Fill of %s", memory_kind(names, key->b));
		break;
	case WORK_PARTITION:
		strbuf_add(out, "Dependent Partitioning");
		break;
	case WORK_WAIT:
		strbuf_add(out, "[waiting]");
		break;
	default:
		add_named(out, calls[key->work].prefix,
			  find(names, calls[key->work].described_by, key->a, 0)->name, key->a);
	}
}

static void add_node(struct strbuf *out, uint64_t id, int64_t here)
{
	if (legion_node(id) != here)
		strbuf_format(out, " of node %" PRId64, legion_node(id));
}

void legion_name_memory(const struct legion_names *names, uint64_t id, int64_t here,
			struct strbuf *out)
{
	if (!id) {
		strbuf_add(out, "[unknown]");
		return;
	}
	strbuf_format(out, "%s %u", memory_kind(names, id), (unsigned)(id & 0xff));
	add_node(out, id, here);
}

uint64_t legion_memory_capacity(const struct legion_names *names, uint64_t id)
{
	return find(names, LEGION_MemDesc, id, 0)->capacity;
}

void legion_name_row(const struct legion_names *names, const struct legion_key *key, int64_t here,
		     struct strbuf *out)
{
	static const char *const kinds[] = {"Processor", "GPU", "CPU",    "Utility", "IO",
					    "Group",     "Set", "OpenMP", "Python"};
	uint64_t kind = find(names, LEGION_ProcDesc, key->a, 0)->kind;

	if (key->work == WORK_PARTITION) {
		strbuf_add(out, "Partitioning");
	} else if (key->work == WORK_COPY || key->work == WORK_FILL) {
		if (key->work == WORK_COPY)
			legion_name_memory(names, key->a, here, out);
		strbuf_add(out, key->work == WORK_COPY ? " to " : "fills of ");
		legion_name_memory(names, key->b, here, out);
	} else {
		strbuf_format(out, "%s %u%s", kinds[kind < COUNT_OF(kinds) ? kind : 0],
			      (unsigned)(key->a & 0xfff), key->work == ROW_DEVICE ? " device" : "");
		add_node(out, key->a, here);
	}
}
