#include "render/page.h"

#include "base/escape.h"
#include "render/embedded.h"
#include "render/render.h"

enum { SHORT_NAME_WIDTH = 64, MOST_FLAME_BOXES = 25000 };

/* The script's modules, each a file of lib/render/page/. */
#define MODULES(MODULE) \
	MODULE(canvas) \
	MODULE(colours) \
	MODULE(dom) \
	MODULE(flame) \
	MODULE(flame_tree) \
	MODULE(format) \
	MODULE(gestures) \
	MODULE(links) \
	MODULE(load) \
	MODULE(main) \
	MODULE(matrix) \
	MODULE(overview) \
	MODULE(ranks) \
	MODULE(rows) \
	MODULE(strip) \
	MODULE(table) \
	MODULE(theme) \
	MODULE(timeline) \
	MODULE(tooltip) \
	MODULE(trace) \
	MODULE(viewport)

#define EMBED_MODULE(name) EMBED(page_module_##name, #name ".js");
#define LIST_MODULE(name) {#name, page_module_##name},

MODULES(EMBED_MODULE)
EMBED(page_style, "page.css");

static const struct {
	const char *name, *text;
} modules[] = {MODULES(LIST_MODULE)};

const char *page_title(const struct run *run)
{
	const char *command = run_info(run, "command");

	return *command ? command : run->name;
}

void page_begin(struct strbuf *out, const char *title)
{
	/* The policy lets the page load nothing from anywhere, whatever a profile's names hold. */
	strbuf_add(out,
		   "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		   "<meta name=\"generator\" content=\"hpcprof " HPCPROF_RELEASE "\">\n"
		   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		   "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'\">\n<title>");
	escape_markup(out, title);
	strbuf_format(out, " - hpcprof</title>\n<style>\n%s</style>\n</head>\n<body>\n",
		      page_style);
	strbuf_add(out, "<p id=\"fallback\">This profile needs JavaScript, and a browser from 2023 "
			"or later. If a CI server blocks scripts, save the file and open it.</p>\n"
			"<script type=\"application/json\" id=\"data\">{\"title\":");
	escape_json(out, title);
}

void page_end(struct strbuf *out)
{
	/* An import map lets the modules import each other with no bundler and no server. */
	strbuf_add(out, "}</script>\n<script type=\"importmap\">{\"imports\":{");
	for (size_t i = 0; i < COUNT_OF(modules); i++) {
		strbuf_format(out, "%s\n\"page/%s.js\":\"data:text/javascript;base64,",
			      i ? "," : "", modules[i].name);
		page_base64(out, modules[i].text, strlen(modules[i].text));
		strbuf_char(out, '"');
	}
	strbuf_add(out, "}}</script>\n<script type=\"module\">import \"page/main.js\";</script>\n"
			"</body>\n</html>\n");
}

void page_member(struct strbuf *out, const char *name)
{
	strbuf_format(out, ",\n\"%s\":", name);
}

void page_item(struct strbuf *out)
{
	if (out->data[out->length - 1] != '[')
		strbuf_char(out, ',');
}

void page_strings(struct strbuf *out, const char *const *strings, size_t count)
{
	strbuf_char(out, '[');
	for (size_t i = 0; i < count; i++) {
		page_item(out);
		escape_json(out, strings[i]);
	}
	strbuf_char(out, ']');
}

void page_base64(struct strbuf *out, const void *bytes, size_t length)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const unsigned char *from = bytes;
	char *to = strbuf_room(out, (length + 2) / 3 * 4);

	for (size_t i = 0; i < length; i += 3) {
		size_t left = length - i;
		uint32_t bits = (uint32_t)from[i] << 16 | (left > 1 ? from[i + 1] << 8 : 0) |
				(left > 2 ? from[i + 2] : 0);

		for (size_t digit = 0; digit < 4; digit++)
			*to++ = digit <= left ? digits[bits >> (18 - 6 * digit) & 63] : '=';
	}
	out->length = (size_t)(to - out->data);
}

void page_frame(struct strbuf *out, const struct function *frame)
{
	struct strbuf short_name = {0};

	render_symbol(&short_name, frame->name, SHORT_NAME_WIDTH);
	strbuf_add(out, "\"name\":");
	escape_json(out, frame->name);
	strbuf_add(out, ",\"short\":");
	escape_json(out, strbuf_text(&short_name));
	strbuf_add(out, ",\"module\":");
	escape_json(out, frame->module);
	strbuf_format(out, ",\"kind\":\"%s\"",
		      frame_kind_words[frame->is_mpi ? FRAME_MPI : frame->kind]);
	strbuf_release(&short_name);
}

/* Lists the frames that the stacks still use, and renumbers them so. */
static void write_flame_frames(struct strbuf *out, struct stacks *stacks)
{
	struct idmap numbers = {0};

	strbuf_char(out, '[');
	vec_each(node, &stacks->nodes) {
		uint32_t fresh = (uint32_t)numbers.count, frame = node->frame;

		node->frame = idmap_intern(&numbers, frame, fresh);
		if (node->frame != fresh)
			continue;
		page_item(out);
		strbuf_char(out, '{');
		page_frame(out, &stacks->frames.at[frame]);
		strbuf_char(out, '}');
	}
	strbuf_char(out, ']');
	idmap_release(&numbers);
}

void page_flame(struct strbuf *out, struct stacks *stacks, const struct run *run)
{
	struct strbuf caption = {0};

	if (stacks_are_empty(stacks))
		return;
	stacks_prune(stacks, MOST_FLAME_BOXES);
	stacks_caption(stacks, run, &caption);
	page_member(out, "flame");
	strbuf_format(out, "{\"compares\":%s,\"caption\":", stacks->compares ? "true" : "false");
	escape_json(out, strbuf_text(&caption));
	page_member(out, "unit");
	escape_json(out, stacks->unit);
	page_member(out, "frames");
	write_flame_frames(out, stacks);
	page_member(out, "boxes");
	strbuf_char(out, '[');
	vec_each(node, &stacks->nodes) {
		page_item(out);
		strbuf_format(out, "[%d,%u", (int32_t)node->parent, node->frame);
		for (int side = 0; side < (stacks->compares ? SIDES : 1); side++)
			strbuf_format(out, ",%lld,%lld", (long long)node->total[side],
				      (long long)node->self[side]);
		strbuf_char(out, ']');
	}
	strbuf_add(out, "]}");
	strbuf_release(&caption);
}
