/* importer.h: another tool's format. Each is one file in import/ with a REGISTER(importer, NAME).
 */
#pragma once

#include "base/lines.h"
#include "base/registry.h"
#include "model/process.h"

struct process_list {
	struct process **at;
	size_t count, capacity;
};

struct importer {
	const char *name;
	/* Judges by the first bytes of a file, uncompressed. */
	bool (*recognises)(const char *start, size_t length);
	/* Gets all the files of this format at once, opened. Appends processes for the caller to
	 * own. */
	int (*read)(struct lines *files, size_t count, struct process_list *processes,
		    struct error *err);
};
REGISTRY(importer);
