/* exclusion.c: verdicts are kept for the whole collector, as its processes share their binaries. */
#include "collect/exclusion.h"

#include "format/select.h"
#include "symbols/elf_file.h"
#include "symbols/names.h"
#include "symbols/spelling.h"

enum { MOST_PATTERNS_NAMED = 10 };

struct instrumented_binary {
	select_set built_in;
	bool keeps_system_headers;
	bool calls_no_hook;
	bool lacks_files; /* a file list could not be applied to one of its functions */
	bool was_searched;
	struct idmap verdicts; /* by address */
};

static struct {
	struct names *names;
	struct select given; /* by --select */
	struct error failure; /* to read that */
	struct strtab binary_ids;
	VEC(struct instrumented_binary) binaries;
} known;

static void begin(const struct collector_config *config)
{
	struct error ignored;

	known.names = names_new();
	names_add_folder(known.names, config->folder, &ignored);
	if (config->settings.select_file &&
	    select_load(&known.given, config->settings.select_file, &known.failure) < 0)
		select_release(&known.given);
}

static void read_built_in(struct instrumented_binary *binary, const struct elf_file *file,
			  const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, SELECT_SECTION, &header);
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	if (!data || !data->d_buf)
		return;
	select_decode(&binary->built_in, name, data->d_buf, data->d_size);
	binary->keeps_system_headers = memmem(data->d_buf, data->d_size, SELECT_SYSTEM_HEADERS,
					      strlen(SELECT_SYSTEM_HEADERS));
}

static void read_symbols(struct instrumented_binary *binary, const struct elf_file *file,
			 const char *table)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, table, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "";

		if (symbol.st_shndx == SHN_UNDEF && !strcmp(name, "__cyg_profile_func_enter"))
			binary->calls_no_hook = false;
		/* clang instruments OpenMP's bodies, which would pass for calls of their hosts. */
		if (symbol_is_orphan_body(name) || strstr(name, ".omp_outlined"))
			idmap_intern(&binary->verdicts, symbol.st_value, true);
	}
}

static void read_binary(struct instrumented_binary *binary, const struct module *module,
			const char *run_folder)
{
	char *kept = xformat("%s/" KEPT_FOLDER "/%s", run_folder, module->build_id);
	struct elf_file file = {0};

	if (elf_file_open(&file, module->path, module->build_id) ||
	    elf_file_open(&file, kept, module->build_id)) {
		binary->calls_no_hook = true;
		read_symbols(binary, &file, ".dynsym");
		read_symbols(binary, &file, ".symtab");
		read_built_in(binary, &file, basename(module->path));
		elf_file_close(&file);
	}
	free(kept);
}

static struct instrumented_binary *binary_of(const struct target *target,
					     const struct module *module)
{
	const char *key = *module->build_id ? module->build_id : module->path;
	uint32_t id = strtab_intern(&known.binary_ids, key, strlen(key));

	if (!known.names)
		begin(target->config);
	if (id == known.binaries.count)
		read_binary(vec_add(&known.binaries), module, target->config->folder);
	return &known.binaries.at[id];
}

static const char *symbol_of(const struct source_frame *function)
{
	return function->symbol ? function->symbol : "";
}

static bool is_from_system_header(const struct source_frame *function)
{
	static const char *const paths[] = {SYSTEM_HEADER_PATHS};

	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (strstr(function->file, paths[i]))
			return true;
	return !*function->file &&
	       (has_prefix(function->name, "std::") || has_prefix(function->name, "__gnu_cxx::"));
}

static bool has_file_list(const struct select *select)
{
	return select->has_list[SELECT_FILE_EXCLUDE] || select->has_list[SELECT_FILE_INCLUDE];
}

/* Sets one bit for each verdict. */
static unsigned apply(struct select *select, struct instrumented_binary *binary,
		      const struct source_frame *function)
{
	unsigned verdicts = 1U << select_function(select, symbol_of(function), function->name);

	if (*function->file)
		verdicts |= 1U << select_file(select, function->file);
	else if (has_file_list(select))
		binary->lacks_files = true;
	return verdicts;
}

static bool decide(struct instrumented_binary *binary, const struct source_frame *function)
{
	if (has_prefix(symbol_of(function), "__hpcprof_MOD_"))
		return true;

	unsigned verdicts = apply(&known.given, binary, function);

	vec_each(select, &binary->built_in)
		verdicts |= apply(select, binary, function);
	if (verdicts & 1U << SELECT_REJECTS)
		return true;
	return !(verdicts & 1U << SELECT_NAMES) && !binary->keeps_system_headers &&
	       is_from_system_header(function);
}

bool exclusion_is_instrumented(struct target *target, uint32_t module)
{
	return !binary_of(target, &target->process->modules.at[module])->calls_no_hook;
}

bool exclusion_applies(struct target *target, uint32_t module_id, uint64_t address)
{
	const struct module *module = &target->process->modules.at[module_id];
	struct instrumented_binary *binary = binary_of(target, module);
	uint32_t verdict = idmap_get(&binary->verdicts, address);

	if (verdict != NONE)
		return verdict;

	struct source_frame function = names_function(known.names, module, address);

	return idmap_intern(&binary->verdicts, address, decide(binary, &function));
}

static bool has_unmatched(const struct select *select, bool of_files)
{
	vec_each(pattern, &select->patterns)
		if (!pattern->has_matched && (pattern->list >= SELECT_FILE_EXCLUDE) == of_files)
			return true;
	return false;
}

struct search {
	struct select *select;
	VEC(uint64_t) addresses;
};

static void try_function(void *context, uint64_t address, const struct source_frame *function)
{
	struct search *search = context;

	select_function(search->select, symbol_of(function), function->name);
	*vec_add(&search->addresses) = address;
}

/* A pattern is no mistake just because this process never called its function. */
static void search_uncalled(struct select *select, const struct module *module)
{
	struct search search = {select};

	if (has_unmatched(select, false) || has_unmatched(select, true))
		names_each_function(known.names, module, try_function, &search);
	for (size_t i = 0; i < search.addresses.count && has_unmatched(select, true); i++) {
		const char *file = names_function(known.names, module, search.addresses.at[i]).file;

		if (*file)
			select_file(select, file);
	}
	vec_release(&search.addresses);
}

static void warn_of_unmatched(struct process *process, const struct select *select,
			      const char *what)
{
	struct strbuf list = {0};
	size_t count = 0;

	vec_each(pattern, &select->patterns)
		if (!pattern->has_matched && count++ < MOST_PATTERNS_NAMED)
			strbuf_format(&list, "%s'%.200s'", list.length ? ", " : "", pattern->text);
	if (count > MOST_PATTERNS_NAMED)
		strbuf_format(&list, " and %zu more", count - MOST_PATTERNS_NAMED);
	if (count)
		process_warn(process, "%s%s: %zu pattern%s matched nothing: %s", what,
			     basename(select->name), count, count == 1 ? "" : "s",
			     strbuf_text(&list));
	strbuf_release(&list);
}

void exclusion_warn(struct target *target, const uint32_t *modules, size_t count)
{
	struct process *process = target->process;

	for (size_t i = 0; i < count; i++) {
		const struct module *module = &process->modules.at[modules[i]];
		struct instrumented_binary *binary = binary_of(target, module);

		if (!binary->was_searched) {
			search_uncalled(&known.given, module);
			vec_each(select, &binary->built_in)
				search_uncalled(select, module);
			binary->was_searched = true;
		}
		if (binary->lacks_files)
			process_warn(
				process,
				"file lists were not applied to the parts of %s that lack debug "
				"information; build them with -g",
				basename(module->path));
		/* A project builds one selection into its program and its libraries alike. */
		for (size_t k = 0; count == 1 && k < binary->built_in.count; k++)
			warn_of_unmatched(process, &binary->built_in.at[k],
					  "the selection built into ");
	}
	if (*known.failure.message)
		process_warn(process, "--select was not applied: %s", known.failure.message);
	vec_each(note, &known.given.notes)
		process_warn(process, "%s", *note);
	warn_of_unmatched(process, &known.given, "");
}
