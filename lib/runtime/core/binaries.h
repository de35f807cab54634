/* binaries.h: the loader's list of binaries. Reading it takes the loader's lock. */
#pragma once

#include <link.h>
#include <stdint.h>

struct binary {
	uintptr_t start, size;
	unsigned order; /* its place in the order of loading */
	const char *path; /* "" for the program; NULL if there is no such binary */
};

struct binary_search {
	uintptr_t address; /* or 0, to go by the order */
	unsigned order, passed;
	struct binary found;
};

static inline int binary_match(struct dl_phdr_info *info, size_t size, void *context)
{
	struct binary_search *search = context;
	uintptr_t start = UINTPTR_MAX, end = 0;

	(void)size;
	for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
	     part++) {
		if (part->p_type != PT_LOAD)
			continue;
		if (start == UINTPTR_MAX)
			start = info->dlpi_addr + part->p_vaddr;
		end = info->dlpi_addr + part->p_vaddr + part->p_memsz;
	}
	if (search->address ? search->address < start || search->address >= end
			    : search->passed != search->order) {
		search->passed++;
		return 0;
	}
	search->found = (struct binary){start, end - start, search->passed, info->dlpi_name};
	return 1;
}

static inline struct binary binary_find(struct binary_search search)
{
	dl_iterate_phdr(binary_match, &search);
	return search.found;
}

static inline struct binary binary_at(const void *address)
{
	return binary_find((struct binary_search){.address = (uintptr_t)address});
}

static inline struct binary binary_numbered(unsigned order)
{
	return binary_find((struct binary_search){.order = order});
}
