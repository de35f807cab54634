#include "render/diff_page.h"

#include "render/page.h"

int diff_page_write(struct strbuf *out, const struct table *table, const struct run *a,
		    const struct run *b, const char *source, struct error *err)
{
	struct export_options options = {.source = source};
	struct stacks stacks;
	char *facts[] = {xformat("A: %s", a->name), xformat("B: %s", b->name)};
	/* A comparison of other things than code stands without the graph, and says why it has
	 * none. */
	bool has_graph = stacks_build(&stacks, b, a, &options, err) == 0;
	char *lack = xformat("there is no flame graph: %s", has_graph ? "" : err->message);

	page_begin(out, page_title(b));
	page_member(out, "facts");
	page_strings(out, (const char *const *)facts, COUNT_OF(facts));
	page_member(out, "notes");
	page_strings(out, (const char *const *)&lack, !has_graph);
	page_member(out, "tables");
	strbuf_char(out, '[');
	page_table(out, "diff", table);
	strbuf_char(out, ']');
	if (has_graph && stacks.nodes.at[0].total[SIDE_SHOWN] &&
	    stacks.nodes.at[0].total[SIDE_BASELINE])
		page_flame(out, &stacks, b);
	page_end(out);
	stacks_release(&stacks);
	free(lack);
	free(facts[0]);
	free(facts[1]);
	return 0;
}
