/*
 * sources.h: the processes that some inputs hold, and where each one's text lies.
 *
 * Opening reads only the heads of the files. The processes are then read a few at a time, so
 * memory never holds them all.
 */
#pragma once

#include <pthread.h>

#include "format/importer.h"
#include "model/run.h"

struct input_file {
	const char *name; /* for messages */
	const char *path; /* a pipe's text is set aside, so that it can be read again */
	bool set_aside, in_run_folder;
};

/* A merged file. Its processes are read in turns, through one stream. */
struct container {
	struct input_file file;
	uint64_t offset, line; /* of its banner */
	uint64_t totals_offset, totals_line;
	bool cut, is_summary;
	size_t count; /* of its processes */
	struct lines stream;
	size_t position; /* the process at which the stream stands */
	size_t turn, turns;
};

struct foreign_file {
	struct input_file file;
	const struct importer *importer;
	bool is_empty;
	struct import_identity identity;
};

/* One process: in a container, in foreign files, or else in `file` at `offset`. */
struct source_entry {
	struct process *outline; /* its head, and from a container its roster's records */
	struct input_file file;
	uint64_t offset, line;
	struct container *container;
	size_t position, turn;
	const struct foreign_file *foreign;
	size_t foreign_count;
	const void *shared; /* see struct importer */
	size_t order; /* in which the sources were found */
};

struct source_options {
	const struct selection *selection;
	bool merging;
	bool as_repeats; /* different jobs are repeats of one */
	bool may_be_part; /* of a job, to be joined with the rest later */
	bool by_rank; /* a rank's processes come together, whatever their worlds */
	size_t share, shares; /* takes one share of the ranks, if shares is over 1 */
};

struct sources {
	struct source_options options;
	struct selection selection; /* with what depends on the inputs settled */
	struct strbuf name;
	VEC(struct input_file) files;
	VEC(struct source_entry) list; /* those selected, in order */
	VEC(struct container *) containers;
	VEC(struct foreign_file) foreign;
	VEC(struct survey {
		const struct importer *importer;
		void *shared;
	}) surveys;
	VEC(int) descriptors; /* of text set aside */
	VEC(const char *) warnings;
	struct names *names;
	int64_t start_unix_ns; /* of the job, whatever was selected */
	size_t found; /* processes, before any was dropped */
	bool shared_by_files;
	struct arena arena;
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
};

/* With no inputs, opens DEFAULT_COLLECTION. The list is empty only in a share. NULL on an error. */
struct sources *sources_open(char *const *inputs, size_t count,
			     const struct source_options *options, struct error *err);
void sources_free(struct sources *sources);

/* A profile as a merged file holds it. */
struct profile_text {
	struct strbuf bytes;
	const char *path; /* of a file that has the same bytes at `offset`, and will keep them; or
			     NULL */
	uint64_t offset;
};

/*
 * Reads list.at[index]; several threads may, if each takes the next index. With `text`, also gives
 * that. NULL on an error.
 */
struct process *sources_read(struct sources *sources, size_t index, struct profile_text *text,
			     struct error *err);

/* In place of reading the processes: the totals at a merged file's head, and then its roster. */
int container_add_totals(const struct container *container, struct run *run, struct error *err);
/* Between the two, reads just enough processes for selection.needs_setup. */
int sources_read_setup(struct sources *sources, struct catalog *catalog, struct error *err);
void sources_give_outlines(struct sources *sources, struct run *run);

/* The steps of sources_open(). */
int sources_find_files(struct sources *sources, char *const *inputs, size_t count,
		       struct error *err);
int sources_scan_files(struct sources *sources, struct error *err);
int sources_group_foreign(struct sources *sources, struct error *err);
/* Gives a launch the number that it has in a merged file, so that its copies can be told. */
void sources_recall_launches(struct sources *sources);
/* Returns whether the list must be sorted again. */
bool sources_number_launches(struct sources *sources);
int sources_settle_jobs(struct sources *sources, struct error *err);

int input_file_open(const struct input_file *file, struct lines *lines, struct error *err);
/* The importer whose process this is, or NULL. Its job is the importer's name, ':' and a digest. */
const struct importer *importer_of_job(const char *job);
