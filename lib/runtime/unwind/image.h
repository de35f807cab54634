/*
 * image.h: finds the loaded binary that holds an address, by reading the loader's list without its
 * lock. The list may change meanwhile; that gives a failure, never a fault.
 */
#pragma once

#include "runtime/unwind/reader.h"

/* Where the search starts. */
struct loader {
	uintptr_t first_link; /* the main program's struct link_map */
	uintptr_t program_headers, program_header_count;
};

enum { BUILD_ID_LIMIT = 64 };

/* It has no padding: equal bytes mean the same binary at the same place. */
struct image {
	uintptr_t start, end;
	uintptr_t bias; /* an address less this is the one in the ELF file */
	uintptr_t first_mapping_end;
	uintptr_t eh_frame_hdr; /* 0 if it has none */
	uintptr_t tables_start, tables_end; /* the segment around eh_frame_hdr */
	uint64_t name_hash;
	uint64_t build_id_bytes;
	unsigned char build_id[BUILD_ID_LIMIT];
};

static inline bool image_holds(const struct image *image, uintptr_t address)
{
	return address - image->start < image->end - image->start;
}

/* Returns the address of the binary's struct link_map, or 0 if no binary holds the address. */
uintptr_t image_find(struct reader *reader, const struct loader *loader, uintptr_t address,
		     struct image *image);
/* Describes the binary of a struct link_map. */
bool image_read(struct reader *reader, const struct loader *loader, uintptr_t link,
		struct image *image);
/* The name that the loader was given, cut to fit; "" for the main program. Returns its length. */
size_t image_name(struct reader *reader, uintptr_t link, char *name, size_t size);
/* The struct link_map after this one, or 0. */
uintptr_t image_next_link(struct reader *reader, uintptr_t link);

enum { IMAGE_LIMIT = 8192 }; /* on a walk through the list, which may have become a loop */
