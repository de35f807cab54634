/* save.c: at a job's end, resolves the addresses of all its profiles, each binary's once. */
#include <inttypes.h>
#include <stdatomic.h>

#include "base/output.h"
#include "base/parallel.h"
#include "format/input.h"
#include "format/profile.h"
#include "symbols/keep.h"
#include "symbols/names_store.h"

/* The addresses that no names file has yet, of one binary. */
struct wanted {
	struct strtab paths; /* that it was loaded from */
	struct idmap seen;
	struct addresses addresses;
};

struct saving {
	struct names *names;
	struct strtab profiles;
	VEC(struct wanted) wanted; /* numbered as names->binaries are */
	bool is_unfinished; /* more addresses may come, or could not be read */
	atomic_size_t next_binary;
	atomic_bool has_news;
};

/* A profile that cannot be read is for the report to explain. The others still need their names. */
static int read_profile(void *context, size_t index, void **result, struct error *err)
{
	const struct saving *saving = context;
	struct lines lines;

	if (lines_open(&lines, saving->profiles.strings.at[index].text, err) == 0) {
		*result = profile_read(&lines, err);
		lines_close(&lines);
	}
	return 0;
}

static int gather_addresses(void *context, size_t index, void *result, struct error *err)
{
	struct saving *saving = context;
	struct names *names = saving->names;
	struct process *process = result;
	VEC(uint32_t) binary_of_module = {0};

	(void)index, (void)err;
	saving->is_unfinished |= !process || process->head.state == STATE_RUNNING;
	if (!process)
		return 0;
	vec_each(module, &process->modules) {
		const char *id = names_binary(names, module->build_id)->id;
		uint32_t binary = *vec_add(&binary_of_module) =
			strtab_find(&names->ids, id, strlen(id));

		vec_resize(&saving->wanted, names->binaries.count);
		strtab_string(&saving->wanted.at[binary].paths, module->path);
	}
	vec_each(frame, &process->frames) {
		if (frame->module >= binary_of_module.count)
			continue;

		uint32_t binary = binary_of_module.at[frame->module];
		struct wanted *wanted = &saving->wanted.at[binary];
		size_t count = wanted->seen.count;

		if (idmap_intern(&wanted->seen, frame->address, count) == count &&
		    idmap_get(&names->binaries.at[binary]->address_ids, frame->address) == NONE)
			*vec_add(&wanted->addresses) = frame->address;
	}
	vec_release(&binary_of_module);
	process_free(process);
	return 0;
}

static void resolve_binary(struct saving *saving, struct named_binary *named, struct wanted *wanted)
{
	vec_each(path, &wanted->paths.strings)
		if (named_binary_ask_all(named, saving->names,
					 &(struct module){named->id, path->text},
					 &wanted->addresses))
			saving->has_news = true;
	binary_free(named->binary);
	named->binary = NULL;
}

/* The crew takes results in order, so each of its jobs works through the binaries by itself. */
static int resolve_binaries(void *context, size_t index, void **result, struct error *err)
{
	struct saving *saving = context;

	(void)result, (void)err;
	while ((index = saving->next_binary++) < saving->wanted.count)
		resolve_binary(saving, saving->names->binaries.at[index],
			       &saving->wanted.at[index]);
	return 0;
}

/* Named after its content, so that files gathered from many hosts collide only if equal. */
static int write_file(const struct names *names, const char *folder, struct error *err)
{
	struct strbuf text = {0};
	struct output out;

	names_write(names, &text);

	char *path =
		xformat("%s/%016" PRIx64 NAMES_SUFFIX, folder, hash_bytes(text.data, text.length));
	int status = output_open(&out, path, err);

	if (status == 0) {
		strbuf_bytes(&out.text, text.data, text.length);
		status = output_commit(&out, err);
	}
	strbuf_release(&text);
	free(path);
	return status;
}

static int save(struct saving *saving, const char *folder, struct error *err)
{
	struct parallel_job job = {.context = saving,
				   .produce = read_profile,
				   .consume = gather_addresses,
				   .activity = "saving names"};

	if (names_add_folder(saving->names, folder, err) < 0 ||
	    list_files(folder, PROFILE_SUFFIX, &saving->profiles, err) < 0)
		return -1;
	job.count = saving->profiles.strings.count;
	if (parallel_run(&job, err) < 0)
		return -1;
	job = (struct parallel_job){.context = saving, .produce = resolve_binaries};
	vec_each(wanted, &saving->wanted)
		job.count += wanted->addresses.count > 0;
	if (job.count && (binary_check_support(err) < 0 || parallel_run(&job, err) < 0))
		return -1;
	return saving->has_news ? write_file(saving->names, folder, err) : 0;
}

int names_save_run(const char *run_folder, bool job_is_over, struct error *err)
{
	struct saving saving = {names_new()};
	int status = save(&saving, run_folder, err);

	if (status == 0 && job_is_over && !saving.is_unfinished)
		keep_drop(run_folder);
	vec_each(wanted, &saving.wanted) {
		strtab_release(&wanted->paths);
		idmap_release(&wanted->seen);
		vec_release(&wanted->addresses);
	}
	vec_release(&saving.wanted);
	strtab_release(&saving.profiles);
	names_free(saving.names);
	return status;
}
