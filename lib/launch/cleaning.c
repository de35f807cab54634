#include "launch/cleaning.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/strbuf.h"
#include "format/input.h"
#include "format/runs.h"
#include "symbols/keep.h"
#include "symbols/names.h"

static bool has_own_name(const char *name)
{
	return strstr(name, PROFILE_SUFFIX) || strstr(name, TIMELINE_SUFFIX) ||
	       strstr(name, NAMES_SUFFIX);
}

/* A user's file may have such a name too, and so may a merged file that the user put here. */
static bool is_own_file(int folder, const char *path, const char *name)
{
	static const char *const banners[] = {"hpcprof profile ", "hpcprof timeline ",
					      "hpcprof names "};
	struct stat file;
	struct lines lines;
	struct error ignored;
	bool own = false;

	if (!has_own_name(name) || fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(file.st_mode))
		return false;
	/* A writer that was killed may have got no further. */
	if (!file.st_size)
		return true;
	if (lines_open(&lines, path, &ignored) < 0)
		return false;
	long length = lines_peek(&lines, 32, &ignored);

	for (size_t i = 0; i < COUNT_OF(banners); i++)
		own |= length >= (long)strlen(banners[i]) &&
		       !memcmp(lines.next, banners[i], strlen(banners[i]));
	lines_close(&lines);
	return own;
}

int run_folder_remove(const char *folder, struct error *err)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), status = 0;
	DIR *files = fd < 0 ? NULL : fdopendir(fd);

	if (!files)
		return error_errno(err, "cannot delete %s", folder);
	for (const struct dirent *file; status == 0 && (file = readdir(files));) {
		char *path = xformat("%s/%s", folder, file->d_name);

		if (is_own_file(fd, path, file->d_name) && unlinkat(fd, file->d_name, 0) < 0)
			status = error_errno(err, "cannot delete %s", path);
		free(path);
	}
	/* The run's own file goes last, so that a second try still knows the folder. */
	if (status == 0) {
		keep_drop(folder);
		leases_remove(folder);
		if (unlinkat(fd, RUN_FILE, 0) < 0)
			status = error_errno(err, "cannot delete %s/" RUN_FILE, folder);
	}
	closedir(files);
	return status < 0 ? -1 : rmdir(folder) == 0;
}

bool run_folder_has_profiles(const char *folder)
{
	DIR *files = opendir(folder);
	bool found = false;

	for (const struct dirent *file; !found && files && (file = readdir(files));)
		found = strstr(file->d_name, PROFILE_SUFFIX);
	if (files)
		closedir(files);
	return found;
}
