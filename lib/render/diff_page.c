#include "render/diff_page.h"

#include "render/page.h"

void diff_page_write(struct strbuf *out, const struct table *table, const struct pair *pair,
		     const struct view_options *viewing)
{
	struct export_options options = {viewing->source, .fold_mpi = viewing->fold_mpi};
	const struct run *shown = pair->sides[1]->runs.at[0];
	struct table rows = *table;
	struct stacks stacks;
	struct error lack;
	bool has_graph = stacks_compare(&stacks, pair, &options, &lack) == 0;

	if (!has_graph)
		error_prefix(&lack, "there is no flame graph");
	page_begin(out, page_title(shown));
	page_member(out, "facts");
	page_strings(out, table->headings.at, table->headings.count);
	page_member(out, "notes");
	page_strings(out, (const char *[]){lack.message}, !has_graph);
	page_member(out, "tables");
	strbuf_char(out, '[');
	rows.headings.count = 0;
	page_table(out, "diff", &rows);
	strbuf_char(out, ']');
	if (has_graph)
		page_flame(out, &stacks, shown);
	page_end(out);
	stacks_release(&stacks);
}
