#include "symbols/debug_info.h"

#include "symbols/die_name.h"
#include "symbols/extents.h"
#include "symbols/spelling.h"

enum index_depth { INDEX_NONE, INDEX_OUTER, INDEX_NESTED };

struct unit {
	Dwarf_Die die; /* has the lines */
	Dwarf_Die contents; /* the same, or its split part in a .dwo file */
	enum index_depth indexed;
	VEC(Dwarf_Die) functions;
	struct extents function_extents;
};

struct debug_info {
	Dwarf *dwarf, *shared_dwarf;
	struct elf_file shared_file;
	struct strtab *strings;
	VEC(struct unit) units;
	struct extents unit_extents;
	size_t units_read;
	struct unit *unit; /* of the last location */
	struct location location;
};

static void add_ranges(struct extents *extents, Dwarf_Die *die, uint64_t value)
{
	Dwarf_Addr base, start, end;

	/* The linker leaves code that it discarded at address 0, or at 1 in a list. */
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start > 1 && start < end)
			extents_add(extents, start, end, value);
}

/* clang writes no .debug_aranges, so ask each unit's first entry. */
static void index_units(struct debug_info *info)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	while (dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &die, NULL) == 0) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		add_ranges(&info->unit_extents, &die, info->units.count);
		vec_add(&info->units)->die = die;
	}
	extents_sort(&info->unit_extents);
}

/* Left to itself, libdw would take whatever file has the shared part's path. */
static bool attach_shared_part(struct debug_info *info, const struct elf_file *file)
{
	char id[BINARY_ID_BYTES];

	if (!elf_file_shared_id(file, id))
		return true;
	if (elf_file_open_shared(&info->shared_file, file))
		info->shared_dwarf = dwarf_begin_elf(info->shared_file.elf, DWARF_C_READ, NULL);
	if (info->shared_dwarf)
		dwarf_setalt(info->dwarf, info->shared_dwarf);
	return info->shared_dwarf;
}

struct debug_info *debug_info_new(const struct elf_file *file, struct strtab *strings)
{
	struct debug_info *info = xcalloc(1, sizeof(*info));

	info->strings = strings;
	info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!info->dwarf || !attach_shared_part(info, file)) {
		debug_info_free(info);
		return NULL;
	}
	index_units(info);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	vec_each(unit, &info->units) {
		vec_release(&unit->functions);
		vec_release(&unit->function_extents);
	}
	vec_release(&info->units);
	vec_release(&info->unit_extents);
	vec_release(&info->location.scopes);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared_dwarf);
	elf_file_close(&info->shared_file);
	free(info);
}

size_t debug_info_units_read(const struct debug_info *info)
{
	return info->units_read;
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
	/* gcc lists its switches, unless it was told not to. After LTO each function has its own.
	 */
	if (has_prefix(producer, "GNU "))
		return strstr(producer, " -") && !strstr(producer, "GIMPLE");
	/* clang lists none, but describes every call of just the functions that it optimised. */
	dwarf_cu_info(unit->die.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	return function && strstr(producer, "clang") && version >= 5 &&
	       dwarf_hasattr(function, DW_AT_frame_base) &&
	       !dwarf_hasattr(function, DW_AT_call_all_calls);
}

static void open_unit(struct unit *unit)
{
	uint8_t type = 0;

	dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &unit->contents, NULL, NULL, NULL);
	if (type != DW_UT_skeleton || !unit->contents.addr)
		unit->contents = unit->die;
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
	const struct extent *extent = extents_find(&info->unit_extents, address);
	struct location *location = &info->location;
	int line_number = 0;

	if (!extent)
		return NULL;

	struct unit *unit = info->unit = &info->units.at[extent->value];

	if (!unit->contents.addr) {
		open_unit(unit);
		info->units_read++;
	}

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
