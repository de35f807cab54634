#include "runtime/mpi/hiding.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/mpi/library.h"

/* The addresses of the wrappers that are taken back. */
struct hidden {
	word *addresses;
	size_t count;
};

static word dynamic_value(const struct dl_phdr_info *binary, int tag)
{
	for (int i = 0; i < binary->dlpi_phnum; i++) {
		if (binary->dlpi_phdr[i].p_type != PT_DYNAMIC)
			continue;
		for (const ElfW(Dyn) *entry =
			     (const void *)(binary->dlpi_addr + binary->dlpi_phdr[i].p_vaddr);
		     entry->d_tag != DT_NULL; entry++)
			if (entry->d_tag == tag)
				return entry->d_un.d_val;
	}
	return 0;
}

/* The loader relocates these only where the dynamic section is writable. */
static void *dynamic_table(const struct dl_phdr_info *binary, int tag)
{
	word address = dynamic_value(binary, tag);

	return (void *)(address && address < binary->dlpi_addr ? address + binary->dlpi_addr
							       : address);
}

/* The PROT_ flags of an address once the binary is loaded; 0 if it lies outside. */
static int protection_at(const struct dl_phdr_info *binary, word address)
{
	word page_mask = -(word)getpagesize();
	int protection = 0;

	for (int i = 0; i < binary->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &binary->dlpi_phdr[i];
		word start = binary->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;

		if (segment->p_type == PT_GNU_RELRO && address >= start &&
		    address < (end & page_mask))
			return PROT_READ;
		if (segment->p_type == PT_LOAD && address >= start && address < end)
			protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
				     (segment->p_flags & PF_X ? PROT_EXEC : 0);
	}
	return protection;
}

static bool protect(const struct dl_phdr_info *binary, const void *start, size_t bytes,
		    bool writable)
{
	word page = (word)start & -(word)getpagesize();

	return !mprotect((void *)page, (word)start + bytes - page,
			 protection_at(binary, (word)start) | (writable ? PROT_WRITE : 0));
}

static int find_self(struct dl_phdr_info *binary, size_t size, void *self)
{
	(void)size;
	*(struct dl_phdr_info *)self = *binary;
	return protection_at(binary, (word)find_self) != 0;
}

static bool is_missing(void *scope, const char *name)
{
	return !strncmp(name + (*name == 'P'), "MPI_", strlen("MPI_")) && !dlsym(scope, name) &&
	       (scope == RTLD_NEXT || !dlsym(RTLD_NEXT, name));
}

/* The loader passes over a symbol whose value is 0. The caller frees the addresses. */
static struct hidden hide_symbols(void *scope)
{
	struct dl_phdr_info self;

	dl_iterate_phdr(find_self, &self);

	ElfW(Sym) *symbols = dynamic_table(&self, DT_SYMTAB);
	const char *names = dynamic_table(&self, DT_STRTAB);
	size_t count = ((const Elf32_Word *)dynamic_table(&self, DT_HASH))[1];
	struct hidden hidden = {calloc(count, sizeof(word))};
	bool writable = protect(&self, symbols, count * sizeof(*symbols), true);

	for (ElfW(Sym) *symbol = symbols; hidden.addresses && symbol < symbols + count; symbol++) {
		if (!symbol->st_value || !is_missing(scope, names + symbol->st_name))
			continue;
		hidden.addresses[hidden.count++] = self.dlpi_addr + symbol->st_value;
		if (writable)
			symbol->st_value = 0;
	}
	protect(&self, symbols, count * sizeof(*symbols), false);
	return hidden;
}

static bool is_hidden(const struct hidden *hidden, word address)
{
	for (size_t i = 0; i < hidden->count; i++)
		if (hidden->addresses[i] == address)
			return true;
	return false;
}

/* Those that are loaded already have had their weak references bound to us. */
static int clear_weak_references(struct dl_phdr_info *binary, size_t size, void *hidden)
{
	const ElfW(Rela) *relocations = dynamic_table(binary, DT_RELA);
	const ElfW(Sym) *symbols = dynamic_table(binary, DT_SYMTAB);
	size_t count = dynamic_value(binary, DT_RELASZ) / sizeof(*relocations);

	(void)size;
	/* The relative ones come first, and name no symbol. */
	for (size_t i = dynamic_value(binary, DT_RELACOUNT); i < count; i++) {
		const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		word *slot = (word *)(binary->dlpi_addr + relocations[i].r_offset);

		if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF ||
		    !is_hidden(hidden, *slot) || !protect(binary, slot, sizeof(*slot), true))
			continue;
		*slot = 0;
		protect(binary, slot, sizeof(*slot), false);
	}
	return 0;
}

SLOW_PATH void hide_missing_functions(void *scope)
{
	KEEP_ERRNO;
	static atomic_bool done;

	if (atomic_exchange(&done, true))
		return;

	struct hidden hidden = hide_symbols(scope);

	dl_iterate_phdr(clear_weak_references, &hidden);
	free(hidden.addresses);
}

/* A program may look before it calls anything. */
__attribute__((constructor)) static void hide_at_start(void)
{
	KEEP_ERRNO;

	if (dlsym(RTLD_NEXT, "PMPI_Comm_size"))
		hide_missing_functions(RTLD_NEXT);
	dlerror();
}
