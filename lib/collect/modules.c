/* modules.c: a target's binaries, and the frames of addresses in them. */
#include <stdio.h>

#include "collect/served.h"
#include "symbols/keep.h"

static bool is_own_library(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && has_prefix(slash + 1, "libhpcprof") && has_suffix(slash, ".so");
}

/* A library that is loaded again, here or elsewhere, stays one module. */
static const struct served_module *find_loaded_before(struct served *served, const char *path,
						      const char *build_id)
{
	vec_each(module, &served->modules) {
		if (module->id == NONE || !*build_id)
			continue;

		const struct module *record = &served->target.process->modules.at[module->id];

		if (!strcmp(record->build_id, build_id) && !strcmp(record->path, path))
			return module;
	}
	return NULL;
}

static uint32_t add_record(struct process *process, const char *id, const char *path)
{
	vec_each(module, &process->modules)
		if (!strcmp(module->build_id, id) && !strcmp(module->path, path))
			return (uint32_t)(module - process->modules.at);
	*vec_add(&process->modules) = (struct module){arena_string(&process->arena, id),
						      arena_string(&process->arena, path)};
	return (uint32_t)process->modules.count - 1;
}

uint32_t modules_add(struct served *served, const struct image *image, const char *mapped_path)
{
	const char deleted[] = " (deleted)";
	char build_id[2 * BUILD_ID_LIMIT + 1] = "", *path = xstrdup(mapped_path);
	struct served_module module = {.id = NONE};
	size_t id_bytes = image->build_id_bytes;

	if (has_suffix(path, deleted))
		path[strlen(path) - strlen(deleted)] = '\0';
	for (size_t i = 0; i < MIN(id_bytes, BUILD_ID_LIMIT); i++)
		snprintf(build_id + 2 * i, 3, "%02x", image->build_id[i]);

	const struct served_module *before = find_loaded_before(served, path, build_id);

	if (before) {
		module = *before;
	} else if (!is_own_library(path)) {
		struct kept_binary kept;

		keep_binary(served->target.config->folder, served->pid, path, build_id, &kept);
		module.id = add_record(served->target.process, kept.id, path);
		module.has_lines = kept.has_lines;
	}
	module.start = image->start;
	module.bias = image->bias;
	*vec_add(&served->modules) = module;
	free(path);
	return (uint32_t)served->modules.count - 1;
}

uint32_t modules_find(struct served *served, shm_offset offset)
{
	uint32_t index = idmap_get(&served->module_indexes, offset);
	const struct shm_module *shared;

	if (index != NONE || !(shared = target_at(&served->target, offset, sizeof(*shared))))
		return index;
	index = modules_add(
		served, &shared->image,
		target_string(&served->target, offset + offsetof(struct shm_module, path)));
	return idmap_intern(&served->module_indexes, offset, index);
}

void modules_discover(struct served *served)
{
	shm_offset newest = served->target.shm->newest_module, at = newest;
	const struct shm_module *shared;

	for (size_t i = 0; i < IMAGE_LIMIT && at != served->newest_module &&
			   (shared = target_at(&served->target, at, sizeof(*shared)));
	     i++, at = shared->older)
		modules_find(served, at);
	served->newest_module = newest;
}

void target_locate(struct target *target, shm_offset offset, uint64_t address, struct frame *frame)
{
	struct served *served = served_of(target);
	uint32_t index = modules_find(served, offset);

	frame->module = index == NONE ? NONE : served->modules.at[index].id;
	frame->address = frame->module == NONE ? 0 : address - served->modules.at[index].bias;
}

uint32_t modules_extend_path(struct served *served, uint32_t path, uint32_t index, uint64_t address)
{
	struct process *process = served->target.process;

	if (index == NONE)
		return samples_gap(&served->target, path, MARK_UNKNOWN_CODE);

	const struct served_module *module = &served->modules.at[index];
	struct frame frame = {FRAME_CODE, module->id, address - module->bias};
	uint64_t key = (uint64_t)module->id << 40 ^ frame.address;

	if (module->id == NONE)
		return path;

	uint32_t id = idmap_get(&served->code_frames, key);

	if (id == NONE)
		id = idmap_intern(&served->code_frames, key, process_frame(process, &frame));
	return process_path(process, path, id);
}

uint32_t modules_end_path(struct served *served, uint32_t path, uint32_t index, uint64_t address,
			  uint32_t into_function)
{
	struct process *process = served->target.process;

	if (index == NONE)
		return samples_gap(&served->target, path, MARK_UNKNOWN_CODE);
	if (served->modules.at[index].id == NONE)
		return process_path(process, path,
				    process_named_frame(process, FRAME_GAP, "[hpcprof]"));
	/* Without lines, the place within a function tells nothing, and would let the file grow. */
	if (!served->modules.at[index].has_lines)
		address -= into_function;
	return modules_extend_path(served, path, index, address);
}
