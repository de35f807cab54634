/* folded.c: a line for each call path: frames joined by semicolons, a space, its own cost. */
#include "base/escape.h"
#include "render/stacks.h"

/*
 * The format has no quoting. A semicolon would split the frame, and flamegraph.pl takes a name that
 * ends in a space and a number for the first of two costs.
 */
static const char *folded_name(struct arena *arena, const char *name)
{
	struct strbuf escaped = {0};

	escape_terminal(&escaped, *name ? name : "[unnamed]");
	char *text = arena_string(arena, strbuf_text(&escaped)), *space = strrchr(text, ' ');

	if (space && strcmp(text, " ") != 0 && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	for (char *at = text; (at = strchr(at, ';'));)
		*at = ':';
	strbuf_release(&escaped);
	return text;
}

static void write_lines(const struct stacks *stacks, struct output *out)
{
	const char **names = xcalloc(stacks->frames.count, sizeof(*names));
	size_t *path_lengths = xcalloc(stacks->nodes.count, sizeof(*path_lengths));
	struct arena arena = {0};
	struct strbuf path = {0};

	for (size_t i = 0; i < stacks->frames.count; i++)
		names[i] = folded_name(&arena, stacks->frames.at[i].name);
	for (size_t i = 1; i < stacks->nodes.count; i++) {
		const struct stack_node *node = &stacks->nodes.at[i];

		path.length = path_lengths[node->parent];
		if (node->parent)
			strbuf_char(&path, ';');
		strbuf_add(&path, names[node->frame]);
		path_lengths[i] = path.length;
		if (!node->self[SIDE_SHOWN])
			continue;
		strbuf_bytes(&out->text, path.data, path.length);
		strbuf_char(&out->text, ' ');
		strbuf_signed(&out->text, node->self[SIDE_SHOWN]);
		strbuf_char(&out->text, '\n');
		output_flush(out);
	}
	strbuf_release(&path);
	arena_release(&arena);
	free(path_lengths);
	free(names);
}

static int write_folded(const struct run *run, const struct export_options *options,
			struct output *out, struct error *err)
{
	struct stacks stacks;
	int status = stacks_require(&stacks, run, options, err);

	if (status == 0)
		write_lines(&stacks, out);
	stacks_release(&stacks);
	return status;
}

REGISTER(exporter, folded) = {.name = "folded", .suffix = ".folded", .write = write_folded};
