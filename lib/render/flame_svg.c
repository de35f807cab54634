/* flame_svg.c: a flame graph as SVG. It is whole without its script, which adds zoom and search. */
#include "base/escape.h"
#include "render/embedded.h"
#include "render/page.h"
#include "render/render.h"
#include "render/stacks.h"

EMBED(flame_svg_script, "flame_svg.js");
EMBED(flame_svg_style, "flame_svg.css");

enum { WIDTH = 1200, MARGIN = 10, HEAD_HEIGHT = 56, ROW_HEIGHT = 18, MOST_FRAMES = 20000 };
enum { CHARACTER_WIDTH = 7, NARROWEST_LABEL = 28, LEAST_LABEL_LENGTH = 24 };

/* As on the page: cool for work, warm for MPI, grey for waiting. */
static void write_colour(struct strbuf *out, const struct function *frame)
{
	static const int cool[][3] = {{112, 208, 180}, {120, 176, 244}, {182, 164, 242}};
	static const int warm[][3] = {{246, 112, 104}, {247, 144, 94}, {250, 176, 84}};
	static const int grey[][3] = {{190, 195, 206}, {190, 195, 206}, {190, 195, 206}};
	bool idle = frame->kind == FRAME_WAIT || frame->kind == FRAME_GAP;
	const int(*stops)[3] = frame->kind == FRAME_MPI ? warm : idle ? grey : cool;
	int position = (int)(hash_bytes(frame->name, strlen(frame->name)) >> 55);
	const int *from = stops[position / 256], *to = stops[position / 256 + 1];

	strbuf_char(out, '#');
	for (int i = 0; i < 3; i++)
		strbuf_format(out, "%02x", from[i] + (to[i] - from[i]) * (position % 256) / 256);
}

static void write_title(struct strbuf *out, const struct stacks *stacks,
			const struct stack_node *node, double share)
{
	int64_t total = node->total[SIDE_SHOWN];

	strbuf_add(out, "<title>");
	escape_markup(out, stacks->frames.at[node->frame].name);
	strbuf_add(out, " (");
	if (!strcmp(stacks->unit, "ns")) {
		render_cell_text(out, cell_ns(total));
	} else {
		render_cell_text(out, cell_count(total));
		strbuf_char(out, ' ');
		escape_markup(out, stacks->unit);
	}
	strbuf_format(out, ", %.2f%%)</title>", 100 * share);
}

/* Each frame is an <svg> of its own, which clips its label at any zoom. */
static void write_frames(const struct stacks *stacks, uint32_t deepest, struct output *out)
{
	double whole = (double)stacks->nodes.at[0].total[SIDE_SHOWN];
	double *next_left = xcalloc(stacks->nodes.count, sizeof(*next_left));
	struct strbuf label = {0}, *text = &out->text;

	for (size_t i = 0; i < stacks->nodes.count; i++) {
		const struct stack_node *node = &stacks->nodes.at[i];
		const struct function *frame = &stacks->frames.at[node->frame];
		double share = (double)node->total[SIDE_SHOWN] / whole;

		if (i) {
			next_left[i] = next_left[node->parent];
			next_left[node->parent] += share;
		}
		strbuf_format(text, "<svg x=\"%.6f%%\" y=\"%u\" width=\"%.6f%%\" height=\"%d\">",
			      100 * next_left[i], (deepest - node->depth) * ROW_HEIGHT, 100 * share,
			      ROW_HEIGHT - 1);
		write_title(text, stacks, node, share);
		strbuf_add(text, "<rect width=\"100%\" height=\"100%\" fill=\"");
		write_colour(text, frame);
		strbuf_add(text, "\"/><text x=\"4\" y=\"12.5\">");
		if (share * WIDTH >= NARROWEST_LABEL) {
			label.length = 0;
			render_symbol(
				&label, frame->name,
				MAX((size_t)(share * WIDTH / CHARACTER_WIDTH), LEAST_LABEL_LENGTH));
			escape_markup(text, strbuf_text(&label));
		}
		strbuf_add(text, "</text></svg>\n");
		output_flush(out);
	}
	strbuf_release(&label);
	free(next_left);
}

static void write_picture(const struct stacks *stacks, const struct run *run, struct output *out)
{
	struct strbuf caption = {0}, *text = &out->text;
	uint32_t deepest = 0;

	vec_each(node, &stacks->nodes)
		deepest = MAX(deepest, node->depth);
	uint32_t graph_height = (deepest + 1) * ROW_HEIGHT;
	uint32_t height = HEAD_HEIGHT + graph_height + MARGIN;

	strbuf_format(text,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		      "viewBox=\"0 0 %d %u\">\n<style>%s</style>\n"
		      "<rect id=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
		      "<text id=\"heading\" x=\"%d\" y=\"24\">",
		      WIDTH, height, WIDTH, height, flame_svg_style, MARGIN);
	escape_markup(text, page_title(run));
	strbuf_format(text, "</text>\n<text class=\"aside\" x=\"%d\" y=\"43\">", MARGIN);
	stacks_caption(stacks, run, &caption);
	escape_markup(text, strbuf_text(&caption));
	strbuf_format(text,
		      "</text>\n<text id=\"search\" class=\"aside\" x=\"%d\" y=\"43\"/>\n"
		      "<svg id=\"frames\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%u\">\n",
		      WIDTH - MARGIN, MARGIN, HEAD_HEIGHT, WIDTH - 2 * MARGIN, graph_height);
	write_frames(stacks, deepest, out);
	strbuf_format(text, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
		      flame_svg_script);
	strbuf_release(&caption);
}

static int write_flame(const struct run *run, const struct export_options *options,
		       struct output *out, struct error *err)
{
	struct stacks stacks;
	int status = stacks_require(&stacks, run, options, err);

	if (status == 0) {
		stacks_prune(&stacks, MOST_FRAMES);
		write_picture(&stacks, run, out);
	}
	stacks_release(&stacks);
	return status;
}

REGISTER(exporter, flame) = {
	.name = "flame",
	.suffix = ".svg",
	.for_browser = true,
	.write = write_flame,
};
