#include "symbols/debug_info.h"

#include "symbols/die_name.h"
#include "symbols/extents.h"
#include "symbols/spelling.h"

enum { FIRST_UNIT_LIMIT = 8 };

enum index_depth { INDEX_NONE, INDEX_OUTER, INDEX_NESTED };

struct unit {
	Dwarf_Die die; /* has the lines */
	Dwarf_Die contents; /* the same, or its split part in a .dwo file */
	enum index_depth indexed;
	VEC(Dwarf_Die) functions;
	struct extents function_extents;
};

struct debug_info {
	const struct elf_file *file;
	Dwarf *dwarf, *shared_dwarf;
	struct elf_file shared_file;
	struct strtab *strings;
	struct extents unit_extents; /* the values are the offsets of the units' first entries */
	bool has_asked_units;

	VEC(struct unit) units; /* those that have been read since the last trim */
	struct idmap unit_indexes, units_ever_read; /* by offset */
	size_t most_units, units_read_again;

	struct unit *unit; /* of the last location */
	struct location location;
};

/* The linker leaves code that it discarded at address 0, or at 1 in a list. */
static void add_range(struct extents *extents, uint64_t start, uint64_t end, uint64_t value)
{
	if (start > 1 && start < end)
		extents_add(extents, start, end, value);
}

static void add_ranges(struct extents *extents, Dwarf_Die *die, uint64_t value)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		add_range(extents, start, end, value);
}

static void read_unit_table(struct debug_info *info)
{
	Dwarf_Aranges *table;
	size_t count = 0;
	Dwarf_Addr start;
	Dwarf_Word length;
	Dwarf_Off unit;

	if (dwarf_getaranges(info->dwarf, &table, &count) != 0)
		return;
	for (size_t i = 0; i < count; i++)
		if (dwarf_getarangeinfo(dwarf_onearange(table, i), &start, &length, &unit) == 0)
			add_range(&info->unit_extents, start, start + length, unit);
	extents_sort(&info->unit_extents);
}

/* Slower than the table, but clang leaves its units out of that. */
static void ask_units(struct debug_info *info)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	info->has_asked_units = true;
	info->unit_extents.count = 0;
	while (dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &die, NULL) == 0)
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_ranges(&info->unit_extents, &die, dwarf_dieoffset(&die));
	extents_sort(&info->unit_extents);
}

/* libdw inflates every compressed section that it knows, whether or not it is asked about it. */
static void hide_unused_sections(const struct elf_file *file)
{
	static const char *const unused[] = {".debug_loc",   ".debug_loclists", ".debug_macinfo",
					     ".debug_macro", ".debug_frame",    ".debug_pubnames"};
	GElf_Shdr header;

	for (size_t i = 0; i < COUNT_OF(unused); i++) {
		Elf_Scn *section = elf_file_section(file, unused[i], &header);

		header.sh_type = SHT_NOBITS;
		if (section)
			gelf_update_shdr(section, &header);
	}
}

static Dwarf *begin_dwarf(const struct elf_file *file)
{
	hide_unused_sections(file);
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

static void begin_reading(struct debug_info *info)
{
	info->dwarf = begin_dwarf(info->file);
	if (info->dwarf && info->shared_dwarf)
		dwarf_setalt(info->dwarf, info->shared_dwarf);
}

static void end_reading(struct debug_info *info)
{
	vec_each(unit, &info->units) {
		vec_release(&unit->functions);
		vec_release(&unit->function_extents);
	}
	vec_release(&info->units);
	idmap_release(&info->unit_indexes);
	dwarf_end(info->dwarf);
}

/* Left to itself, libdw would take whatever file has the shared part's path. */
static bool open_shared_part(struct debug_info *info)
{
	char id[BINARY_ID_BYTES];

	if (!elf_file_shared_id(info->file, id))
		return true;
	if (elf_file_open_shared(&info->shared_file, info->file))
		info->shared_dwarf = begin_dwarf(&info->shared_file);
	return info->shared_dwarf;
}

struct debug_info *debug_info_new(const struct elf_file *file, struct strtab *strings)
{
	struct debug_info *info = xcalloc(1, sizeof(*info));

	*info = (struct debug_info){file, .strings = strings, .most_units = FIRST_UNIT_LIMIT};
	if (open_shared_part(info))
		begin_reading(info);
	if (!info->dwarf) {
		debug_info_free(info);
		return NULL;
	}
	read_unit_table(info);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	end_reading(info);
	idmap_release(&info->units_ever_read);
	vec_release(&info->unit_extents);
	vec_release(&info->location.scopes);
	dwarf_end(info->shared_dwarf);
	elf_file_close(&info->shared_file);
	free(info);
}

bool debug_info_trim(struct debug_info *info)
{
	if (info->units.count <= info->most_units)
		return false;

	/* If addresses keep coming back to the same units, forgetting costs more than it saves. */
	bool comes_back = info->units_read_again > info->most_units / 4;

	info->units_read_again = 0;
	if (comes_back) {
		info->most_units *= 2;
		return false;
	}
	end_reading(info);
	elf_file_drop_pages(info->file);
	begin_reading(info);
	return true;
}

static struct unit *read_unit(struct debug_info *info, uint64_t offset)
{
	uint32_t index = idmap_get(&info->unit_indexes, offset),
		 known = info->units_ever_read.count;
	struct unit unit = {0};
	uint8_t type = 0;

	if (index != NONE)
		return &info->units.at[index];
	if (!dwarf_offdie(info->dwarf, offset, &unit.die))
		return NULL;
	dwarf_cu_info(unit.die.cu, NULL, &type, NULL, &unit.contents, NULL, NULL, NULL);
	if (type != DW_UT_skeleton || !unit.contents.addr)
		unit.contents = unit.die;
	info->units_read_again += idmap_intern(&info->units_ever_read, offset, known) != known;
	index = idmap_intern(&info->unit_indexes, offset, info->units.count);
	*vec_add(&info->units) = unit;
	return &info->units.at[index];
}

static struct unit *find_unit(struct debug_info *info, uint64_t address)
{
	const struct extent *extent = extents_find(&info->unit_extents, address);

	if (!extent && !info->has_asked_units) {
		ask_units(info);
		extent = extents_find(&info->unit_extents, address);
	}
	return extent ? read_unit(info, extent->value) : NULL;
}

static void index_children(struct unit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > DIE_DEPTH_LIMIT)
		return;
	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration)) {
			add_ranges(&unit->function_extents, &die, unit->functions.count);
			*vec_add(&unit->functions) = die;
		}
		if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
		    unit->indexed == INDEX_NESTED)
			index_children(unit, &die, depth + 1);
	}
}

/* Most of a unit describes types, so look inside types and functions only when that is needed. */
static Dwarf_Die *find_function(struct unit *unit, uint64_t address)
{
	const struct extent *extent;

	while (!(extent = extents_find(&unit->function_extents, address))) {
		if (unit->indexed == INDEX_NESTED)
			return NULL;
		unit->indexed++;
		unit->functions.count = unit->function_extents.count = 0;
		index_children(unit, &unit->contents, 0);
		extents_sort(&unit->function_extents);
	}
	return &unit->functions.at[extent->value];
}

static const char *full_path(struct debug_info *info, const char *file)
{
	const char *folder = die_string(&info->unit->die, DW_AT_comp_dir);

	if (!file)
		return "";
	if (file[0] == '/' || !folder || has_prefix(file, folder))
		return strtab_string(info->strings, file);
	while (has_prefix(file, "./"))
		file += 2;

	char *joined = xformat("%s/%s", folder, file);
	const char *path = strtab_string(info->strings, joined);

	free(joined);
	return path;
}

/* The number counts in the files of the unit that the attribute stands in. */
static const char *file_attribute(struct debug_info *info, Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
		return "";
	if (unit.addr == info->unit->contents.addr)
		unit = info->unit->die;
	if (dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return "";
	return full_path(info, dwarf_filesrc(files, index, NULL, NULL));
}

struct scope debug_info_definition(struct debug_info *info, Dwarf_Die *function)
{
	return (struct scope){*function, file_attribute(info, function, DW_AT_decl_file),
			      die_number(function, DW_AT_decl_line)};
}

static bool find_inlined(Dwarf_Die *parent, uint64_t address, Dwarf_Die *found, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
			*found = die;
			return true;
		}
		if (tag == DW_TAG_lexical_block && depth < DIE_DEPTH_LIMIT &&
		    (dwarf_haspc(&die, address) > 0 ||
		     (!dwarf_hasattr(&die, DW_AT_low_pc) && !dwarf_hasattr(&die, DW_AT_ranges))) &&
		    find_inlined(&die, address, found, depth + 1))
			return true;
	}
	return false;
}

static void find_scopes(struct debug_info *info, Dwarf_Die *function, uint64_t address)
{
	struct location *location = &info->location;
	Dwarf_Die at = *function, inlined;

	while (location->scopes.count < DIE_DEPTH_LIMIT &&
	       find_inlined(&at, address, &inlined, 0)) {
		*vec_add(&location->scopes) =
			(struct scope){at, file_attribute(info, &inlined, DW_AT_call_file),
				       die_number(&inlined, DW_AT_call_line)};
		at = inlined;
	}
	*vec_add(&location->scopes) = (struct scope){at, location->file, location->line};
}

static bool is_unoptimised(struct unit *unit, Dwarf_Die *function)
{
	const char *producer = die_string(&unit->contents, DW_AT_producer) ?: "";
	const char *level = NULL;
	Dwarf_Half version = 0;

	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	if (level)
		return *level == '0';
	/* gcc lists its switches, unless told not to. After LTO each function has its own. */
	if (has_prefix(producer, "GNU "))
		return strstr(producer, " -") && !strstr(producer, "GIMPLE");
	/* clang lists none, but describes every call of just the functions that it optimised. */
	dwarf_cu_info(unit->die.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	return function && strstr(producer, "clang") && version >= 5 &&
	       dwarf_hasattr(function, DW_AT_frame_base) &&
	       !dwarf_hasattr(function, DW_AT_call_all_calls);
}

static bool starts_openmp_body(Dwarf_Die *function, uint64_t address)
{
	const char *name = function ? dwarf_diename(function) ?: die_symbol(function) : NULL;
	Dwarf_Addr base, start, end;

	return name && (symbol_is_orphan_body(name) || strstr(name, "._omp_fn.")) &&
	       dwarf_ranges(function, 0, &base, &start, &end) > 0 && start == address;
}

/* Several lines may share an address. At the start of an OpenMP body the first is the directive. */
static Dwarf_Line *first_line_at(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Lines *lines;
	size_t low = 0, high;

	if (dwarf_getsrclines(unit, &lines, &high) != 0)
		return NULL;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		Dwarf_Line *line = dwarf_onesrcline(lines, middle);
		Dwarf_Addr at = 0;
		bool ends_code = false;

		dwarf_lineaddr(line, &at);
		dwarf_lineendsequence(line, &ends_code);
		if (at < address || (at == address && ends_code))
			low = middle + 1;
		else
			high = middle;
	}
	return dwarf_onesrcline(lines, low);
}

const struct location *debug_info_locate(struct debug_info *info, uint64_t address)
{
	struct unit *unit = info->unit = find_unit(info, address);
	struct location *location = &info->location;
	int line_number = 0;

	if (!unit)
		return NULL;

	Dwarf_Die *function = find_function(unit, address);
	bool is_directive = starts_openmp_body(function, address);
	Dwarf_Line *line = is_directive ? first_line_at(&unit->die, address)
					: dwarf_getsrc_die(&unit->die, address);

	dwarf_lineno(line, &line_number);
	location->file = full_path(info, dwarf_linesrc(line, NULL, NULL));
	location->line = line_number;
	location->language = dwarf_srclang(&unit->contents);
	location->unoptimised = is_unoptimised(unit, function);
	location->scopes.count = 0;
	if (is_directive)
		*vec_add(&location->scopes) =
			(struct scope){*function, location->file, location->line};
	else if (function)
		find_scopes(info, function, address);
	return location;
}

/* clang does not nest a body in its function, so take the last one defined above it. */
static bool find_function_above(struct debug_info *info, Dwarf_Die *body, Dwarf_Die *parent)
{
	struct scope construct = debug_info_definition(info, body);
	uint64_t best_line = 0;

	vec_each(function, &info->unit->functions) {
		uint64_t line = die_number(function, DW_AT_decl_line);
		const char *name = dwarf_diename(function);

		/* Instances of a template share the line; each comes just before its bodies. */
		if (line > construct.line || line < best_line ||
		    (line == best_line && function->addr > body->addr) || !name ||
		    symbol_is_orphan_body(name) ||
		    file_attribute(info, function, DW_AT_decl_file) != construct.file)
			continue;
		best_line = line;
		*parent = *function;
	}
	return best_line;
}

bool debug_info_openmp_parent(struct debug_info *info, Dwarf_Die *body, Dwarf_Die *parent)
{
	const char *name = dwarf_diename(body) ?: die_symbol(body);
	Dwarf_Die inner = *body;

	if (!name)
		return false;
	if (symbol_is_orphan_body(name))
		return find_function_above(info, body, parent);
	while (name && strstr(name, "._omp_") && die_enclosing_function(&inner, parent)) {
		inner = *parent;
		name = dwarf_diename(parent);
	}
	return inner.addr != body->addr;
}
