#include <ctype.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/escape.h"
#include "render/render.h"

enum { NARROWEST = 40, PLAIN_WIDTH = 100 };

struct terminal terminal_of(int fd)
{
	const char *columns = getenv("COLUMNS"), *no_colour = getenv("NO_COLOR"),
		   *type = getenv("TERM");
	struct terminal terminal = {.interactive = isatty(fd)};
	struct winsize size = {0};

	terminal.colour = terminal.interactive && !(no_colour && *no_colour) &&
			  !(type && !strcmp(type, "dumb"));
	if (terminal.interactive)
		ioctl(fd, TIOCGWINSZ, &size);
	terminal.width = columns && *columns ? strtoul(columns, NULL, 10) : size.ws_col;
	terminal.bounded = terminal.interactive || terminal.width;
	terminal.width = terminal.width ? MIN(MAX(terminal.width, NARROWEST), 1000) : PLAIN_WIDTH;
	return terminal;
}

void render_style(struct strbuf *out, const struct terminal *terminal, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "0", [STYLE_BOLD] = "1",     [STYLE_DIM] = "2", [STYLE_BAD] = "31",
		[STYLE_GOOD] = "32", [STYLE_WARNING] = "33", [STYLE_BAR] = "36"};

	if (terminal->colour)
		strbuf_format(out, "\033[%sm", codes[style]);
}

void render_bar(struct strbuf *out, const struct terminal *terminal, double share, size_t width)
{
	static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
	size_t steps = (size_t)((share > 0 ? MIN(share, 1) : 0) * (double)width * 8 + 0.5);

	render_style(out, terminal, STYLE_BAR);
	strbuf_repeat(out, "█", steps / 8);
	strbuf_add(out, eighths[steps % 8]);
	render_style(out, terminal, STYLE_PLAIN);
	strbuf_repeat(out, " ", width - (steps + 7) / 8);
}

/* A time's unit counts as part of its number, so that no line ends between them. */
static size_t word_length(const char *word)
{
	size_t length = strcspn(word, " ");

	if (!length || !isdigit((unsigned char)word[length - 1]) || !word[length])
		return length;

	const char *next = word + length + 1, *unit = next + (*next && strchr("mun", *next));

	return *unit == 's' && !isalnum((unsigned char)unit[1]) ? length + 1 + strcspn(next, " ")
								: length;
}

void render_wrapped(struct strbuf *out, const char *text, size_t indent, size_t width)
{
	for (size_t at = indent; *text;) {
		size_t gap = strspn(text, " "), length = word_length(text + gap);

		if (at > indent && at + gap + text_width(text + gap, length) > width) {
			strbuf_char(out, '\n');
			strbuf_repeat(out, " ", at = indent);
			text += gap;
			gap = 0;
		}
		strbuf_bytes(out, text, gap + length);
		at += text_width(text, gap + length);
		text += gap + length;
	}
}

void render_notes(struct strbuf *out, const struct table *table, const struct terminal *terminal)
{
	struct strbuf text = {0};

	vec_each(note, &table->notes) {
		text.length = 0;
		escape_terminal(&text, *note);
		render_style(out, terminal, STYLE_WARNING);
		strbuf_add(out, "note: ");
		render_style(out, terminal, STYLE_PLAIN);
		render_wrapped(out, strbuf_text(&text), strlen("note: "),
			       terminal->bounded ? terminal->width : SIZE_MAX);
		strbuf_char(out, '\n');
	}
	strbuf_release(&text);
}
