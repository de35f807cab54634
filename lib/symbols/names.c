#include <dirent.h>
#include <inttypes.h>
#include <stdatomic.h>

#include "base/progress.h"
#include "symbols/elf_file.h"
#include "symbols/names_store.h"

struct names *names_new(void)
{
	return xcalloc(1, sizeof(struct names));
}

void names_free(struct names *names)
{
	if (!names)
		return;
	for (size_t i = 0; i < names->binaries.count; i++) {
		struct named_binary *named = names->binaries.at[i];

		binary_free(named->binary);
		vec_release(&named->addresses);
		vec_release(&named->frames);
		idmap_release(&named->address_ids);
		strtab_release(&named->strings);
		strtab_release(&named->tried_paths);
		free(named);
	}
	vec_release(&names->binaries);
	vec_release(&names->answer);
	strtab_release(&names->folders);
	strtab_release(&names->ids);
	strtab_release(&names->warnings);
	strtab_release(&names->strings);
	free(names);
}

struct named_binary *names_binary(struct names *names, const char *id)
{
	uint32_t index = strtab_intern(&names->ids, id, strlen(id));

	if (index == names->binaries.count) {
		*vec_add(&names->binaries) = xcalloc(1, sizeof(struct named_binary));
		names->binaries.at[index]->id = names->ids.strings.at[index].text;
	}
	return names->binaries.at[index];
}

int list_files(const char *folder, const char *suffix, struct strtab *paths, struct error *err)
{
	DIR *listing = opendir(folder);

	if (!listing)
		return error_errno(err, "cannot read %s", folder);
	for (struct dirent *entry; (entry = readdir(listing));) {
		const char *found = strstr(entry->d_name, suffix);

		if (entry->d_name[0] == '.' || !found ||
		    (!has_suffix(found, suffix) && strcmp(found + strlen(suffix), ".gz") != 0))
			continue;

		char *path = xformat("%s/%s", folder, entry->d_name);

		strtab_string(paths, path);
		free(path);
	}
	closedir(listing);
	return 0;
}

int names_add_folder(struct names *names, const char *folder, struct error *err)
{
	struct strtab paths = {0};

	if (strtab_find(&names->folders, folder, strlen(folder)) != NONE)
		return 0;
	strtab_string(&names->folders, folder);

	int status = list_files(folder, NAMES_SUFFIX, &paths, err);

	for (size_t i = 0; status == 0 && i < paths.strings.count; i++) {
		struct lines lines;

		if ((status = lines_open(&lines, paths.strings.at[i].text, err)) < 0)
			break;
		status = names_read(names, &lines, err);
		lines_close(&lines);
	}
	strtab_release(&paths);
	return status;
}

/*
 * Hosts differ in the debug files that they have. Any total order keeps merging independent of the
 * order of its inputs; this one puts the fuller account first.
 */
static int compare_accounts(const struct source_frame *a, size_t a_count,
			    const struct source_frame *b, size_t b_count)
{
	int order = COMPARE(b_count, a_count);

	for (size_t i = 0; !order && i < a_count; i++) {
		order = COMPARE(b[i].line, a[i].line);
		order = order ?: strcmp(b[i].symbol, a[i].symbol);
		order = order ?: strcmp(b[i].name, a[i].name);
		order = order ?: strcmp(b[i].file, a[i].file);
		order = order ?: COMPARE(a[i].flags, b[i].flags);
	}
	return order;
}

struct named_address *named_binary_store(struct named_binary *named, uint64_t address,
					 const struct source_frame *frames, size_t count)
{
	uint32_t index = idmap_intern(&named->address_ids, address, named->addresses.count);

	if (index == named->addresses.count)
		vec_add(&named->addresses)->address = address;

	struct named_address *entry = &named->addresses.at[index];

	if (entry->frame_count && compare_accounts(&named->frames.at[entry->first_frame],
						   entry->frame_count, frames, count) <= 0)
		return entry;
	entry->first_frame = named->frames.count;
	entry->frame_count = count;
	for (size_t i = 0; i < count; i++) {
		struct source_frame *copy = vec_add(&named->frames);

		*copy = frames[i];
		copy->name = strtab_string(&named->strings, copy->name);
		copy->symbol = strtab_string(&named->strings, copy->symbol);
		copy->file = strtab_string(&named->strings, copy->file);
	}
	return entry;
}

static struct binary *open_binary(struct named_binary *named, const struct names *names,
				  const struct module *module)
{
	if (named->binary || !is_binary_id(named->id, strlen(named->id)))
		return named->binary;

	while (!named->binary && named->tried_folders < names->folders.strings.count) {
		char *path =
			xformat("%s/" KEPT_FOLDER "/%s",
				names->folders.strings.at[named->tried_folders++].text, named->id);

		named->binary = binary_open(path, module);
		free(path);
	}
	if (!named->binary &&
	    strtab_find(&named->tried_paths, module->path, strlen(module->path)) == NONE)
		named->binary =
			binary_open(strtab_string(&named->tried_paths, module->path), module);
	return named->binary;
}

struct named_address *named_binary_ask(struct named_binary *named, const struct names *names,
				       const struct module *module, uint64_t address)
{
	uint32_t index = idmap_get(&named->address_ids, address);
	struct named_address *entry;

	if (index != NONE) {
		entry = &named->addresses.at[index];
	} else if (open_binary(named, names, module)) {
		const struct source_frame *frames;
		size_t count = binary_resolve(named->binary, address, &frames);

		entry = named_binary_store(named, address, frames, count);
	} else {
		return NULL;
	}
	entry->was_asked = true;
	return entry;
}

static const char *own_string(struct strtab *table, char *text)
{
	const char *copy = strtab_string(table, text);

	free(text);
	return copy;
}

/* One binary may go by several names, so the library's is added only now. */
static struct source_frame with_library(struct names *names, const struct module *module,
					struct source_frame frame)
{
	if (!*frame.symbol && frame.name[0] == '+')
		frame.name = own_string(&names->strings,
					xformat("%s%s", basename(module->path), frame.name));
	return frame;
}

static struct source_frame missing(struct names *names, const struct module *module,
				   uint64_t address)
{
	struct error err;

	if (binary_check_support(&err) < 0)
		strtab_string(&names->warnings, err.message);
	else if (!is_vdso(module->path))
		own_string(&names->warnings,
			   xformat("%s is gone or has changed, and this run holds no names for it: "
				   "its code is shown by address",
				   module->path));
	return (struct source_frame){
		own_string(&names->strings,
			   xformat("%s+0x%" PRIx64, basename(module->path), address)),
		.symbol = "", .file = ""};
}

static size_t resolve(void *context, const struct module *module, uint64_t address,
		      const struct source_frame **frames)
{
	struct names *names = context;
	struct named_binary *named = names_binary(names, module->build_id ?: "");
	const struct named_address *entry = named_binary_ask(named, names, module, address);

	names->answer.count = 0;
	if (!entry)
		*vec_add(&names->answer) = missing(names, module, address);
	for (size_t i = 0; entry && i < entry->frame_count; i++)
		*vec_add(&names->answer) =
			with_library(names, module, named->frames.at[entry->first_frame + i]);
	*frames = names->answer.at;
	return names->answer.count;
}

struct resolver names_resolver(struct names *names)
{
	return (struct resolver){resolve, names};
}

static int rising(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

bool named_binary_ask_all(struct named_binary *named, const struct names *names,
			  const struct module *module, struct addresses *addresses)
{
	/* Of the binaries that are being named at once, one at a time shows its progress. */
	static atomic_flag is_showing = ATOMIC_FLAG_INIT;
	bool shows = false;
	size_t done = 0;

	vec_sort(addresses, rising);
	while (done < addresses->count &&
	       named_binary_ask(named, names, module, addresses->at[done])) {
		done++;
		if ((shows = shows || !atomic_flag_test_and_set(&is_showing)))
			progress_show("naming functions", done, addresses->count);
	}
	if (shows) {
		progress_clear();
		atomic_flag_clear(&is_showing);
	}
	return done;
}

void names_prepare(struct names *names, const struct process *process)
{
	struct addresses addresses = {0};

	for (uint32_t id = 0; id < process->modules.count; id++) {
		const struct module *module = &process->modules.at[id];
		struct named_binary *named = names_binary(names, module->build_id ?: "");

		if (named->addresses.count || named->was_prepared)
			continue;
		named->was_prepared = true;
		addresses.count = 0;
		vec_each(frame, &process->frames)
			if (frame->module == id)
				*vec_add(&addresses) = frame->address;
		named_binary_ask_all(named, names, module, &addresses);
	}
	vec_release(&addresses);
}

const char *names_warning(const struct names *names, size_t index)
{
	return index < names->warnings.strings.count ? names->warnings.strings.at[index].text
						     : NULL;
}

struct source_frame names_function(struct names *names, const struct module *module,
				   uint64_t address)
{
	struct binary *binary =
		open_binary(names_binary(names, module->build_id ?: ""), names, module);

	if (!binary)
		return missing(names, module, address);
	return with_library(names, module, binary_function(binary, address));
}

void names_each_function(struct names *names, const struct module *module,
			 void (*visit)(void *context, uint64_t address,
				       const struct source_frame *function),
			 void *context)
{
	struct binary *binary =
		open_binary(names_binary(names, module->build_id ?: ""), names, module);

	if (binary)
		binary_each_function(binary, visit, context);
}
