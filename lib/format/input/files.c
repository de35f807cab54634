/* files.c: from the folders, labels and files that the user names to a list of files. */
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "base/scratch.h"
#include "format/import/text.h"
#include "format/input.h"
#include "format/input/sources.h"
#include "format/runs.h"

int input_file_open(const struct input_file *file, struct lines *lines, struct error *err)
{
	if (lines_open(lines, file->path, err) < 0)
		return -1;
	lines->name = file->name;
	return 0;
}

static bool is_profile(const char *name)
{
	return has_suffix(name, PROFILE_SUFFIX) || has_suffix(name, PROFILE_SUFFIX ".gz");
}

static bool is_metric_folder(const char *name)
{
	return has_prefix(name, "MULTI__");
}

/* The names that TAU, MADNESS and Legion give to a rank's files, and merge to its own. */
static bool is_of_a_rank(const char *file_name)
{
	struct text name = text_file_name(file_name);
	const char *mark = memrchr(name.at, '_', name.length);
	int64_t number;

	if (text_drop_prefix(&name, "profile.")) {
		for (int i = 0; i < 3; i++)
			if ((i && !text_drop_prefix(&name, ".")) ||
			    !text_take_digits(&name, &number))
				return false;
		return !name.length;
	}
	if (!mark || (name = text_from(name, mark + 1), !text_take_digits(&name, &number)))
		return false;
	if (text_drop_prefix(&name, "x"))
		return text_take_digits(&name, &number) && !name.length;
	return !name.length && has_prefix(file_name, "prof_");
}

static int add_folder(struct sources *sources, const char *folder, bool (*wanted)(const char *name),
		      struct error *err)
{
	DIR *dir = opendir(folder);
	int status = 0;

	if (!dir)
		return error_errno(err, "%s", folder);
	for (const struct dirent *entry; status == 0 && (entry = readdir(dir));) {
		const char *path;

		if (entry->d_name[0] == '.' || !wanted(entry->d_name))
			continue;
		path = arena_format(&sources->arena, "%s%s%s", folder,
				    has_suffix(folder, "/") ? "" : "/", entry->d_name);
		if (wanted == is_metric_folder)
			status = add_folder(sources, path, is_of_a_rank, err);
		else
			*vec_add(&sources->files) = (struct input_file){
				path, path, .in_run_folder = wanted == is_profile};
	}
	closedir(dir);
	return status;
}

static int by_file_name(const void *a, const void *b)
{
	const char *left = ((const struct input_file *)a)->name;
	const char *right = ((const struct input_file *)b)->name;

	return strverscmp(basename(left), basename(right)) ?: strcmp(left, right);
}

/* 1 if the folder holds profiles, 0 if not, or -1. */
static int try_folder(struct sources *sources, const char *folder, struct error *err)
{
	bool (*const kinds[])(const char *name) = {is_profile, is_metric_folder, is_of_a_rank};
	size_t known = sources->files.count;

	for (size_t i = 0; i < COUNT_OF(kinds) && sources->files.count == known; i++)
		if (add_folder(sources, folder, kinds[i], err) < 0)
			return -1;
	return sources->files.count > known;
}

/* The folder of the collection's run with that label, or of its newest. NULL if there is none. */
static const char *find_run(struct sources *sources, const char *collection, const char *label)
{
	struct run_list runs = {0};
	struct error ignored;
	const char *folder = NULL;

	if (runs_list(collection, &runs, &ignored) == 0 && runs.count) {
		const struct run_entry *entry =
			label ? runs_find(&runs, label) : &runs.at[runs.count - 1];

		folder = entry ? arena_string(&sources->arena, entry->folder) : NULL;
	}
	runs_release(&runs);
	return folder;
}

/* The copy is not compressed, so that any place in it is quick to reach. */
static int add_pipe(struct sources *sources, const char *input, struct error *err)
{
	struct lines lines;
	long held;
	int fd;

	if (!strcmp(input, "-") && isatty(STDIN_FILENO))
		return error_set(err, "standard input is a terminal; pipe a file into it");
	if ((fd = scratch_open(err)) < 0)
		return -1;
	*vec_add(&sources->descriptors) = fd;
	if (lines_open(&lines, input, err) < 0)
		return -1;
	for (; (held = lines_peek(&lines, 1, err)) > 0; lines.next = lines.end)
		if (write_all(fd, lines.next, held) < 0 &&
		    (held = error_errno(err, "%s: cannot set it aside in TMPDIR", lines.name)))
			break;
	*vec_add(&sources->files) = (struct input_file){
		lines.name, arena_format(&sources->arena, "/dev/fd/%d", fd), .set_aside = true};
	if (lines.cut)
		*vec_add(&sources->warnings) =
			arena_format(&sources->arena,
				     "%s is cut short; what precedes the cut counts", lines.name);
	lines_close(&lines);
	return held < 0 ? -1 : 0;
}

static int add_any_folder(struct sources *sources, const char *folder, struct error *err)
{
	int found = try_folder(sources, folder, err);
	const char *labelled = found ? NULL : find_run(sources, DEFAULT_COLLECTION, folder);

	if (labelled)
		found = try_folder(sources, folder = labelled, err);
	if (!sources->name.length)
		strbuf_add(&sources->name, folder);
	return found ? MIN(found, 0) : error_set(err, "%s: it holds no profile", folder);
}

static int add_input(struct sources *sources, const char *input, struct error *err)
{
	const char *folder = NULL;
	struct stat status = {0};

	if (strcmp(input, "-") != 0 && stat(input, &status) < 0) {
		int cause = errno;

		if (!(folder = find_run(sources, DEFAULT_COLLECTION, input)))
			return !strcmp(input, DEFAULT_COLLECTION)
				       ? error_set(err,
						   "there is no %s here; start with 'hpcprof run "
						   "COMMAND'",
						   input)
				       : error_set(err, "%s: %s, and no run has that label", input,
						   strerror(cause));
	} else if (S_ISDIR(status.st_mode)) {
		if (runs_refuse_hpctoolkit(input, err) < 0)
			return -1;
		if (run_folder_is(input) || !(folder = find_run(sources, input, NULL)))
			folder = input;
	} else if (S_ISREG(status.st_mode) && status.st_mode & S_IXUSR) {
		/* A run is often labelled after its program. */
		folder = find_run(sources, DEFAULT_COLLECTION, input);
	}
	if (folder)
		return add_any_folder(sources, folder, err);
	if (!sources->name.length)
		strbuf_add(&sources->name, input);
	if (S_ISCHR(status.st_mode) && strcmp(input, "/dev/stdin") != 0 &&
	    strcmp(input, "/dev/null") != 0)
		return error_set(err, "%s: it is a device, not a file", input);
	if (!S_ISREG(status.st_mode))
		return add_pipe(sources, input, err);
	*vec_add(&sources->files) = (struct input_file){input, input};
	return 0;
}

int sources_find_files(struct sources *sources, char *const *inputs, size_t count,
		       struct error *err)
{
	for (size_t i = 0; i < MAX(count, 1); i++)
		if (add_input(sources, count ? inputs[i] : DEFAULT_COLLECTION, err) < 0)
			return -1;
	if (count > 1)
		strbuf_format(&sources->name, " and %zu more", count - 1);
	vec_sort(&sources->files, by_file_name);
	return 0;
}

static bool is_merged_file(const char *path)
{
	static const char head[] = "hpcprof merged ";
	struct lines lines;
	struct error ignored;

	if (lines_open(&lines, path, &ignored) < 0)
		return false;
	bool is_merged = lines_peek(&lines, sizeof(head), &ignored) >= (long)sizeof(head) &&
			 has_prefix(lines.next, head);

	lines_close(&lines);
	return is_merged;
}

int input_spare(const char *path, char *const *inputs, size_t count, struct error *err)
{
	struct stat output, input;

	if (!strcmp(path, "-") || stat(path, &output) < 0 || !S_ISREG(output.st_mode))
		return 0;
	bool is_input = is_profile(path) || has_suffix(path, TIMELINE_SUFFIX) ||
			has_suffix(path, TIMELINE_SUFFIX ".gz") || is_merged_file(path);

	for (size_t i = 0; i < count; i++)
		is_input |= stat(inputs[i], &input) == 0 && input.st_dev == output.st_dev &&
			    input.st_ino == output.st_ino;
	return is_input ? error_set(err, "%s holds measurements, and is not overwritten", path) : 0;
}
