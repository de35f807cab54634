#include "symbols/elf_file.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/strbuf.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define DIGEST_PREFIX "crc-"

bool is_vdso(const char *path)
{
	return !strcmp(path, "[vdso]") || !strcmp(path, "linux-vdso.so.1");
}

bool is_binary_id(const char *text, size_t length)
{
	size_t prefix = has_prefix(text, DIGEST_PREFIX) ? strlen(DIGEST_PREFIX) : 0;

	return length > prefix && length < BINARY_ID_BYTES &&
	       prefix + strspn(text + prefix, "0123456789abcdef") >= length;
}

static Elf *open_own_vdso(void)
{
	ElfW(Ehdr) *image = (void *)getauxval(AT_SYSINFO_EHDR);

	if (!image)
		return NULL;
	return elf_memory((char *)image, image->e_shoff + image->e_shnum * image->e_shentsize);
}

bool elf_file_open(struct elf_file *file, const char *path, const char *id)
{
	char found[BINARY_ID_BYTES] = "";

	elf_version(EV_CURRENT);
	file->elf = NULL;
	file->fd = -1;
	file->path = xstrdup(path);
	if (is_vdso(path)) {
		file->elf = open_own_vdso();
	} else {
		/* A profile may name a pipe or a terminal. */
		file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (file->fd >= 0 && lseek(file->fd, 0, SEEK_END) > 0)
			file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	}
	if (elf_kind(file->elf) == ELF_K_ELF) {
		if (id)
			elf_file_id(file, found);
		if (!id || !strcmp(id, found))
			return true;
	}
	elf_file_close(file);
	return false;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	if (file->path && file->fd >= 0)
		close(file->fd);
	free(file->path);
	file->path = NULL;
	file->elf = NULL;
}

void elf_file_drop_pages(const struct elf_file *file)
{
	size_t size;
	char *bytes = elf_rawfile(file->elf, &size);
	void *trial = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file->fd, 0);

	/* If the file cannot be mapped, the bytes are libelf's only copy. */
	if (trial != MAP_FAILED && munmap(trial, 1) == 0 && bytes)
		madvise(bytes, size, MADV_DONTNEED);
}

static void write_hex(char id[BINARY_ID_BYTES], const unsigned char *bytes, size_t length)
{
	id[0] = '\0';
	for (size_t i = 0; i < MIN(length, (size_t)BINARY_ID_BYTES / 2); i++)
		snprintf(id + 2 * i, 3, "%02x", bytes[i]);
}

static uint32_t checksum(const struct elf_file *file, size_t *size)
{
	const char *bytes = elf_rawfile(file->elf, size);

	return bytes ? crc32_z(0, (const Bytef *)bytes, *size) : 0;
}

static bool find_id_note(Elf_Data *notes, char id[BINARY_ID_BYTES])
{
	size_t name_at, id_at;
	GElf_Nhdr note;

	for (size_t at = 0; (at = gelf_getnote(notes, at, &note, &name_at, &id_at));) {
		const unsigned char *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name_at, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			write_hex(id, bytes + id_at, note.n_descsz);
			return true;
		}
	}
	return false;
}

/* A debug file's segments hold nothing, and a binary need have no sections. */
static bool find_build_id(Elf *elf, char id[BINARY_ID_BYTES])
{
	GElf_Shdr header;
	GElf_Phdr segment;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    find_id_note(elf_getdata(section, NULL), id))
			return true;
	for (int i = 0; !elf_nextscn(elf, NULL) && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE &&
		    find_id_note(
			    elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
						 segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR),
			    id))
			return true;
	return false;
}

void elf_file_id(const struct elf_file *file, char id[BINARY_ID_BYTES])
{
	size_t size = 0;

	if (find_build_id(file->elf, id))
		return;

	uint32_t crc = checksum(file, &size);

	snprintf(id, BINARY_ID_BYTES, DIGEST_PREFIX "%08x%zx", crc, size);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const char *found;

		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    (found = elf_strptr(file->elf, names, header->sh_name)) && !strcmp(found, name))
			return section;
	}
	return NULL;
}

bool elf_file_has_lines(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".debug_line", &header) ||
	       elf_file_section(file, ".zdebug_line", &header);
}

/* A section that holds a path, a NUL, and `rest` to check the file by. Returns the path or NULL. */
static const char *read_link(const struct elf_file *file, const char *section,
			     const unsigned char **rest, size_t *rest_bytes)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, section, &header), NULL);

	if (!data || !data->d_buf || !(*rest = memchr(data->d_buf, 0, data->d_size)))
		return NULL;
	++*rest;
	*rest_bytes = data->d_size - strlen(data->d_buf) - 1;
	return data->d_buf;
}

static const char *debug_link(const struct elf_file *binary, uint32_t *crc)
{
	const unsigned char *rest;
	size_t bytes;
	const char *link = read_link(binary, ".gnu_debuglink", &rest, &bytes);

	if (!link || bytes < sizeof(*crc))
		return NULL;
	memcpy(crc, rest + bytes - sizeof(*crc), sizeof(*crc));
	return link;
}

static bool open_by_id(struct elf_file *file, const char *id)
{
	char *path =
		xformat(SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + strnlen(id, 2));
	bool found = elf_file_open(file, path, id);

	free(path);
	return found;
}

/* The length of a path's folder, with its last slash. */
static int folder_length(const char *path)
{
	return basename(path) - path;
}

/* Without a build id, only the link's checksum ties a debug file to its binary. */
static bool open_linked(struct elf_file *debug, const char *path, const char *id, uint32_t crc)
{
	size_t size;

	if (!has_prefix(id, DIGEST_PREFIX))
		return elf_file_open(debug, path, id);
	if (!elf_file_open(debug, path, NULL))
		return false;
	if (checksum(debug, &size) == crc)
		return true;
	elf_file_close(debug);
	return false;
}

bool elf_file_open_debug(struct elf_file *debug, const struct elf_file *binary, const char *path,
			 const char *id)
{
	static const struct {
		const char *root, *subfolder;
	} places[] = {{"", ""}, {"", ".debug/"}, {SYSTEM_DEBUG_FOLDER, ""}};
	uint32_t crc = 0;
	const char *link = debug_link(binary, &crc);
	char *kept = xformat("%s.debug", binary->path);
	bool found = open_by_id(debug, id) || (link && open_linked(debug, kept, id, crc));

	free(kept);
	for (size_t i = 0; link && !found && i < COUNT_OF(places); i++) {
		char *linked = xformat("%s%.*s%s%s", places[i].root, folder_length(path), path,
				       places[i].subfolder, link);

		found = strcmp(linked, path) != 0 && open_linked(debug, linked, id, crc);
		free(linked);
	}
	return found;
}

static const char *shared_link(const struct elf_file *debug, char id[BINARY_ID_BYTES])
{
	const unsigned char *build_id;
	size_t bytes;
	const char *link = read_link(debug, ".gnu_debugaltlink", &build_id, &bytes);

	if (link)
		write_hex(id, build_id, bytes);
	return link;
}

bool elf_file_shared_id(const struct elf_file *debug, char id[BINARY_ID_BYTES])
{
	return shared_link(debug, id);
}

bool elf_file_open_shared(struct elf_file *shared, const struct elf_file *debug)
{
	char id[BINARY_ID_BYTES];
	const char *link = shared_link(debug, id);

	if (!link)
		return false;
	if (open_by_id(shared, id))
		return true;

	char *real = realpath(debug->path, NULL);
	const char *from = real ? real : debug->path;
	char *kept = xformat("%.*s%s", folder_length(from), from, id);
	char *linked = xformat("%.*s%s", link[0] == '/' ? 0 : folder_length(from), from, link);
	bool found = elf_file_open(shared, kept, id) || elf_file_open(shared, linked, id);

	free(linked);
	free(kept);
	free(real);
	return found;
}
