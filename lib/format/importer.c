#include "format/importer.h"

#include "format/import/text.h"

const struct importer *importer_find(const char *name, const char *start, size_t length)
{
	const struct importer *found = NULL;
	struct text text = {start, length};

	text_drop_prefix(&text, "\xef\xbb\xbf");
	registry_each(importer, importer)
		if ((!found || found->last_resort) &&
		    importer->recognises(name, text.at, text.length))
			found = importer;
	return found;
}

struct process *importer_new_process(const struct importer *importer,
				     const struct import_identity *identity)
{
	struct process *process = process_new();

	process->head = (struct process_head){
		.job = importer->name,
		.world = "",
		.rank = identity->rank,
		.host = "",
		.program = "",
		.state = STATE_FINISHED,
	};
	process_set_info(process, "tool", importer->name);
	return process;
}

void import_identity_release(struct import_identity *identity)
{
	free(identity->origin);
	free(identity->part);
}

int importer_identify_by_name(struct lines *file, struct import_identity *identity,
			      struct error *err)
{
	struct text name = text_file_name(file->name);
	const char *word = text_find(name, "rank");

	(void)err;
	if (word) {
		struct text rest = text_from(name, word + strlen("rank"));

		if (rest.length && strchr("-_.", rest.at[0]))
			rest = text_from(rest, rest.at + 1);
		if (text_take_digits(&rest, &identity->rank)) {
			identity->origin = xformat("%.*srank%%%.*s", (int)(word - file->name),
						   file->name, (int)rest.length, rest.at);
			return 0;
		}
	}
	identity->rank = -1;
	identity->origin = xstrdup(file->name);
	return 0;
}

void importer_note_end(const struct lines *file, struct import *import, bool last_line_broken)
{
	if (file->cut && (last_line_broken || file->compressed))
		import->process->cut = true;
	else if (file->cut)
		process_warn(import->process, "the last line has no line end: the file may be cut");
}
