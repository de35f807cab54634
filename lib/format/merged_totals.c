/* merged_totals.c: a run's catalog and totals, at the head of a merged file. */
#include "format/merged_totals.h"

#include "format/profile.h"
#include "model/tally.h"

/* The fields of every kind of line. */
struct line {
	const char *name, *module, *symbol, *file, *caller, *unit;
	enum frame_kind kind;
	enum source source;
	uint64_t number, flags, function, source_line, place, count, ranks;
	int64_t parent, self, min, max, slowest_rank, stated_total;
};

enum line_kind { NODE, TOTAL, PLACE, FUNCTION, SPREAD, SHOWS, OFFERS, NOTE, END, LINE_KINDS };

/* clang-format off */
#define LINE_FIELD(kind, name) {FIELD_##kind, #name, offsetof(struct line, name)}
#define SOURCE_FIELD {FIELD_WORD, "source", offsetof(struct line, source), source_words}
static const struct {
	const char *name;
	struct field fields[9];
} line_kinds[LINE_KINDS] = {
	[FUNCTION] = {"function", {
		LINE_FIELD(COUNT, number),
		{FIELD_WORD, "kind", offsetof(struct line, kind), frame_kind_words},
		{FIELD_OPTIONAL}, LINE_FIELD(TEXT, name), LINE_FIELD(TEXT, module),
		LINE_FIELD(TEXT, symbol), LINE_FIELD(COUNT, flags)}},
	[PLACE] = {"place", {
		LINE_FIELD(COUNT, number), LINE_FIELD(COUNT, function), {FIELD_OPTIONAL},
		LINE_FIELD(COUNT, source_line), LINE_FIELD(TEXT, file), LINE_FIELD(TEXT, caller)}},
	[NODE] = {"node", {
		LINE_FIELD(COUNT, number), LINE_FIELD(INTEGER, parent), LINE_FIELD(COUNT, place)}},
	[OFFERS] = {"offers", {LINE_FIELD(TEXT, name)}},
	[SHOWS] = {"shows", {SOURCE_FIELD, LINE_FIELD(TEXT, name), LINE_FIELD(TEXT, unit)}},
	[TOTAL] = {"total", {
		SOURCE_FIELD, LINE_FIELD(COUNT, number), LINE_FIELD(COUNT, count),
		LINE_FIELD(INTEGER, self)}},
	[SPREAD] = {"spread", {
		SOURCE_FIELD, LINE_FIELD(COUNT, function), LINE_FIELD(COUNT, ranks),
		LINE_FIELD(INTEGER, min), LINE_FIELD(INTEGER, max), LINE_FIELD(INTEGER, slowest_rank),
		{FIELD_OPTIONAL}, LINE_FIELD(INTEGER, stated_total)}},
	[NOTE] = {"note", {LINE_FIELD(TEXT, name)}},
	[END] = {"end", {LINE_FIELD(COUNT, count)}},
};
/* clang-format on */

struct writer {
	struct strbuf *out;
	size_t records;
};

static void write_line(struct writer *writer, enum line_kind kind, struct line line)
{
	record_write(writer->out, line_kinds[kind].name, NONE, line_kinds[kind].fields, &line);
	writer->records++;
}

static void write_catalog(struct writer *writer, const struct catalog *catalog)
{
	vec_each(function, &catalog->functions)
		write_line(writer, FUNCTION,
			   (struct line){.number = function - catalog->functions.at,
					 .kind = function->kind,
					 .name = function->name,
					 .module = function->module,
					 .symbol = function->symbol,
					 .flags = function->flags});
	vec_each(place, &catalog->places)
		write_line(writer, PLACE,
			   (struct line){.number = place - catalog->places.at,
					 .function = place->function,
					 .source_line = place->line,
					 .file = place->file,
					 .caller = place->caller});
	vec_each(node, &catalog->nodes)
		write_line(
			writer, NODE,
			(struct line){.number = node - catalog->nodes.at,
				      .parent = node->parent == NONE ? -1 : (int64_t)node->parent,
				      .place = node->place});
}

static void write_source(struct writer *writer, const struct totals *totals, enum source source)
{
	if (totals->metric)
		write_line(writer, SHOWS,
			   (struct line){
				   .source = source, .name = totals->metric, .unit = totals->unit});
	vec_each(cost, &totals->nodes)
		if (cost->count || cost->self)
			write_line(writer, TOTAL,
				   (struct line){.source = source,
						 .number = cost - totals->nodes.at,
						 .count = cost->count,
						 .self = cost->self});
	vec_each(spread, &totals->functions)
		if (spread->ranks || spread->stated_total)
			write_line(writer, SPREAD,
				   (struct line){.source = source,
						 .function = spread - totals->functions.at,
						 .ranks = spread->ranks,
						 .min = spread->min,
						 .max = spread->max,
						 .slowest_rank = spread->slowest_rank,
						 .stated_total = spread->stated_total});
}

void merged_write_totals(const struct run *run, const char *tables, struct strbuf *out)
{
	struct writer writer = {out};

	write_catalog(&writer, run->catalog);
	vec_each(metric, &run->metrics)
		write_line(&writer, OFFERS, (struct line){.name = *metric});
	for (enum source source = 0; source < SOURCE_COUNT; source++)
		write_source(&writer, &run->totals[source], source);
	vec_each(warning, &run->warnings)
		write_line(&writer, NOTE, (struct line){.name = *warning});
	for (const char *at = tables; at && (at = strchr(at, '\n')); at++)
		writer.records++;
	strbuf_add(out, tables ? tables : "");
	write_line(&writer, END, (struct line){.count = writer.records});
}

struct ids {
	uint32_t *at;
	size_t count, capacity;
};

/* From the file's numbers to the run's. */
struct reader {
	struct lines *lines;
	struct run *run;
	struct ids functions, places, nodes;
};

static bool add_to_catalog(struct reader *reader, enum line_kind kind, const struct line *line)
{
	struct catalog *catalog = reader->run->catalog;
	struct ids *ids = kind == FUNCTION ? &reader->functions
			  : kind == PLACE  ? &reader->places
					   : &reader->nodes;
	uint32_t id;

	if (line->number != ids->count)
		return false;
	if (kind == FUNCTION)
		id = catalog_function(catalog,
				      &(struct function){line->kind, line->name, line->module,
							 line->symbol, line->flags});
	else if (kind == PLACE && line->function < reader->functions.count)
		id = catalog_place(catalog,
				   &(struct place){reader->functions.at[line->function],
						   line->source_line, line->file, line->caller});
	else if (kind == NODE && line->place < reader->places.count &&
		 line->parent < (int64_t)ids->count)
		id = catalog_node(catalog, line->parent < 0 ? NONE : ids->at[line->parent],
				  reader->places.at[line->place]);
	else
		return false;
	*vec_add(ids) = id;
	return true;
}

static bool add_total(struct reader *reader, const struct line *line)
{
	struct totals *totals = &reader->run->totals[line->source];
	struct node_cost *cost;

	if (line->number >= reader->nodes.count || !totals->metric)
		return false;
	vec_resize(&totals->nodes, reader->run->catalog->nodes.count);
	cost = &totals->nodes.at[reader->nodes.at[line->number]];
	cost->count += line->count;
	add_saturating(&cost->self, line->self);
	return true;
}

static bool add_spread(struct reader *reader, const struct line *line)
{
	struct totals *totals = &reader->run->totals[line->source];

	if (line->function >= reader->functions.count)
		return false;
	vec_resize(&totals->functions, reader->run->catalog->functions.count);
	spread_add(&totals->functions.at[reader->functions.at[line->function]],
		   &(struct spread){line->min, line->max, line->slowest_rank, line->ranks,
				    line->stated_total});
	return true;
}

static bool add_words(struct run *run, enum line_kind kind, const struct line *line)
{
	const char *name = strtab_string(&run->catalog->strings, line->name);
	struct totals *totals = &run->totals[line->source];
	bool known = false;

	if (kind == SHOWS) {
		totals->metric = totals->metric ?: name;
		totals->unit = strtab_string(&run->catalog->strings, line->unit);
		return totals->metric == name;
	}
	vec_each(metric, &run->metrics)
		known |= kind == OFFERS && *metric == name;
	vec_each(warning, &run->warnings)
		known |= kind == NOTE && !strcmp(*warning, name);
	if (!known && kind == OFFERS)
		*vec_add(&run->metrics) = name;
	else if (!known)
		run_warn(run, "%s", name);
	return true;
}

static int add_line(struct reader *reader, enum line_kind kind, const struct line *line,
		    struct error *err)
{
	bool fits = kind == TOTAL      ? add_total(reader, line)
		    : kind == SPREAD   ? add_spread(reader, line)
		    : kind <= FUNCTION ? add_to_catalog(reader, kind, line)
				       : add_words(reader->run, kind, line);

	return fits ? 0
		    : lines_fail(reader->lines, err, "this %s record does not fit those before it",
				 line_kinds[kind].name);
}

int merged_add_totals(struct lines *lines, struct run *run, struct error *err)
{
	struct reader reader = {lines, run};
	struct process *strings = process_new(); /* only its arena is used */
	char *word, *fields;
	int status;

	for (size_t records = 0; (status = merged_next_line(lines, &word, &fields, err)) == 0;
	     records++) {
		enum line_kind kind = 0;
		struct line line = {0};

		if (!strcmp(word, "kept")) {
			strbuf_format(&run->kept_tables, "%s\n", fields);
			continue;
		}
		while (kind < LINE_KINDS && strcmp(word, line_kinds[kind].name) != 0)
			kind++;
		status = kind < LINE_KINDS
				 ? record_read(lines, fields, line_kinds[kind].fields, &line,
					       strings, err)
				 : lines_fail(lines, err,
					      "expected a record of totals, got '%.60s'", word);
		if (status == 0 && kind == END && line.count != records)
			status = lines_fail(lines, err,
					    "the head counts %zu records, but there are %zu",
					    (size_t)line.count, records);
		if (status < 0 || kind == END || (status = add_line(&reader, kind, &line, err)) < 0)
			break;
	}
	process_free(strings);
	vec_release(&reader.functions);
	vec_release(&reader.places);
	vec_release(&reader.nodes);
	return status;
}
