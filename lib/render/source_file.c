#include "render/source_file.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>

static bool is_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static char *find_by_ending(const char *path, const char *folder)
{
	for (const char *ending = path; ending; ending = strchr(ending + 1, '/')) {
		char *candidate = xformat("%s/%s", folder, ending + (*ending == '/'));

		if (is_file(candidate))
			return candidate;
		free(candidate);
	}
	return NULL;
}

/* NULL too if several have the name, since the wrong one would put times beside other code. */
static char *find_by_name(const char *name, const char *folder)
{
	FTS *walk = fts_open((char *[]){(char *)folder, NULL},
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	char *found = NULL;
	size_t matches = 0;

	for (FTSENT *entry; walk && matches < 2 && (entry = fts_read(walk));)
		if (!strcmp(entry->fts_name, name) && is_file(entry->fts_path) && !matches++)
			found = xstrdup(entry->fts_path);
	if (walk)
		fts_close(walk);
	if (matches == 1)
		return found;
	free(found);
	return NULL;
}

char *source_file_find(const char *path, const struct cli_list *folders)
{
	char *found = NULL;

	if (!*path)
		return NULL;
	vec_each(folder, folders)
		found = found ? found : find_by_ending(path, *folder);
	vec_each(folder, folders)
		found = found ? found : find_by_name(basename(path), *folder);
	return found || !is_file(path) ? found : xstrdup(path);
}
