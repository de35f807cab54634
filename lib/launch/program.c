#include "launch/program.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/memory.h"
#include "launch/system.h"

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

static bool is_executable(const char *path)
{
	struct stat file;

	if (stat(path, &file) < 0)
		return false;
	errno = S_ISDIR(file.st_mode) ? EISDIR : EACCES;
	return S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

char *program_find(const char *name, bool as_launcher)
{
	if (strchr(name, '/'))
		return is_executable(name) ? xstrdup(name) : NULL;
	const char *search = getenv("PATH"), *more = getenv("OMPI_exec_path");
	char *folders =
		xformat("%s%s%s%s", as_launcher && more ? more : "", as_launcher && more ? ":" : "",
			search ? search : "/bin:/usr/bin", as_launcher ? ":." : "");
	char *rest = folders, *path = NULL;
	int failure = ENOENT;

	for (const char *folder; !path && (folder = strsep(&rest, ":"));) {
		path = xformat("%s/%s", *folder ? folder : ".", name);
		if (is_executable(path))
			break;
		if (errno == EACCES && access(path, F_OK) == 0)
			failure = EACCES;
		free(path);
		path = NULL;
	}
	free(folders);
	errno = failure;
	return path;
}

bool program_is_script(const char *path)
{
	struct strbuf start = {0};
	bool is_script = has_prefix(system_read(&start, "%s", path), "#!");

	strbuf_release(&start);
	return is_script;
}

static bool is_mpi_library(const char *name)
{
	return has_prefix(name, "libmpi.") || has_prefix(name, "libmpi_") ||
	       has_prefix(name, "libmpich") || has_prefix(name, "libmpifort");
}

static bool is_system_library(const char *name)
{
	static const char *const known[] = {
		"libc.so",        "libm.so",     "libdl.so",   "librt.so",    "libpthread.so",
		"libstdc++.so",   "libgcc_s.so", "libgomp.so", "libomp.so",   "libgfortran.so",
		"libquadmath.so", "libmvec.so",  "libz.so",    "libtinfo.so", "libselinux.so",
		"libexpat.so",    "ld-linux"};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (has_prefix(name, known[i]))
			return true;
	return false;
}

/* Only the loader knows where libraries are found. Listing them runs none of their code. */
static bool loader_lists_mpi(const char *loader, const char *path)
{
	struct strbuf command = {0};
	char line[1024];
	bool found = false;

	strbuf_add(&command, "exec ");
	escape_shell(&command, loader);
	strbuf_add(&command, " --list ");
	escape_shell(&command, path);
	strbuf_add(&command, " 2>/dev/null </dev/null");
	FILE *listing = popen(strbuf_text(&command), "re");

	while (listing && fgets(line, sizeof(line), listing))
		found |= is_mpi_library(line + strspn(line, " \t"));
	if (listing)
		pclose(listing);
	strbuf_release(&command);
	return found;
}

/* Returns whether it needs libraries that may bring an MPI with them. */
static bool inspect_sections(Elf *elf, struct program_traits *traits)
{
	bool has_own_libraries = false;
	GElf_Shdr header;
	GElf_Dyn entry;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		bool dynamic = header.sh_type == SHT_DYNAMIC,
		     symbols = header.sh_type == SHT_DYNSYM;
		Elf_Data *data = dynamic || symbols ? elf_getdata(section, NULL) : NULL;
		const char *name;

		for (int i = 0; dynamic && gelf_getdyn(data, i, &entry); i++)
			if (entry.d_tag == DT_NEEDED &&
			    (name = elf_strptr(elf, header.sh_link, entry.d_un.d_val))) {
				traits->links_mpi |= is_mpi_library(name);
				has_own_libraries |= !is_system_library(name);
			}
		for (int i = 0; symbols && gelf_getsym(data, i, &symbol); i++)
			if (symbol.st_shndx == SHN_UNDEF &&
			    GELF_ST_BIND(symbol.st_info) == STB_WEAK &&
			    (name = elf_strptr(elf, header.sh_link, symbol.st_name)))
				traits->probes_mpi |=
					has_prefix(name, "MPI_") || has_prefix(name, "PMPI_");
	}
	return has_own_libraries;
}

/* NULL for a static program. */
static const char *loader_of(Elf *elf)
{
	size_t size;
	const char *bytes = elf_rawfile(elf, &size);
	GElf_Phdr segment;

	for (int i = 0; bytes && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP && segment.p_offset < size &&
		    memchr(bytes + segment.p_offset, '\0', size - segment.p_offset))
			return bytes + segment.p_offset;
	return NULL;
}

static bool gains_privileges(const char *path)
{
	struct stat file;

	if (stat(path, &file) < 0)
		return false;
	return (file.st_mode & S_ISUID && file.st_uid != getuid()) ||
	       (file.st_mode & S_ISGID && file.st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

struct program_traits program_inspect(const char *path)
{
	struct program_traits traits = {0};
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	GElf_Ehdr header;

	elf_version(EV_CURRENT);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (elf && gelf_getehdr(elf, &header)) {
		const char *loader = loader_of(elf);

		traits.foreign = header.e_machine != OWN_MACHINE ||
				 gelf_getclass(elf) != ELFCLASS64 ||
				 (loader && strstr(loader, "musl"));
		if (!loader)
			traits.obstacle = "is statically linked";
		else if (traits.foreign)
			traits.obstacle = "is built for another processor or C library";
		else if (inspect_sections(elf, &traits) && !traits.links_mpi)
			traits.links_mpi = loader_lists_mpi(loader, path);
	}
	if (gains_privileges(path))
		traits.obstacle = "is setuid, or gains other privileges";
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	return traits;
}
