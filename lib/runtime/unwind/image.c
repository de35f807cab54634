#include "runtime/unwind/image.h"

#include <limits.h>
#include <link.h>

enum { PROGRAM_HEADER_LIMIT = 256 };

static uintptr_t link_field(struct reader *reader, uintptr_t link, size_t offset)
{
	uintptr_t value;

	return reader_word(reader, link + offset, &value) ? value : 0;
}

uintptr_t image_next_link(struct reader *reader, uintptr_t link)
{
	return link_field(reader, link, offsetof(struct link_map, l_next));
}

size_t image_name(struct reader *reader, uintptr_t link, char *name, size_t size)
{
	uintptr_t text = link_field(reader, link, offsetof(struct link_map, l_name));
	size_t length = 0;
	uint64_t byte;

	while (length + 1 < size && reader_number(reader, text + length, 1, &byte) && byte)
		name[length++] = (char)byte;
	name[length] = '\0';
	return length;
}

static uint64_t hash_name(struct reader *reader, uintptr_t link)
{
	uintptr_t text = link_field(reader, link, offsetof(struct link_map, l_name));
	uint64_t hash = 0, byte;

	for (size_t i = 0; i < PATH_MAX && reader_number(reader, text + i, 1, &byte) && byte; i++)
		hash = (hash ^ byte) * 0x100000001b3;
	return hash;
}

static void read_build_id(struct reader *reader, const Elf64_Phdr *notes, struct image *image)
{
	uintptr_t start = image->bias + notes->p_vaddr;
	struct cursor cursor = {reader, start, start + (notes->p_memsz & 0xffff)};
	uintptr_t padding = notes->p_align == 8 ? 7 : 3;

	while (cursor.at != cursor.end) {
		uint64_t name_bytes = cursor_unsigned(&cursor, 4);
		uint64_t bytes = cursor_unsigned(&cursor, 4);
		uint64_t type = cursor_unsigned(&cursor, 4);
		uint64_t name = 0;

		reader_number(reader, cursor.at, 4, &name);
		cursor_skip(&cursor, name_bytes);
		cursor_skip(&cursor, -cursor.at & padding);
		if (type == NT_GNU_BUILD_ID && name == ('G' | 'N' << 8 | 'U' << 16) &&
		    bytes <= BUILD_ID_LIMIT && !cursor.failed &&
		    reader_bytes(reader, cursor.at, image->build_id, bytes))
			image->build_id_bytes = bytes;
		cursor_skip(&cursor, bytes);
		cursor_skip(&cursor, -cursor.at & padding);
	}
}

static void add_segment(const Elf64_Phdr *header, struct image *image)
{
	uintptr_t start = image->bias + header->p_vaddr, end = start + header->p_memsz;

	if (!image->end) {
		image->start = start;
		image->first_mapping_end = start + header->p_filesz;
	}
	image->end = end;
	if (header->p_flags & PF_R && image->eh_frame_hdr >= start && image->eh_frame_hdr < end) {
		image->tables_start = start;
		image->tables_end = start + header->p_filesz;
	}
}

static bool read_headers(struct reader *reader, uintptr_t headers, size_t count,
			 struct image *image)
{
	Elf64_Phdr header;

	if (count > PROGRAM_HEADER_LIMIT)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!reader_bytes(reader, headers + i * sizeof(header), &header, sizeof(header)))
			return false;
		if (header.p_type == PT_GNU_EH_FRAME)
			image->eh_frame_hdr = image->bias + header.p_vaddr;
		else if (header.p_type == PT_NOTE)
			read_build_id(reader, &header, image);
	}
	for (size_t i = 0; i < count; i++)
		if (reader_bytes(reader, headers + i * sizeof(header), &header, sizeof(header)) &&
		    header.p_type == PT_LOAD)
			add_segment(&header, image);
	return image->start < image->end;
}

bool image_read(struct reader *reader, const struct loader *loader, uintptr_t link,
		struct image *image)
{
	Elf64_Ehdr elf;

	*image = (struct image){0};
	image->bias = link_field(reader, link, offsetof(struct link_map, l_addr));
	image->name_hash = hash_name(reader, link);
	if (link == loader->first_link)
		return read_headers(reader, loader->program_headers, loader->program_header_count,
				    image);
	/* A library's first segment has the address 0, and starts with the ELF header. */
	return reader_bytes(reader, image->bias, &elf, sizeof(elf)) &&
	       !__builtin_memcmp(elf.e_ident, ELFMAG, SELFMAG) &&
	       read_headers(reader, image->bias + elf.e_phoff, elf.e_phnum, image);
}

uintptr_t image_find(struct reader *reader, const struct loader *loader, uintptr_t address,
		     struct image *image)
{
	uintptr_t link = loader->first_link, nearest = 0, nearest_bias = 0;

	if (image_read(reader, loader, link, image) && image_holds(image, address))
		return link;
	for (int i = 0; i < IMAGE_LIMIT && (link = image_next_link(reader, link)); i++) {
		uintptr_t bias = link_field(reader, link, offsetof(struct link_map, l_addr));

		if (bias <= address && bias > nearest_bias) {
			nearest = link;
			nearest_bias = bias;
		}
	}
	return nearest && image_read(reader, loader, nearest, image) && image_holds(image, address)
		       ? nearest
		       : 0;
}
