#include "format/input.h"

#include "base/parallel.h"
#include "format/input/sources.h"
#include "model/timeline.h"
#include "symbols/names.h"

struct loader {
	struct sources *sources;
	struct run *run;
	struct process_set job; /* read, and held back until all are: see run_link_job() */
};

static int read_source(void *context, size_t index, void **result, struct error *err)
{
	*result = sources_read(((struct loader *)context)->sources, index, NULL, err);
	return *result ? 0 : -1;
}

/* Every process passes through here. */
static int link_source(void *context, size_t index, void *process, struct error *err)
{
	struct loader *loader = context;

	(void)index, (void)err;
	names_prepare(loader->sources->names, process);
	if (selection_needs_job(&loader->run->selection))
		*vec_add(&loader->job) = process;
	else
		run_link(loader->run, process);
	return 0;
}

static void discard_process(void *process)
{
	process_free(process);
}

static int check_selection(const struct run *run, struct error *err)
{
	const struct selection *selection = &run->selection;
	bool has_region = !selection->region, has_metric = !selection->metric;
	bool has_thread = !selection->threads.count;

	vec_each(function, &run->catalog->functions)
		has_region = has_region || function_is_region(function, selection->region);
	if (!has_region)
		return error_set(err, "%s has no region '%s'; --view regions lists them", run->name,
				 selection->region);
	vec_each(process, &run->processes)
		for (uint32_t id = 0; !has_thread && id < (*process)->threads.count; id++)
			has_thread = run_has_thread(run, id);
	if (!has_thread)
		return error_set(err, "%s has no such thread; threads are numbered from 0",
				 run->name);
	for (enum source source = 0; source < SOURCE_COUNT; source++)
		has_metric |= run->totals[source].metric != NULL;
	if (has_metric)
		return 0;
	struct strbuf known = {0};

	vec_each(metric, &run->metrics)
		strbuf_format(&known, "%s%s", known.length ? ", " : "", *metric);
	error_set(err, "%s has no metric '%s'; it has: %s", run->name, selection->metric,
		  strbuf_text(&known));
	strbuf_release(&known);
	return -1;
}

/* The one merged file, if all of it is asked for. */
static const struct container *whole_container(const struct sources *sources)
{
	const struct selection *selection = &sources->selection;
	const struct container *container = sources->list.at->container;

	if (!container || container->cut || container->turns != container->count ||
	    sources->list.count != container->count || selection->threads.count ||
	    selection->region || selection->metric || selection_needs_job(selection))
		return NULL;
	if (selection->keep_costs || selection->keep_paths)
		return NULL;
	bool head_suffices =
		selection->totals_suffice && !selection->splits_repeats && !selection->fold_mpi;

	return container->is_summary || head_suffices ? container : NULL;
}

/* The totals of release 0.1.0 have rows for Fortran's bindings, which linking no longer gives. */
static bool has_bindings(const struct catalog *catalog)
{
	const char *library;

	vec_each(function, &catalog->functions)
		if (function_binds_to(function, &library))
			return true;
	return false;
}

/* 1 if the totals at the head of a merged file have done for reading its processes. */
static int load_head(struct loader *loader, struct error *err)
{
	const struct container *container = whole_container(loader->sources);

	if (!container)
		return 0;
	if (container_add_totals(container, loader->run, err) < 0)
		return -1;
	if (container->is_summary) {
		loader->run->is_summary = true;
		loader->run->selection.fold_mpi = false; /* its spreads were taken without */
	} else if (!run_totals_suffice(loader->run) || has_bindings(loader->run->catalog)) {
		return 0;
	} else if (loader->run->selection.needs_setup &&
		   sources_read_setup(loader->sources, loader->run->catalog, err) < 0) {
		return -1;
	}
	sources_give_outlines(loader->sources, loader->run);
	return 1;
}

static void start_run(struct loader *loader)
{
	struct sources *sources = loader->sources;

	run_free(loader->run);
	*loader = (struct loader){sources, run_new(strbuf_text(&sources->name), &sources->selection,
						   names_resolver(sources->names))};
	loader->run->start_unix_ns = sources->start_unix_ns;
}

static int load(struct loader *loader, struct error *err)
{
	struct sources *sources = loader->sources;
	int status;

	start_run(loader);
	if ((status = load_head(loader, err)) == 0) {
		start_run(loader);
		status = parallel_run(&(struct parallel_job){sources->list.count, loader,
							     read_source, link_source,
							     discard_process, "reading"},
				      err)
				 ?: run_link_job(loader->run, &loader->job, err);
	}
	if (status < 0)
		return -1;
	run_finish(loader->run);
	vec_each(warning, &sources->warnings)
		run_warn(loader->run, "%s", *warning);
	for (size_t i = 0; names_warning(sources->names, i); i++)
		run_warn(loader->run, "%s", names_warning(sources->names, i));
	return check_selection(loader->run, err);
}

static void release_sources(void *sources)
{
	sources_free(sources);
}

struct run *input_load(char *const *inputs, size_t count, const struct selection *selection,
		       struct error *err)
{
	struct loader loader = {
		sources_open(inputs, count, &(struct source_options){selection}, err)};
	int status;

	if (!loader.sources)
		return NULL;
	status = load(&loader, err);
	vec_each(process, &loader.job)
		process_free(*process);
	vec_release(&loader.job);
	loader.run->source = loader.sources;
	loader.run->release_source = release_sources;
	if (status == 0)
		return loader.run;
	run_free(loader.run);
	return NULL;
}
