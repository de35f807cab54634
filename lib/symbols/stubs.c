/* stubs.c: names a stub of the procedure linkage table after the slot that it jumps through. */
#include <string.h>

#include "symbols/symtab.h"

enum { STUB_BYTES = 16, AARCH64_LONGEST_STUB_BYTES = 24 };

/* jmp *slot(%rip), perhaps after endbr64 and a bnd prefix. */
static uint64_t x86_slot(const Elf_Data *code, const GElf_Shdr *header, uint64_t offset)
{
	static const unsigned char endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
	const unsigned char *bytes = code->d_buf;
	uint64_t size = header->sh_entsize ?: STUB_BYTES, at = offset - offset % size;
	int32_t distance;

	if (at + sizeof(endbr64) < code->d_size && !memcmp(bytes + at, endbr64, sizeof(endbr64)))
		at += sizeof(endbr64);
	at += bytes[at] == 0xf2;
	if (at + 6 > code->d_size || bytes[at] != 0xff || bytes[at + 1] != 0x25)
		return 0;
	memcpy(&distance, bytes + at + 2, sizeof(distance));
	return header->sh_addr + at + 6 + distance;
}

/* adrp x16, page; ldr x17, [x16, offset], at or shortly before the instruction. */
static uint64_t aarch64_slot(const Elf_Data *code, const GElf_Shdr *header, uint64_t offset)
{
	offset -= offset % 4;
	for (uint64_t back = 0; back < AARCH64_LONGEST_STUB_BYTES && back <= offset; back += 4) {
		uint64_t at = offset - back;
		uint32_t words[2];

		if (at + sizeof(words) > code->d_size)
			continue;
		memcpy(words, (const char *)code->d_buf + at, sizeof(words));
		if ((words[0] & 0x9f00001f) != 0x90000010 || (words[1] & 0xffc003ff) != 0xf9400211)
			continue;

		uint32_t pages = (words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3);
		int64_t signed_pages = (int64_t)(pages ^ 0x100000) - 0x100000;

		return ((header->sh_addr + at) & ~UINT64_C(0xfff)) + signed_pages * 4096 +
		       (words[1] >> 10 & 0xfff) * 8;
	}
	return 0;
}

static const char *slot_target(const struct symtab *symtab, const char *relocations, uint64_t slot)
{
	Elf *elf = symtab->binary->elf;
	GElf_Shdr header, symbols_header;
	Elf_Data *data = elf_getdata(elf_file_section(symtab->binary, relocations, &header), NULL);
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		if (relocation.r_offset != slot)
			continue;

		Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
		uint64_t start;

		/* An indirect function has only the address of the code that chooses it. */
		if (!GELF_R_SYM(relocation.r_info))
			return symtab_find(symtab, relocation.r_addend, &start);
		if (!gelf_getshdr(symbols, &symbols_header) ||
		    !gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(relocation.r_info),
				 &symbol))
			return NULL;
		return elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
	}
	return NULL;
}

const char *symtab_stub_target(const struct symtab *symtab, uint64_t address)
{
	static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
	GElf_Ehdr file_header;

	if (!gelf_getehdr(symtab->binary->elf, &file_header))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		GElf_Shdr header;
		Elf_Data *code =
			elf_rawdata(elf_file_section(symtab->binary, sections[i], &header), NULL);

		if (!code || address - header.sh_addr >= code->d_size)
			continue;

		uint64_t slot = (file_header.e_machine == EM_AARCH64 ? aarch64_slot : x86_slot)(
			code, &header, address - header.sh_addr);

		if (!slot)
			return NULL;
		return slot_target(symtab, ".rela.plt", slot)
			       ?: slot_target(symtab, ".rela.dyn", slot);
	}
	return NULL;
}
