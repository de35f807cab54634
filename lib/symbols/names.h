/*
 * names.h: what stands at each address of each binary. formats/names.md specifies the file.
 *
 * Saved names come first; then a kept or original binary whose id matches; and failing both, an
 * address is called LIBRARY+0xADDRESS. One thread at a time may use a struct names.
 */
#pragma once

#include "base/lines.h"
#include "base/strbuf.h"
#include "model/catalog.h"
#include "model/process.h"

/* A run's folder has any number of NAME.names, named after their content. */
#define NAMES_SUFFIX ".names"

struct names;

struct names *names_new(void);
void names_free(struct names *names);

/* Reads the folder's names files, and looks there for kept binaries. Repeats are ignored. */
int names_add_folder(struct names *names, const char *folder, struct error *err);

/* Valid as long as the names are. So are the strings of the frames that it returns. */
struct resolver names_resolver(struct names *names);

/* Resolves at once the addresses of binaries that have no names yet, which takes less memory. */
void names_prepare(struct names *names, const struct process *process);

/* A sentence for each binary that resolving has missed so far; NULL past the last. */
const char *names_warning(const struct names *names, size_t index);

/* Reads a names file, or such a section of a merged file, from its banner to its closing line. */
int names_read(struct names *names, struct lines *lines, struct error *err);
/*
 * Appends the same, for just the addresses that the resolver was asked for. The text does not
 * depend on the order in which they were read or asked for.
 */
void names_write(const struct names *names, struct strbuf *out);
/* Counts every known address as asked for, or none. */
void names_set_asked(struct names *names, bool asked);

/*
 * Resolves the addresses in the folder's profiles that its names files lack, and saves them. If the
 * job is over, as far as this folder goes, and no profile says that its process still runs, it then
 * drops the kept binaries.
 */
int names_save_run(const char *run_folder, bool job_is_over, struct error *err);

/*
 * The function that starts at or holds the address, whatever is inlined there, with the file and
 * line of its definition ("" and 0 without debug information).
 */
struct source_frame names_function(struct names *names, const struct module *module,
				   uint64_t address);

/* Visits each function in the binary's symbol table, by address. The frame has no file or line. */
void names_each_function(struct names *names, const struct module *module,
			 void (*visit)(void *context, uint64_t address,
				       const struct source_frame *function),
			 void *context);
