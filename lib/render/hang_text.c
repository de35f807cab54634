/* The view `hang` on one screen: a row for each set of ranks that are in the same place. */
#include <inttypes.h>

#include "analysis/phrases.h"
#include "render/render.h"

enum { RANK, CALL, PEER, SECONDS, VERDICT, WHERE, TAG, COMM, HOST, PID, AGE, WHY, WORLD };
enum { MOST_GROUPS = 12, MOST_RANGES = 3 };

static const struct column columns[] = {
	{"ranks"},
	{"world", COLUMN_ESSENTIAL},
	{"verdict", COLUMN_ESSENTIAL},
	{"call", COLUMN_ESSENTIAL},
	{"peer", COLUMN_ESSENTIAL},
	{"tag", COLUMN_ESSENTIAL},
	{"comm", COLUMN_ESSENTIAL},
	{"for", COLUMN_ESSENTIAL},
	{"where", COLUMN_ESSENTIAL},
	{0},
};

struct group {
	const struct cell *first; /* row */
	struct rank_set ranks;
	int64_t shortest_ns, longest_ns;
	bool peers_vary, distances_vary, tags_vary, comms_vary;
};

static const char *text_of(struct cell cell)
{
	return cell_is_text(cell) ? cell.text : "";
}

static bool differ(struct cell a, struct cell b)
{
	return a.type != b.type ||
	       (cell_is_text(a) ? strcmp(a.text, b.text) != 0 : a.integer != b.integer);
}

/* In a ring, the last rank's peer is as far from it as any other's. */
static int64_t distance(const struct cell *row, int64_t ranks)
{
	int64_t ahead = (row[PEER].integer % ranks - row[RANK].integer % ranks + ranks) % ranks;

	return ahead > ranks / 2 ? ahead - ranks : ahead;
}

static void join(struct group *group, const struct cell *row, int64_t ranks)
{
	if (!group->first)
		*group = (struct group){row, .shortest_ns = row[SECONDS].integer};
	rank_set_add(&group->ranks, row[RANK].integer);
	group->shortest_ns = MIN(group->shortest_ns, row[SECONDS].integer);
	group->longest_ns = MAX(group->longest_ns, row[SECONDS].integer);
	group->peers_vary |= differ(row[PEER], group->first[PEER]);
	group->distances_vary |=
		row[PEER].type != CELL_ID || distance(row, ranks) != distance(group->first, ranks);
	group->tags_vary |= differ(row[TAG], group->first[TAG]);
	group->comms_vary |= differ(row[COMM], group->first[COMM]);
}

static int urgency(const struct group *group)
{
	static const char verdicts[] = "suspect waiting progressing finished";

	return (int)(strstr(verdicts, text_of(group->first[VERDICT])) - verdicts);
}

/* Suspects first; then the larger groups, which say most about the job. */
static int by_urgency(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return COMPARE(urgency(a), urgency(b)) ?: COMPARE(b->ranks.ranks.count, a->ranks.ranks.count)
			 ?: COMPARE(a->first, b->first);
}

static struct cell duration_cell(const struct group *group, struct arena *arena)
{
	const char *longest = time_phrase((double)group->longest_ns, arena);

	if (group->first[SECONDS].type == CELL_EMPTY)
		return cell_empty();
	if (group->shortest_ns >= group->longest_ns - group->longest_ns / 5)
		return cell_text(longest);
	return cell_text(arena_format(arena, "up to %s", longest));
}

static void add_group(struct table *shown, struct group *group, int64_t ranks)
{
	const struct cell *first = group->first, various = cell_text("various");
	struct arena *arena = &shown->arena;
	const char *list = rank_set_text(&group->ranks, MOST_RANGES, arena);
	struct cell peer = group->peers_vary ? various : first[PEER];

	if (group->ranks.ranks.count > MOST_RANGES && strchr(list, ','))
		list = arena_format(arena, "%s (%zu)", list, group->ranks.ranks.count);
	if (group->peers_vary && !group->distances_vary)
		peer = cell_text(arena_format(arena, "rank%+" PRId64, distance(first, ranks)));
	table_add(shown, cell_text(list), first[WORLD], first[VERDICT], first[CALL], peer,
		  group->tags_vary ? various : first[TAG],
		  group->comms_vary ? various : first[COMM], duration_cell(group, arena),
		  cell_is_text(first[WHERE]) ? cell_symbol(first[WHERE].text) : cell_empty());
}

static bool print(const struct run *run, const struct view_options *options,
		  const struct table *table, const struct terminal *terminal, struct strbuf *out)
{
	enum { FEW_RANKS = 8 };
	size_t rows = table_rows(table), hidden = 0;
	VEC(struct group) groups = {0};
	struct strtab keys = {0};
	struct strbuf key = {0};
	struct table shown;
	struct error ignored;

	(void)options;
	if (!rows)
		return false;

	int64_t ranks = MIN(MAX(run->ranks.at[0].lead->head.ranks, (int64_t)rows), INT32_MAX);

	for (size_t row = 0; row < rows; row++) {
		const struct cell *cells = table_row(table, row);

		/* With few ranks there is room to show each one's own peer and tag. */
		key.length = 0;
		strbuf_format(&key, "%s\t%s\t%s\t%s", text_of(cells[VERDICT]), text_of(cells[CALL]),
			      text_of(cells[WHERE]), text_of(cells[WORLD]));
		for (int i = PEER; rows <= FEW_RANKS && i <= COMM; i++) {
			strbuf_char(&key, '\t');
			render_cell_text(&key, i == SECONDS ? cell_empty() : cells[i]);
		}

		uint32_t id = strtab_intern(&keys, key.data, key.length);

		vec_resize(&groups, keys.strings.count);
		join(&groups.at[id], cells, ranks);
	}
	vec_sort(&groups, by_urgency);
	table_init(&shown, columns);
	vec_each(group, &groups) {
		if (table_rows(&shown) < MOST_GROUPS)
			add_group(&shown, group, ranks);
		else
			hidden += group->ranks.ranks.count;
		rank_set_release(&group->ranks);
	}
	render_table(&shown, &(struct render_options){"text", .terminal = *terminal}, out,
		     &ignored);
	if (hidden)
		strbuf_format(out, "%zu more ranks in %zu other places; --top 0 lists every rank\n",
			      hidden, groups.count - MOST_GROUPS);
	table_release(&shown);
	strbuf_release(&key);
	strtab_release(&keys);
	vec_release(&groups);
	return true;
}

REGISTER(text_layout, hang) = {"hang", print};
