/* elf_file.h: opens binaries and their debug files, each only if its id is the one wanted. */
#pragma once

#include <gelf.h>

#include "symbols/keep.h"

/* All zeros is a closed one. Closing twice is fine. */
struct elf_file {
	Elf *elf;
	int fd; /* -1 for the vDSO */
	char *path;
};

/* `id` may be NULL, to take whatever is there. The vDSO is this process's own. */
bool elf_file_open(struct elf_file *file, const char *path, const char *id);
void elf_file_close(struct elf_file *file);
/* Gives back the memory of the parts that were read. They are read again when needed. */
void elf_file_drop_pages(const struct elf_file *file);

/* The build id, or else a digest of the whole file. */
void elf_file_id(const struct elf_file *file, char id[BINARY_ID_BYTES]);
/* Whether the text has the form of an id, and so is safe as a file's name. */
bool is_binary_id(const char *text, size_t length);
bool is_vdso(const char *path);

/* NULL if it is absent or has no bytes in this file. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
bool elf_file_has_lines(const struct elf_file *file);

/* The separate debug file of a binary that was loaded from `path`, by build id or by debug link. */
bool elf_file_open_debug(struct elf_file *debug, const struct elf_file *binary, const char *path,
			 const char *id);
/* Whether debug information has parts in a shared file, as dwz leaves it, and that one's id. */
bool elf_file_shared_id(const struct elf_file *debug, char id[BINARY_ID_BYTES]);
bool elf_file_open_shared(struct elf_file *shared, const struct elf_file *debug);
