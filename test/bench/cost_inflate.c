/* cost_inflate FILE: inflates the sections of a debug file that naming reads, and nothing more. */
#include <fcntl.h>
#include <gelf.h>
#include <string.h>

int main(int argc, char **argv)
{
	size_t names, inflated = 0;
	GElf_Shdr header;

	elf_version(EV_CURRENT);

	Elf *elf = argc > 1 ? elf_begin(open(argv[1], O_RDONLY), ELF_C_READ_MMAP, NULL) : NULL;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return 1;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED &&
		    !strstr(elf_strptr(elf, names, header.sh_name), ".debug_loc"))
			inflated += elf_compress(section, 0, 0) > 0;
	return !inflated;
}
