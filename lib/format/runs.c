#include "format/runs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/lines.h"
#include "base/output.h"
#include "format/profile.h"

enum { RUN_FORMAT = 1 };

static const struct {
	const char *name;
	size_t offset;
} text_records[] = {
	{"job", offsetof(struct run_entry, job)},
	{"tool", offsetof(struct run_entry, tool)},
	{"label", offsetof(struct run_entry, label)},
	{"command", offsetof(struct run_entry, command)},
};

static const char **text_of(const struct run_entry *entry, size_t record)
{
	return (const char **)((const char *)entry + text_records[record].offset);
}

bool run_folder_is(const char *path)
{
	static const char banner[] = "hpcprof run ";
	char *file = xformat("%s/" RUN_FILE, path), start[32];
	int fd = open(file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, start, sizeof(start));
	const char *found = memmem(start, MAX(length, 0), banner, strlen(banner));

	if (fd >= 0)
		close(fd);
	free(file);
	/* A job script may be named `run` too, and start with the same words. */
	return found && found + strlen(banner) < start + length && found - start <= 3 &&
	       strchr("123456789", found[strlen(banner)]);
}

/* An editor may add spaces to the end of a line, so those there do not count. */
static size_t unpadded_length(const char *text)
{
	size_t length = strlen(text);

	while (length && text[length - 1] == ' ')
		length--;
	return length;
}

static bool is_same_name(const char *unpadded, const char *name)
{
	size_t length = unpadded_length(name);

	return strlen(unpadded) == length && !memcmp(unpadded, name, length);
}

static int read_record(const struct lines *lines, char *line, struct run_entry *entry,
		       struct error *err)
{
	char *value = line, *end;

	strsep(&value, "\t");
	if (!value)
		return 0;
	value[unpadded_length(value)] = '\0';
	if (!strcmp(line, "start_unix_ns")) {
		entry->start_unix_ns = strtoll(value, &end, 10);
		if (end == value || *end)
			return lines_fail(lines, err, "expected a time, got '%s'", value);
	}
	for (size_t i = 0; i < COUNT_OF(text_records); i++) {
		if (strcmp(line, text_records[i].name) != 0)
			continue;
		long length = unescape_field(value, strlen(value));

		if (length < 0)
			return lines_fail(lines, err, "bad escape in the %s", line);
		*text_of(entry, i) = arena_copy(&entry->arena, value, length);
	}
	return 0;
}

static int run_folder_read(const char *folder, struct run_entry *entry, struct error *err)
{
	struct lines lines;
	char *line;
	size_t length;

	*entry = (struct run_entry){.job = "", .tool = "", .label = "", .command = ""};
	entry->folder = arena_string(&entry->arena, folder);
	if (lines_open(&lines, arena_format(&entry->arena, "%s/" RUN_FILE, folder), err) < 0)
		return -1;
	int status = format_read_banner(&lines, "run", RUN_FORMAT, err);

	while (status >= 0 && (status = lines_next(&lines, &line, &length, err)) > 0)
		status = read_record(&lines, line, entry, err);
	lines_close(&lines);
	return status;
}

static int write_run_file(const char *path, const struct run_entry *entry)
{
	struct strbuf text = {0};
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return -1;
	format_write_banner(&text, "run", RUN_FORMAT);
	strbuf_format(&text, "start_unix_ns\t%jd\n", (intmax_t)entry->start_unix_ns);
	for (size_t i = 0; i < COUNT_OF(text_records); i++) {
		const char *value = *text_of(entry, i);

		strbuf_format(&text, "%s\t", text_records[i].name);
		escape_field(&text, value ? value : "");
		strbuf_char(&text, '\n');
	}
	strbuf_add(&text, "end\n");
	int status = write_all(fd, text.data, text.length);

	strbuf_release(&text);
	return close(fd) < 0 ? -1 : status;
}

/* As mkdir -p. Changes the path meanwhile. */
static int make_folders(char *path)
{
	if (mkdir(path, 0777) == 0 || errno == EEXIST)
		return 0;
	char *slash = strrchr(path, '/');

	if (errno != ENOENT || !slash || slash == path)
		return -1;
	*slash = '\0';
	int status = make_folders(path);

	*slash = '/';
	return status < 0 || (mkdir(path, 0777) < 0 && errno != EEXIST) ? -1 : 0;
}

static char *draft_in(const char *collection, struct arena *paths)
{
	uint64_t unique = 0;

	getentropy(&unique, sizeof(unique));
	return arena_format(paths, "%s/.new-%jx", collection, (uintmax_t)unique);
}

/* Some file systems give this user's files another owner, which a new folder shows. */
static bool is_own_folder(const char *folder, const char *collection, struct arena *paths)
{
	struct stat found, made;

	if (lstat(folder, &found) < 0 || !S_ISDIR(found.st_mode))
		return false;
	if (found.st_uid == geteuid())
		return true;
	const char *probe = draft_in(collection, paths);
	bool is_own =
		mkdir(probe, 0700) == 0 && lstat(probe, &made) == 0 && made.st_uid == found.st_uid;

	rmdir(probe);
	return is_own;
}

/* Returns 1, or 0 if another wrapper was quicker, or -1. */
static int create_whole(const struct run_entry *entry, const char *collection, struct arena *paths,
			struct error *err)
{
	char *draft = draft_in(collection, paths);
	char *leases = arena_format(paths, "%s/" LEASE_FOLDER, draft);
	const char *file = arena_format(paths, "%s/" RUN_FILE, draft);

	if (make_folders(draft) == 0 && mkdir(leases, 0777) == 0 &&
	    write_run_file(file, entry) == 0 && rename(draft, entry->folder) == 0)
		return 1;
	int result = errno == ENOTEMPTY || errno == EEXIST
			     ? 0
			     : error_errno(err, "cannot write to %s", collection);

	unlink(file);
	rmdir(leases);
	rmdir(draft);
	return result;
}

int run_folder_create(const struct run_entry *entry, struct error *err)
{
	struct arena paths = {0};
	const char *slash = strrchr(entry->folder, '/');
	const char *collection =
		slash ? arena_copy(&paths, entry->folder, slash - entry->folder) : ".";
	struct stat found;
	int result = 0;

	/* Names of runs can be guessed, and a collection may lie where others can write. */
	if (lstat(collection, &found) == 0 && S_ISLNK(found.st_mode) && found.st_uid &&
	    found.st_uid != geteuid())
		result = error_set(err,
				   "%s is another user's link; name the folder that it leads to",
				   collection);
	else if (lstat(entry->folder, &found) < 0)
		result = create_whole(entry, collection, &paths, err);
	if (result == 0 && !is_own_folder(entry->folder, collection, &paths))
		result = error_set(err, "%s is in the way: it is not a folder of this user",
				   entry->folder);
	arena_release(&paths);
	return result;
}

static int compare_age(const void *first, const void *second)
{
	const struct run_entry *a = first, *b = second;
	int order = COMPARE(a->start_unix_ns, b->start_unix_ns);

	return order ? order : strcmp(a->folder, b->folder);
}

static void add_run(struct run_list *runs, const char *folder)
{
	struct run_entry *entry = vec_add(runs);
	struct error ignored;
	struct stat file;
	bool damaged = run_folder_read(folder, entry, &ignored) < 0;

	entry->damaged = damaged;
	if (!entry->start_unix_ns &&
	    stat(arena_format(&entry->arena, "%s/" RUN_FILE, folder), &file) == 0)
		entry->start_unix_ns = file.st_mtim.tv_sec * NS_PER_SECOND + file.st_mtim.tv_nsec;
}

int runs_list(const char *collection, struct run_list *runs, struct error *err)
{
	DIR *folder = opendir(collection);
	int length = strlen(collection);

	*runs = (struct run_list){0};
	if (!folder)
		return error_errno(err, "%s", collection);
	while (length > 0 && collection[length - 1] == '/')
		length--;
	for (const struct dirent *item; (item = readdir(folder));) {
		char *path = xformat("%.*s/%s", length, collection, item->d_name);
		struct stat kind;

		if (item->d_name[0] != '.' && item->d_type != DT_REG && lstat(path, &kind) == 0 &&
		    S_ISDIR(kind.st_mode) && run_folder_is(path))
			add_run(runs, path);
		free(path);
	}
	closedir(folder);
	vec_sort(runs, compare_age);
	return 0;
}

int runs_in(const char *path, struct run_list *runs, struct error *err)
{
	if (!run_folder_is(path))
		return runs_list(path, runs, err);
	*runs = (struct run_list){0};
	add_run(runs, path);
	return 0;
}

void runs_release(struct run_list *runs)
{
	vec_each(entry, runs)
		arena_release(&entry->arena);
	vec_release(runs);
}

const struct run_entry *runs_find(const struct run_list *runs, const char *label)
{
	const struct run_entry *labelled = NULL, *named = NULL;

	for (size_t i = 0; i < runs->count; i++) {
		const struct run_entry *entry = &runs->at[i];

		if (is_same_name(entry->label, label))
			labelled = entry;
		if (is_same_name(entry->job, label) || !strcmp(basename(entry->folder), label))
			named = entry;
	}
	return !unpadded_length(label) ? NULL : labelled ? labelled : named;
}

int runs_refuse_hpctoolkit(const char *folder, struct error *err)
{
	static const char *const marks[] = {"*.hpcrun", "*.hpctrace", "experiment.xml", "meta.db"};
	DIR *files = opendir(folder);
	bool found = false;

	if (!files)
		return 0;
	for (const struct dirent *file; !found && (file = readdir(files));)
		for (size_t i = 0; i < COUNT_OF(marks); i++)
			found |= fnmatch(marks[i], file->d_name, 0) == 0;
	closedir(files);
	if (!found)
		return 0;
	return error_set(err,
			 "%s holds HPCToolkit's data. HPCToolkit has an unrelated program that is "
			 "also called hpcprof: put its bin folder first in PATH",
			 folder);
}
