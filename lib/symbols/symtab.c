#include "symbols/symtab.h"

#include "base/strbuf.h"

static void read_unwind_index(struct symtab *symtab)
{
	/* Version 1 and the encodings that every linker writes. */
	static const unsigned char usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					      DW_EH_PE_datarel | DW_EH_PE_sdata4};
	enum { HEAD_BYTES = 12 };
	GElf_Shdr header;
	Elf_Data *data =
		elf_rawdata(elf_file_section(symtab->binary, ".eh_frame_hdr", &header), NULL);

	if (!data || data->d_size < HEAD_BYTES || (uintptr_t)data->d_buf % sizeof(int32_t) ||
	    memcmp(data->d_buf, usual, sizeof(usual)) != 0)
		return;
	symtab->unwind_base = header.sh_addr;
	symtab->unwind_index = (const void *)((const char *)data->d_buf + HEAD_BYTES);
	symtab->unwind_count = MIN((data->d_size - HEAD_BYTES) / sizeof(*symtab->unwind_index),
				   ((const uint32_t *)data->d_buf)[2]);
	symtab->unwind_rules = dwarf_getcfi_elf(symtab->binary->elf);
}

static bool find_unwind_start(const struct symtab *symtab, uint64_t address, uint64_t *start)
{
	size_t low = 0, high = symtab->unwind_count;
	Dwarf_Frame *rules;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symtab->unwind_base + symtab->unwind_index[middle][0] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	/* The index has no ends: only the rules tell a function from the gap after it. */
	if (!low || dwarf_cfi_addrframe(symtab->unwind_rules, address, &rules) != 0)
		return false;
	free(rules);
	*start = symtab->unwind_base + symtab->unwind_index[low - 1][0];
	return true;
}

static void note_import(struct symtab *symtab, const char *name)
{
	static const char *const fortran_runtimes[] = {"_gfortran_", "for_write_", "for_set_",
						       "_FortranA"};

	for (size_t i = 0; i < COUNT_OF(fortran_runtimes); i++)
		if (has_prefix(name, fortran_runtimes[i]))
			symtab->has_fortran = true;
}

static void note_source_file(struct symtab *symtab, const char *name)
{
	const char *suffix = strrchr(name, '.');

	if (suffix && !strncasecmp(suffix, ".f", 2))
		symtab->has_fortran = true;
}

static bool read_symbols(struct symtab *symtab, const struct elf_file *file, const char *table)
{
	GElf_Shdr header, home;
	GElf_Sym symbol;
	Elf_Data *data = elf_getdata(elf_file_section(file, table, &header), NULL);

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
		int type = GELF_ST_TYPE(symbol.st_info);
		bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
		uint64_t end = symbol.st_value + symbol.st_size;

		if (!name || !*name)
			continue;
		if (type == STT_FILE)
			note_source_file(symtab, name);
		if (symbol.st_shndx == SHN_UNDEF) {
			note_import(symtab, name);
			continue;
		}
		/* Assembly often leaves the type out; a local symbol like that is only a label. */
		if (type != STT_FUNC && type != STT_GNU_IFUNC && (type != STT_NOTYPE || is_local))
			continue;
		if (!symbol.st_size || type == STT_NOTYPE) {
			if (!gelf_getshdr(elf_getscn(file->elf, symbol.st_shndx), &home) ||
			    !(home.sh_flags & SHF_EXECINSTR))
				continue;
			if (!symbol.st_size)
				end = home.sh_addr + home.sh_size;
		}
		extents_add(&symtab->extents, symbol.st_value, end, symtab->symbols.count);
		*vec_add(&symtab->symbols) = (struct symbol){name, is_local, symbol.st_size != 0};
	}
	return data;
}

/* Of two names for one address, the one that a programmer would know: malloc, not __libc_malloc. */
static bool is_better_alias(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(b->is_sized, a->is_sized);

	/* A version like cfree@GLIBC_2.2.5, with one @, is an obsolete name. */
	order = order
			?: COMPARE(strchr(a->name, '@') && !strstr(a->name, "@@"),
				   strchr(b->name, '@') && !strstr(b->name, "@@"));
	order = order ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	order = order ?: COMPARE(a->is_local, b->is_local);
	order = order ?: COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return (order ?: strcmp(a->name, b->name)) < 0;
}

/* A symbol without a size runs to the next, but only in a table that has them all. */
static void settle_extents(struct symtab *symtab, bool is_complete)
{
	const struct symbol *symbols = symtab->symbols.at;
	struct extent *extents;
	size_t count = 0;

	extents_sort(&symtab->extents);
	extents = symtab->extents.at;
	vec_each(extent, &symtab->extents) {
		if (!count || extents[count - 1].start != extent->start)
			extents[count++] = *extent;
		else if (is_better_alias(&symbols[extent->value],
					 &symbols[extents[count - 1].value]))
			extents[count - 1] = *extent;
	}
	symtab->extents.count = count;
	for (size_t i = 0; i < count; i++) {
		if (!symbols[extents[i].value].is_sized && !is_complete)
			extents[i].end = extents[i].start + 1;
		else if (!symbols[extents[i].value].is_sized && i + 1 < count)
			extents[i].end = MIN(extents[i].end, extents[i + 1].start);
		extents[i].reach = MAX(extents[i].end, i ? extents[i - 1].reach : 0);
	}
}

/* A stripped library like the BLAS shows its language only in the form of its names. */
static bool names_look_like_fortran(const struct symtab *symtab)
{
	enum { ENOUGH_NAMES = 20 };
	size_t count = 0;

	vec_each(symbol, &symtab->symbols)
		count += symbol->name[0] != '_' && has_suffix(symbol->name, "_");
	return count >= ENOUGH_NAMES && count >= symtab->symbols.count / 4;
}

void symtab_init(struct symtab *symtab, const struct elf_file *binary, const struct elf_file *debug)
{
	*symtab = (struct symtab){.binary = binary};

	bool is_complete = (debug->elf && read_symbols(symtab, debug, ".symtab")) ||
			   read_symbols(symtab, binary, ".symtab");

	if (!is_complete) {
		read_symbols(symtab, binary, ".dynsym");
		symtab->has_fortran |= names_look_like_fortran(symtab);
	}
	settle_extents(symtab, is_complete);
	read_unwind_index(symtab);
}

void symtab_release(struct symtab *symtab)
{
	if (symtab->unwind_rules)
		dwarf_cfi_end(symtab->unwind_rules);
	vec_release(&symtab->symbols);
	vec_release(&symtab->extents);
}

const char *symtab_find(const struct symtab *symtab, uint64_t address, uint64_t *start)
{
	const struct extent *extent = extents_find(&symtab->extents, address);

	if ((!extent || !symtab->symbols.at[extent->value].is_sized) &&
	    find_unwind_start(symtab, address, start)) {
		if (!extent || extent->start < *start)
			extent = extents_find(&symtab->extents, *start);
		if (!extent || extent->start < *start)
			return NULL;
	}
	*start = extent ? extent->start : address;
	return extent ? symtab->symbols.at[extent->value].name : NULL;
}
