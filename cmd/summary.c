#include "summary.h"

#include <unistd.h>

#include "base/escape.h"
#include "base/output.h"
#include "format/input.h"
#include "render/render.h"

/* The folder as the user would type it here. */
static const char *relative(const char *folder)
{
	char *here = getcwd(NULL, 0);

	if (here && has_prefix(folder, here) && folder[strlen(here)] == '/')
		folder += strlen(here) + 1;
	free(here);
	return folder;
}

int print_summary(const char *run_folder, struct error *err)
{
	const char *folder = relative(run_folder);
	struct run *run = input_load((char *[]){(char *)folder}, 1, &(struct selection){0}, err);
	struct terminal terminal = terminal_of(STDERR_FILENO);
	struct strbuf text = {0};
	struct table table;

	if (!run)
		return -1;
	int status = view_build(view_find("summary"), run, &(struct view_options){0}, &table, err);

	if (status == 0) {
		view_note_weaknesses(run, &table);
		strbuf_add(&text, "hpcprof: ");
		escape_terminal(&text, folder);
		strbuf_char(&text, '\n');
		render_summary(&table, has_prefix(folder, DEFAULT_COLLECTION "/") ? "" : folder,
			       &terminal, &text);
		render_notes(&text, &table, &terminal);
		write_all(STDERR_FILENO, text.data, text.length);
	}
	strbuf_release(&text);
	table_release(&table);
	run_free(run);
	return status;
}
