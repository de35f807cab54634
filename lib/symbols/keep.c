#include "symbols/keep.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "base/strbuf.h"
#include "symbols/elf_file.h"

enum { QUICK_COPY_BYTES = 4 << 20 };

struct copy {
	int folder, from, to;
	off_t size;
	char *name, *part_name;
};

static bool belongs_to_system(const char *path, const struct elf_file *file)
{
	static const char *const folders[] = {"/bin/",     "/sbin/",     "/lib/",    "/lib64/",
					      "/usr/bin/", "/usr/sbin/", "/usr/lib", "/usr/share/"};
	struct stat status;

	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (has_prefix(path, folders[i]))
			return true;
	return fstat(file->fd, &status) < 0 || (status.st_uid == 0 && geteuid() != 0);
}

static void end_copy(struct copy *copy)
{
	close(copy->from);
	close(copy->folder);
	free(copy->name);
	free(copy->part_name);
	free(copy);
}

static void *run_copy(void *argument)
{
	struct copy *copy = argument;
	off_t done = 0;

	while (done < copy->size && sendfile(copy->to, copy->from, &done, copy->size - done) > 0)
		continue;
	if (close(copy->to) < 0 || done < copy->size ||
	    renameat(copy->folder, copy->part_name, copy->folder, copy->name) < 0)
		unlinkat(copy->folder, copy->part_name, 0);
	end_copy(copy);
	return NULL;
}

static int open_kept_folder(const char *run_folder, bool create)
{
	char *path = xformat("%s/" KEPT_FOLDER, run_folder);

	if (create)
		mkdir(path, 0777);
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	free(path);
	return folder;
}

/* The program may need the space more. */
static bool has_room(int folder, off_t bytes)
{
	struct statvfs disk;

	return fstatvfs(folder, &disk) == 0 && disk.f_bavail * disk.f_frsize / 10 > (uint64_t)bytes;
}

/* A link alone would not do: `cp new old` rewrites the very file that it shares. */
static void keep_file(const char *run_folder, const struct elf_file *file, const char *id,
		      const char *suffix)
{
	struct copy *copy = xcalloc(1, sizeof(*copy));
	struct stat status;
	pthread_t thread;

	copy->name = xformat("%s%s", id, suffix);
	copy->part_name = xformat("%s.part", copy->name);
	copy->folder = open_kept_folder(run_folder, true);
	copy->from = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	/* Of all the ranks, the one that creates the part makes the copy. */
	if (fstat(copy->from, &status) < 0 || faccessat(copy->folder, copy->name, F_OK, 0) == 0 ||
	    !has_room(copy->folder, status.st_size) ||
	    (copy->to = openat(copy->folder, copy->part_name,
			       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0644)) <
		    0) {
		end_copy(copy);
		return;
	}
	copy->size = status.st_size;
	if (copy->size > QUICK_COPY_BYTES) {
		(void)!linkat(AT_FDCWD, file->path, copy->folder, copy->name, AT_SYMLINK_FOLLOW);
		if (parallel_start_thread(&thread, run_copy, copy)) {
			pthread_detach(thread);
			return;
		}
	}
	run_copy(copy);
}

/* Whether the kernel says that the file which the process mapped no longer has this path. */
static bool was_replaced(pid_t pid, const char *path)
{
	char *maps_path = xformat("/proc/%d/maps", pid), *real = realpath(path, NULL);
	char *mark = xformat(" %s (deleted)\n", real ? real : path), *line = NULL;
	FILE *maps = fopen(maps_path, "re");
	bool replaced = false;
	size_t capacity = 0;

	while (maps && !replaced && getline(&line, &capacity, maps) > 0)
		replaced = strstr(line, mark);
	if (maps)
		fclose(maps);
	free(line);
	free(mark);
	free(real);
	free(maps_path);
	return replaced;
}

static bool open_loaded(struct elf_file *file, pid_t pid, const char *path, const char *build_id)
{
	if (!*build_id)
		return !was_replaced(pid, path) && elf_file_open(file, path, NULL);
	if (elf_file_open(file, path, build_id))
		return true;

	/* This still leads to the main program once its file is gone. */
	char *program = xformat("/proc/%d/exe", pid);
	bool found = elf_file_open(file, program, build_id);

	free(program);
	return found;
}

void keep_binary(const char *run_folder, pid_t pid, const char *path, const char *build_id,
		 struct kept_binary *kept)
{
	struct elf_file file, debug = {0}, shared = {0};
	char shared_id[BINARY_ID_BYTES];

	*kept = (struct kept_binary){0};
	if (is_binary_id(build_id, strlen(build_id)))
		snprintf(kept->id, sizeof(kept->id), "%s", build_id);
	if (!open_loaded(&file, pid, path, kept->id))
		return;
	elf_file_id(&file, kept->id);
	kept->has_lines =
		elf_file_has_lines(&file) ||
		(elf_file_open_debug(&debug, &file, path, kept->id) && elf_file_has_lines(&debug));
	if (!belongs_to_system(path, &file)) {
		const struct elf_file *described = debug.elf ? &debug : &file;

		keep_file(run_folder, &file, kept->id, "");
		if (debug.elf)
			keep_file(run_folder, &debug, kept->id, ".debug");
		if (elf_file_shared_id(described, shared_id) &&
		    elf_file_open_shared(&shared, described))
			keep_file(run_folder, &shared, shared_id, "");
	}
	elf_file_close(&shared);
	elf_file_close(&debug);
	elf_file_close(&file);
}

static bool is_kept_name(const char *name)
{
	const char *suffix = strchrnul(name, '.');

	if (!is_binary_id(name, suffix - name))
		return false;
	if (has_prefix(suffix, ".debug"))
		suffix += strlen(".debug");
	return !*suffix || !strcmp(suffix, ".part");
}

void keep_drop(const char *run_folder)
{
	DIR *folder = fdopendir(open_kept_folder(run_folder, false));
	char *path = xformat("%s/" KEPT_FOLDER, run_folder);

	/* A copy that ends during the first pass may rename its file out of that pass's sight. */
	for (int pass = 0; folder && pass < 2 && rmdir(path) < 0; pass++) {
		rewinddir(folder);
		for (struct dirent *entry; (entry = readdir(folder));)
			if (is_kept_name(entry->d_name))
				unlinkat(dirfd(folder), entry->d_name, 0);
	}
	if (folder) {
		closedir(folder);
		rmdir(path);
	}
	free(path);
}
