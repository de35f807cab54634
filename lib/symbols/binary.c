#include "symbols/binary.h"

#include <inttypes.h>

#include "symbols/debug_info.h"
#include "symbols/die_name.h"
#include "symbols/spelling.h"
#include "symbols/symtab.h"

struct lazy_library libdw = {"libdw.so.1"};

struct binary {
	struct elf_file file, debug_file;
	struct symtab symtab;
	struct debug_info *debug_info; /* NULL if there is none */
	bool debug_info_tried;

	struct strtab strings;
	struct idmap spellings; /* from where a symbol or an entry lies in memory to its string */
	struct strbuf text;
	VEC(struct source_frame) frames;
};

int binary_check_support(struct error *err)
{
	return lazy_load(&libdw, err) < 0 ? error_prefix(err, "functions have no names") : 0;
}

struct binary *binary_open(const char *file, const struct module *module)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));
	struct error ignored;

	if (binary_check_support(&ignored) < 0 ||
	    !elf_file_open(&binary->file, file, module->build_id)) {
		free(binary);
		return NULL;
	}
	if (!elf_file_has_lines(&binary->file))
		elf_file_open_debug(&binary->debug_file, &binary->file, module->path,
				    module->build_id);
	symtab_init(&binary->symtab, &binary->file, &binary->debug_file);
	return binary;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	debug_info_free(binary->debug_info);
	symtab_release(&binary->symtab);
	elf_file_close(&binary->debug_file);
	elf_file_close(&binary->file);
	strtab_release(&binary->strings);
	idmap_release(&binary->spellings);
	strbuf_release(&binary->text);
	vec_release(&binary->frames);
	free(binary);
}

static const struct location *locate(struct binary *binary, uint64_t address)
{
	const struct elf_file *file = binary->debug_file.elf ? &binary->debug_file : &binary->file;

	if (!binary->debug_info_tried && elf_file_has_lines(file))
		binary->debug_info = debug_info_new(file, &binary->strings);
	binary->debug_info_tried = true;
	if (!binary->debug_info)
		return NULL;
	if (debug_info_trim(binary->debug_info))
		idmap_release(&binary->spellings);
	return debug_info_locate(binary->debug_info, address);
}

static uint32_t take_text(struct binary *binary)
{
	uint32_t id =
		strtab_intern(&binary->strings, strbuf_text(&binary->text), binary->text.length);

	binary->text.length = 0;
	return id;
}

static const char *string(const struct binary *binary, uint32_t id)
{
	return binary->strings.strings.at[id].text;
}

static const char *symbol_stem(struct binary *binary, const char *symbol)
{
	return string(binary, strtab_intern(&binary->strings, symbol, symbol_stem_length(symbol)));
}

/* The name of a function's entry if there is one, else of its symbol. */
static const char *spell(struct binary *binary, Dwarf_Die *die, int language, const char *symbol)
{
	uint64_t key = (uintptr_t)(die ? die->addr : symbol);
	uint32_t id = idmap_get(&binary->spellings, key);

	if (id != NONE)
		return string(binary, id);
	if (die)
		die_spell_function(&binary->text, die, language);
	else
		spell_symbol(&binary->text, symbol, language <= 0 && binary->symtab.has_fortran);
	return string(binary, idmap_intern(&binary->spellings, key, take_text(binary)));
}

/* `symbol` is the symbol table's, for the outermost function; `die` may be NULL if it is not. */
static void name_frame(struct binary *binary, struct source_frame *frame, Dwarf_Die *die,
		       int language, const char *symbol)
{
	Dwarf_Die parent;

	if (die && debug_info_openmp_parent(binary->debug_info, die, &parent)) {
		die = &parent;
		if (symbol && symbol_is_orphan_body(symbol))
			symbol = NULL;
	}
	if (!die || (symbol && !is_fortran(language))) {
		frame->name = spell(binary, NULL, is_fortran(language) ? 0 : language, symbol);
	} else {
		frame->name = spell(binary, die, language, NULL);
		symbol = symbol ?: die_symbol(die) ?: dwarf_diename(die) ?: frame->name;
	}
	frame->symbol = symbol_stem(binary, symbol);
}

static struct source_frame frame_without_entry(struct binary *binary, uint64_t address,
					       const struct location *location)
{
	struct source_frame frame = {.symbol = "", .file = "", .flags = FRAME_NO_DEBUG_INFO};
	uint64_t start;
	const char *symbol = symtab_find(&binary->symtab, address, &start), *target;

	if (location && *location->file) {
		frame.file = location->file;
		frame.line = location->line;
		frame.flags = location->unoptimised ? FRAME_UNOPTIMISED : 0;
	}
	if (symbol) {
		name_frame(binary, &frame, NULL, location ? location->language : 0, symbol);
		return frame;
	}
	if ((target = symtab_stub_target(&binary->symtab, address))) {
		spell_symbol(&binary->text, target, binary->symtab.has_fortran);
		strbuf_add(&binary->text, "@plt");
		frame.symbol = symbol_stem(binary, target);
		frame.flags = 0;
	} else {
		strbuf_format(&binary->text, "+0x%" PRIx64, start);
	}
	frame.name = string(binary, take_text(binary));
	return frame;
}

static struct source_frame frame_of_scope(struct binary *binary, const struct location *location,
					  struct scope scope, const char *symbol)
{
	struct source_frame frame = {.file = scope.file, .line = scope.line};

	name_frame(binary, &frame, &scope.die, location->language, symbol);
	if (location->unoptimised)
		frame.flags = FRAME_UNOPTIMISED;
	return frame;
}

/*
 * Compilers inline a function's own split-off part, or an OpenMP body, back into it. Unlike a
 * recursive call, that stands at no line or at the function's first.
 */
static bool is_part_of_outer(struct scope *inner, const struct source_frame *frame,
			     const struct source_frame *outer, int language)
{
	const char *name = dwarf_diename(&inner->die) ?: "";
	bool is_same = frame->name == outer->name ||
		       (!is_cxx(language) && !strcmp(name, dwarf_diename(&inner[-1].die) ?: "?"));

	return is_same && (!outer->line || strchr(name, '.') ||
			   outer->line == die_number(&inner->die, DW_AT_decl_line));
}

size_t binary_resolve(struct binary *binary, uint64_t address, const struct source_frame **frames)
{
	const struct location *location = locate(binary, address);
	uint64_t start;
	const char *symbol = symtab_find(&binary->symtab, address, &start);

	binary->frames.count = 0;
	if (!location || !location->scopes.count) {
		*vec_add(&binary->frames) = frame_without_entry(binary, address, location);
		*frames = binary->frames.at;
		return 1;
	}
	vec_each(scope, &location->scopes) {
		size_t depth = binary->frames.count;
		struct source_frame frame =
			frame_of_scope(binary, location, *scope, depth ? NULL : symbol);

		if (depth && is_part_of_outer(scope, &frame, &binary->frames.at[depth - 1],
					      location->language)) {
			binary->frames.at[depth - 1].file = frame.file;
			binary->frames.at[depth - 1].line = frame.line;
			continue;
		}
		frame.flags |= depth ? FRAME_INLINED : 0;
		*vec_add(&binary->frames) = frame;
	}
	*frames = binary->frames.at;
	return binary->frames.count;
}

struct source_frame binary_function(struct binary *binary, uint64_t address)
{
	const struct location *location = locate(binary, address);
	uint64_t start;

	if (!location || !location->scopes.count)
		return frame_without_entry(binary, address, location);
	return frame_of_scope(
		binary, location,
		debug_info_definition(binary->debug_info, &location->scopes.at[0].die),
		symtab_find(&binary->symtab, address, &start));
}

void binary_each_function(struct binary *binary,
			  void (*visit)(void *context, uint64_t address,
					const struct source_frame *function),
			  void *context)
{
	vec_each(extent, &binary->symtab.extents) {
		const char *symbol = binary->symtab.symbols.at[extent->value].name;
		struct source_frame function = {.symbol = symbol_stem(binary, symbol), .file = ""};

		spell_symbol(&binary->text, symbol, binary->symtab.has_fortran);
		function.name = string(binary, take_text(binary));
		visit(context, extent->start, &function);
	}
}
