/*
 * jobs.c: makes sure that the sources are of one job, or numbers their jobs as repeats.
 *
 * Leaves each process once, each world together, and a world in process_compare() order.
 */
#include <inttypes.h>

#include "format/input/sources.h"

/* Of two copies of a process, the later checkpoint comes first, and is kept. */
static int compare_sources(const void *left, const void *right)
{
	const struct source_entry *a = left, *b = right;

	return process_compare(&a->outline->head, &b->outline->head) ?:
	       COMPARE(b->outline->head.wall_ns, a->outline->head.wall_ns) ?:
	       COMPARE(a->outline->cut, b->outline->cut) ?: COMPARE(a->order, b->order);
}

static bool same_process(const struct process_head *a, const struct process_head *b)
{
	if (!importer_of_job(a->job))
		return !process_compare(a, b);
	/* The rest of a foreign process's head is not known until it is read. */
	return a->rank == b->rank && a->repeat == b->repeat && !strcmp(a->job, b->job);
}

static void drop_copies(struct sources *sources)
{
	size_t kept = 0;

	vec_sort(&sources->list, compare_sources);
	vec_each(source, &sources->list)
		if (kept &&
		    same_process(&sources->list.at[kept - 1].outline->head, &source->outline->head))
			process_free(source->outline);
		else
			sources->list.at[kept++] = *source;
	sources->list.count = kept;
}

static int different_jobs(const struct sources *sources, const struct source_entry *a,
			  const struct source_entry *b, struct error *err)
{
	const struct importer *importer = importer_of_job(a->outline->head.job);
	bool rankless = importer && a->outline->head.rank < 0 && b->outline->head.rank < 0;

	return error_set(err, "%s and %s are of different jobs; if these are repeats of one, %s%s",
			 a->file.name, b->file.name,
			 sources->options.merging ? "add --repeats"
						  : "join them with 'hpcprof merge --repeats'",
			 rankless   ? "; if they are its ranks, put rank0, rank1... in their names"
			 : importer ? "; if they are its ranks, gather them in one folder"
				    : "");
}

static bool are_of_one_job(const struct source_entry *a, const struct source_entry *b)
{
	const struct process_head *first = &a->outline->head, *second = &b->outline->head;
	const struct importer *importer = importer_of_job(first->job);

	if (importer != importer_of_job(second->job))
		return false;
	/* Jobs that an earlier merge has made repeats keep their own ids. */
	if (a->container && b->container && first->repeat != second->repeat)
		return true;
	if (!importer)
		return !strcmp(first->job, second->job);
	if (a->foreign && b->foreign)
		return !strcmp(a->foreign->identity.origin, b->foreign->identity.origin);
	return a->container == b->container ||
	       (first->rank != second->rank && MIN(first->rank, second->rank) >= 0);
}

static int check_one_job(const struct sources *sources, struct error *err)
{
	const struct source_entry *list = sources->list.at, *first_loose = NULL;
	struct idmap first_of_repeat = {0};
	int status = 0;

	for (uint32_t i = 0; status == 0 && i < sources->list.count; i++) {
		const struct source_entry *source = &list[i];
		const struct source_entry *others[] = {
			list,
			source - !!i,
			&list[idmap_intern(&first_of_repeat, source->outline->head.repeat, i)],
			first_loose = first_loose ?: (source->container ? NULL : source),
		};

		for (size_t k = 0; status == 0 && k < COUNT_OF(others); k++)
			if (others[k] && !are_of_one_job(others[k], source))
				status = different_jobs(sources, others[k], source, err);
	}
	idmap_release(&first_of_repeat);
	return status;
}

/* One repeat of one job. */
struct repeat {
	const char *job; /* of its lowest rank */
	uint64_t number; /* within its job */
	uint32_t id;
};

static int compare_repeats(const void *left, const void *right)
{
	const struct repeat *a = left, *b = right;

	return strverscmp(a->job, b->job) ?: COMPARE(a->number, b->number);
}

/* Numbers the jobs, and a foreign job's origins, in each container and outside them. */
static uint32_t job_of(const struct source_entry *source, struct strtab *jobs, struct strbuf *key)
{
	const struct process_head *head = &source->outline->head;

	key->length = 0;
	if (source->foreign)
		strbuf_format(key, "%s %s", source->foreign->importer->name,
			      source->foreign->identity.origin);
	else if (importer_of_job(head->job))
		strbuf_format(key, "%p %" PRIu64, (void *)source->container, head->repeat);
	else
		strbuf_format(key, "%p %s", (void *)source->container, head->job);
	return strtab_intern(jobs, key->data, key->length);
}

/* The numbers follow the jobs' ids, and so do not depend on the order or grouping of the inputs. */
static void number_repeats(struct sources *sources)
{
	struct strtab jobs = {0}, repeat_ids = {0};
	struct strbuf key = {0};
	uint64_t *lowest = xcalloc(sources->list.count, sizeof(*lowest));
	VEC(struct repeat) repeats = {0};
	uint32_t *ids = xcalloc(sources->list.count, sizeof(*ids));
	uint64_t *numbers, number = 0;

	vec_sort(&sources->list, compare_sources);
	for (size_t i = 0; i < sources->list.count; i++) {
		const struct source_entry *source = &sources->list.at[i];
		size_t known = jobs.strings.count;

		if ((ids[i] = job_of(source, &jobs, &key)) == known)
			lowest[known] = source->container ? UINT64_MAX : 0;
		lowest[ids[i]] = MIN(lowest[ids[i]], source->outline->head.repeat);
	}
	for (size_t i = 0; i < sources->list.count; i++) {
		const struct process_head *head = &sources->list.at[i].outline->head;
		uint64_t pair[] = {ids[i], head->repeat - lowest[ids[i]]};

		if ((ids[i] = strtab_intern(&repeat_ids, pair, sizeof(pair))) == repeats.count)
			*vec_add(&repeats) = (struct repeat){head->job, pair[1], ids[i]};
	}
	vec_sort(&repeats, compare_repeats);
	numbers = xcalloc(repeats.count, sizeof(*numbers));
	vec_each(repeat, &repeats)
		numbers[repeat->id] = number +=
			repeat > repeats.at && compare_repeats(repeat - 1, repeat);
	for (size_t i = 0; i < sources->list.count; i++)
		sources->list.at[i].outline->head.repeat = numbers[ids[i]];
	strtab_release(&jobs);
	strtab_release(&repeat_ids);
	strbuf_release(&key);
	free(lowest);
	vec_release(&repeats);
	free(ids);
	free(numbers);
}

/* A mean over jobs of different sizes is that of none of them. */
static int check_sizes(const struct sources *sources, struct error *err)
{
	vec_each(source, &sources->list) {
		const struct process_head *first = &sources->list.at->outline->head,
					  *head = &source->outline->head;

		if (first->ranks && head->ranks && first->ranks != head->ranks &&
		    first->repeat != head->repeat && !strcmp(first->world, head->world))
			return error_set(err,
					 "%s and %s are of jobs of %lld and %lld ranks, so they "
					 "are no repeats",
					 sources->list.at->file.name, source->file.name,
					 (long long)first->ranks, (long long)head->ranks);
	}
	return 0;
}

int sources_settle_jobs(struct sources *sources, struct error *err)
{
	vec_each(source, &sources->list)
		source->order = source - sources->list.at;
	sources->found = sources->list.count;
	if (sources->options.as_repeats)
		number_repeats(sources);
	sources_recall_launches(sources);
	drop_copies(sources);
	if (!sources->options.may_be_part && sources_number_launches(sources))
		vec_sort(&sources->list, compare_sources);
	if (!sources->options.as_repeats)
		return check_one_job(sources, err);
	vec_each(source, &sources->list)
		if (importer_of_job(source->outline->head.job) !=
		    importer_of_job(sources->list.at->outline->head.job))
			return error_set(
				err, "%s and %s come from different tools, so they are no repeats",
				sources->list.at->file.name, source->file.name);
	return check_sizes(sources, err);
}
