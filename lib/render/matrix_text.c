/* The communication matrix as a heat map. With many ranks, each square stands for a block. */
#include <inttypes.h>

#include "render/render.h"

enum { FROM, TO, MESSAGES, BYTES, PLAIN_COLUMNS };
enum { MOST_SQUARES = 32, SHADES = 4, SHADE_STEP = 4, TOP_PAIRS = 6, FEW_PAIRS = 16 };

struct heat_map {
	int64_t ranks, block; /* ranks in a square's side */
	int side, label_width;
	int weight; /* BYTES, or MESSAGES if all were empty */
	double squares[MOST_SQUARES][MOST_SQUARES], hottest;
	const struct terminal *terminal;
	struct strbuf *out;
};

static void fill(struct heat_map *map, const struct run *run, const struct table *table)
{
	map->weight = MESSAGES;
	map->ranks = MIN(run->ranks.at[0].lead->head.ranks, INT32_MAX);
	for (size_t row = 0; row < table_rows(table); row++) {
		const struct cell *cells = table_row(table, row);

		map->ranks = MAX(map->ranks,
				 MIN(MAX(cells[FROM].integer, cells[TO].integer), INT32_MAX) + 1);
		if (cells[BYTES].integer)
			map->weight = BYTES;
	}
	map->label_width = 4;
	for (int64_t rest = (map->ranks - 1) / 10000; rest; rest /= 10)
		map->label_width++;

	int room = ((int)MIN(map->terminal->width, 1000) - 2 * map->label_width - 4) / 2;
	int most = MAX(MIN(room, MOST_SQUARES), 1);

	map->block = (map->ranks + most - 1) / most;
	map->side = (int)((map->ranks + map->block - 1) / map->block);
	for (size_t row = 0; row < table_rows(table); row++) {
		const struct cell *cells = table_row(table, row);
		double *square = &map->squares[MIN(cells[FROM].integer, INT32_MAX) / map->block]
					      [MIN(cells[TO].integer, INT32_MAX) / map->block];

		*square += cell_value(cells[map->weight]);
		map->hottest = MAX(map->hottest, *square);
	}
}

/* Shade 0 is the hottest, and SHADES is for nothing at all. */
static void write_shade(const struct heat_map *map, int shade)
{
	static const char *const blocks[] = {"██", "▓▓", "▒▒", "░░", "· "};
	static const char *const letters[] = {"##", "++", "--", "::", ". "};

	render_style(map->out, map->terminal, shade == SHADES ? STYLE_DIM : STYLE_BAR);
	strbuf_add(map->out, (map->terminal->interactive ? blocks : letters)[shade]);
	render_style(map->out, map->terminal, STYLE_PLAIN);
}

static int shade_of(const struct heat_map *map, double value)
{
	int shade = 0;

	if (value <= 0)
		return SHADES;
	while (shade < SHADES - 1 && (value *= SHADE_STEP) <= map->hottest)
		shade++;
	return shade;
}

static void write_squares(const struct heat_map *map)
{
	/* A receiver's label takes the room of this many squares. */
	int step = map->ranks <= 10 ? 1 : map->ranks <= 1000 ? 2 : 4;

	strbuf_format(map->out, "%*s  to\n%*s ", map->label_width, "", map->label_width, "from");
	for (int to = 0; to < map->side; to += step)
		strbuf_format(map->out, " %-*" PRId64, to + step < map->side ? 2 * step - 1 : 0,
			      to * map->block);
	for (int from = 0; from < map->side; from++) {
		strbuf_format(map->out, "\n%*" PRId64 "  ", map->label_width, from * map->block);
		for (int to = 0; to < map->side; to++)
			write_shade(map, shade_of(map, map->squares[from][to]));
	}
	strbuf_add(map->out, "\n\n");
}

static void write_legend(const struct heat_map *map)
{
	double limit = map->hottest;

	for (int shade = 0; shade < SHADES && limit >= 1; shade++) {
		strbuf_add(map->out, shade ? "  " : "");
		write_shade(map, shade);
		strbuf_add(map->out, " to ");
		render_cell_text(map->out,
				 map->weight == BYTES ? cell_bytes(limit) : cell_count(limit));
		limit /= SHADE_STEP;
	}
	strbuf_add(map->out, map->weight == BYTES ? "\n" : " messages\n");
	if (map->block > 1)
		strbuf_format(map->out,
			      "A square sums %" PRId64 " senders and %" PRId64 " receivers.\n",
			      map->block, map->block);
	strbuf_char(map->out, '\n');
}

/* Keeps the heaviest rows in order as it goes, since there may be millions. */
static void write_heaviest(const struct heat_map *map, const struct table *table)
{
	size_t rows = table_rows(table), wanted = rows <= FEW_PAIRS ? rows : TOP_PAIRS, count = 0;
	const struct cell *top[FEW_PAIRS + 1];
	struct table pairs;
	struct error ignored;

	for (size_t row = 0; row < rows; row++) {
		const struct cell *cells = table_row(table, row);
		size_t at = count;

		for (; at && cell_value(top[at - 1][map->weight]) < cell_value(cells[map->weight]);
		     at--)
			top[at] = top[at - 1];
		top[at] = cells;
		count = MIN(count + 1, wanted);
	}
	table_init(&pairs, view_find("matrix")->columns);
	for (size_t i = 0; i < count; i++)
		table_add_row(&pairs, top[i], PLAIN_COLUMNS);
	render_table(&pairs, &(struct render_options){"text", .terminal = *map->terminal}, map->out,
		     &ignored);
	if (count < rows)
		strbuf_format(map->out, "%zu lighter pairs; --top 0 shows all\n", rows - count);
	table_release(&pairs);
}

static bool print(const struct run *run, const struct view_options *options,
		  const struct table *table, const struct terminal *terminal, struct strbuf *out)
{
	struct heat_map map = {.terminal = terminal, .out = out};

	(void)options;
	/* Several worlds have no one picture. */
	if (!table_rows(table) || table->columns.count != PLAIN_COLUMNS)
		return false;
	fill(&map, run, table);
	write_squares(&map);
	write_legend(&map);
	write_heaviest(&map, table);
	return true;
}

REGISTER(text_layout, matrix) = {"matrix", print};
