/* inputs.h: what the entries for the readers of profiles share. No file that an input names is
 * opened. */
#pragma once

#include "analysis/view.h"
#include "format/importer.h"
#include "format/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline size_t resolve_alike(void *context, const struct module *module, uint64_t address,
				   const struct source_frame **frames)
{
	static const struct source_frame inlined[] = {{"outer", "outer", "a.c", 1},
						      {"inner", "", "", 0}};

	(void)context, (void)module;
	*frames = inlined;
	return 1 + address % 2;
}

static inline struct run *fuzz_new_run(void)
{
	return run_new("input", &(struct selection){.keep_paths = true},
		       (struct resolver){resolve_alike});
}

/* Finishes the run, builds every view that reads no other file, and frees it. */
static inline void fuzz_views(struct run *run)
{
	run_finish(run);
	registry_each(view, view) {
		struct table table;
		struct error err;

		if (view_build(view, run, &(struct view_options){0}, &table, &err) == 0)
			view_note_weaknesses(run, &table);
		table_release(&table);
	}
	run_free(run);
}

/* Takes the process. Whatever was read must be written as a profile that reads again. */
static inline void fuzz_process(struct process *process)
{
	struct run *run = fuzz_new_run();
	struct strbuf text = {0};
	struct process *again;
	struct lines lines;
	struct error err;

	profile_write(process, &text);
	lines_open_memory(&lines, "written", text.data, text.length);
	if (!(again = profile_read(&lines, &err))) {
		say("%s", err.message);
		abort();
	}
	process_free(again);
	lines_close(&lines);
	strbuf_release(&text);
	run_link(run, process);
	fuzz_views(run);
}

static inline int fuzz_importer(const struct importer *importer, const uint8_t *data, size_t size)
{
	struct import_identity identity = {0};
	struct import import = {
		.identity = &identity, .wants_timeline = true, .window = {0, INT64_MAX}};
	struct lines lines;
	struct error err;

	lines_open_memory(&lines, "input", data, size);
	if (importer->recognises(lines.name, lines.next, lines.end - lines.next) &&
	    importer->identify(&lines, &identity, &err) == 0) {
		lines_close(&lines);
		lines_open_memory(&lines, "input", data, size);
		import.process = importer_new_process(importer, &identity);
		if (importer->read(&lines, &import, &err) == 0)
			fuzz_process(import.process);
		else
			process_free(import.process);
	}
	lines_close(&lines);
	import_identity_release(&identity);
	return 0;
}
