/* foreign.c: groups other tools' files into processes. */
#include <inttypes.h>
#include <zlib.h>

#include "base/parallel.h"
#include "format/input/sources.h"

const struct importer *importer_of_job(const char *job)
{
	registry_each(importer, importer)
		if (has_prefix(job, importer->name) && job[strlen(importer->name)] == ':')
			return importer;
	return NULL;
}

/* The same origin may be spelt "a/x", "./a/x" or through a link. */
static void make_origin_absolute(struct foreign_file *file, char **folder, char **real_folder)
{
	char *origin = file->identity.origin;
	const char *name = basename(origin);
	char *its_folder = xformat("%.*s.", (int)(name - origin), origin);

	if (!*folder || strcmp(*folder, its_folder) != 0) {
		free(*real_folder);
		*real_folder = realpath(its_folder, NULL);
	}
	free(*folder);
	*folder = its_folder;
	file->identity.origin = xformat("%s/%s", *real_folder ?: its_folder, name);
	free(origin);
}

static int compare_jobs(const struct foreign_file *a, const struct foreign_file *b)
{
	return strcmp(a->importer->name, b->importer->name)
		       ?: strcmp(a->identity.origin, b->identity.origin);
}

static int compare_processes(const struct foreign_file *a, const struct foreign_file *b)
{
	return compare_jobs(a, b) ?: COMPARE(a->identity.rank, b->identity.rank) ?:
	       COMPARE(a->identity.context, b->identity.context);
}

static int compare_files(const void *left, const void *right)
{
	const struct foreign_file *a = left, *b = right;

	return compare_processes(a, b) ?: strcmp(a->identity.part ?: "", b->identity.part ?: "") ?:
	       COMPARE(a->identity.thread, b->identity.thread);
}

/* Of the text, whatever its line ends and compression. */
static int digest_file(const struct input_file *file, uint64_t *digest, struct error *err)
{
	struct lines lines;
	long held;

	if (input_file_open(file, &lines, err) < 0)
		return -1;
	for (; (held = lines_peek(&lines, 1, err)) > 0; lines.next = lines.end)
		for (const char *at = lines.next, *end; at < lines.end; at = end + 1) {
			end = memchr(at, '\r', lines.end - at) ?: lines.end;
			*digest = crc32_z(*digest, (const Bytef *)at, end - at);
		}
	lines_close(&lines);
	return held < 0 ? -1 : 0;
}

static int digest_source(void *context, size_t index, void **result, struct error *err)
{
	struct source_entry *source = &((struct sources *)context)->list.at[index];
	struct process *outline = source->outline;
	uint64_t digest = 0;

	(void)result;
	for (size_t i = 0; i < source->foreign_count; i++)
		if (digest_file(&source->foreign[i].file, &digest, err) < 0)
			return -1;
	if (source->foreign)
		outline->head.job = arena_format(&outline->arena, "%s:%08" PRIx64,
						 source->foreign->importer->name, digest);
	return 0;
}

/* A file named twice counts once; two different files cannot hold the same thread. */
static int drop_twins(struct sources *sources, struct error *err)
{
	size_t kept = 0;
	int status = 0;

	vec_each(file, &sources->foreign) {
		const struct foreign_file *twin = kept ? &sources->foreign.at[kept - 1] : NULL;
		uint64_t digests[2] = {0};

		if (status < 0 || !twin || compare_files(twin, file)) {
			sources->foreign.at[kept++] = *file;
			continue;
		}
		status = digest_file(&twin->file, &digests[0], err)
				 ?: digest_file(&file->file, &digests[1], err);
		if (status == 0 && digests[0] != digests[1])
			status = error_set(
				err, "%s and %s are of different jobs, as they hold the same rank",
				twin->file.name, file->file.name);
		import_identity_release(&file->identity);
	}
	sources->foreign.count = kept;
	return status;
}

static int survey(struct sources *sources, const struct foreign_file *first, size_t count,
		  const void **shared, struct error *err)
{
	struct survey *survey;
	int status = 0;

	if (count < 2 || !first->importer->survey)
		return 0;
	survey = vec_add(&sources->surveys);
	survey->importer = first->importer;
	for (size_t i = 0; status == 0 && i < count; i++) {
		struct lines lines;

		status = input_file_open(&first[i].file, &lines, err)
				 ?: first->importer->survey(&lines, &survey->shared, err);
		lines_close(&lines);
	}
	*shared = survey->shared;
	return status;
}

static int add_job(struct sources *sources, const struct foreign_file *first, size_t count,
		   struct error *err)
{
	const void *shared = NULL;
	struct source_entry *source = NULL;

	if (survey(sources, first, count, &shared, err) < 0)
		return -1;
	for (const struct foreign_file *file = first; file < first + count; file++) {
		if (!source || compare_processes(source->foreign, file)) {
			source = vec_add(&sources->list);
			*source = (struct source_entry){
				importer_new_process(file->importer, &file->identity), file->file,
				.foreign = file, .shared = shared};
			source->outline->head.job =
				arena_format(&source->outline->arena, "%s:%" PRId64,
					     file->importer->name, file->identity.context);
		}
		source->foreign_count++;
	}
	return 0;
}

int sources_group_foreign(struct sources *sources, struct error *err)
{
	char *folder = NULL, *real_folder = NULL;
	bool has_data = sources->list.count;
	bool needs_digests = sources->options.merging || sources->list.count;

	vec_each(file, &sources->foreign)
		make_origin_absolute(file, &folder, &real_folder);
	free(folder);
	free(real_folder);
	vec_each(file, &sources->foreign)
		has_data |= !file->is_empty;
	if (sources->foreign.count && !has_data)
		return error_set(
			err, "%s: the file is empty; a program that crashes leaves its trace so",
			sources->foreign.at->file.name);
	vec_sort(&sources->foreign, compare_files);
	if (drop_twins(sources, err) < 0)
		return -1;
	for (size_t first = 0, last = 0; first < sources->foreign.count; first = last) {
		while (last < sources->foreign.count &&
		       !compare_jobs(&sources->foreign.at[first], &sources->foreign.at[last]))
			last++;
		needs_digests |= first > 0;
		if (add_job(sources, &sources->foreign.at[first], last - first, err) < 0)
			return -1;
	}
	/* They hold no job's id. A digest tells a copy of a process from another job's. */
	if (!needs_digests || !sources->foreign.count)
		return 0;
	return parallel_run(&(struct parallel_job){sources->list.count, sources, digest_source},
			    err);
}
