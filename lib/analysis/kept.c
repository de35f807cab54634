#include "analysis/kept.h"

#include "base/escape.h"

/* A cell is written as one of these letters, by enum cell_type, and then its value. */
static const char type_letters[] = "-tsicbnpr";

static void write_text(struct strbuf *out, const char *view, const char *kind, const char *text)
{
	strbuf_format(out, "kept\t%s\t%s\t", view, kind);
	escape_field(out, text);
}

static void write_cell(struct strbuf *out, struct cell cell)
{
	strbuf_format(out, "\t%c", type_letters[cell.type]);
	if (cell_is_text(cell))
		escape_field(out, cell.text ?: "");
	else if (cell.type >= CELL_PERCENT)
		strbuf_format(out, "%.17g", cell.number);
	else if (cell.type != CELL_EMPTY)
		strbuf_signed(out, cell.integer);
}

static void write_table(struct strbuf *out, const char *view, const struct table *table)
{
	vec_each(column, &table->columns) {
		write_text(out, view, "column", column->name);
		strbuf_format(out, "\t%u\n", column->flags);
	}
	for (size_t row = 0; row < table_rows(table); row++) {
		strbuf_format(out, "kept\t%s\trow", view);
		for (size_t i = 0; i < table->columns.count; i++)
			write_cell(out, table_row(table, row)[i]);
		strbuf_char(out, '\n');
	}
	vec_each(heading, &table->headings) {
		write_text(out, view, "heading", *heading);
		strbuf_char(out, '\n');
	}
	vec_each(note, &table->notes) {
		write_text(out, view, "note", *note);
		strbuf_char(out, '\n');
	}
	if (table->if_empty) {
		write_text(out, view, "if_empty", table->if_empty);
		strbuf_char(out, '\n');
	}
}

void kept_tables_write(const struct run *run, struct strbuf *out)
{
	for (size_t i = 0; view_choice(i); i++) {
		const struct view *view = view_find(view_choice(i));
		struct table table;
		struct error unavailable;

		if (!view->is_kept)
			continue;
		if (view_build(view, run, &(struct view_options){0}, &table, &unavailable) == 0)
			write_table(out, view->name, &table);
		table_release(&table);
	}
}

/* The next field, unescaped in place; "" past the last. */
static char *take_field(char **rest)
{
	char *field = *rest ? strsep(rest, "\t") : "";
	long length = *field ? unescape_field(field, strlen(field)) : -1;

	if (length >= 0)
		field[length] = '\0';
	return field;
}

static struct cell parse_cell(const char *field)
{
	const char *letter = *field ? strchr(type_letters, *field) : NULL;
	struct cell cell = {letter ? letter - type_letters : CELL_EMPTY};

	if (cell_is_text(cell))
		cell.text = field + 1;
	else if (cell.type >= CELL_PERCENT)
		cell.number = strtod(field + 1, NULL);
	else if (cell.type != CELL_EMPTY)
		cell.integer = strtoll(field + 1, NULL, 10);
	return cell;
}

static void read_line(struct table *table, const struct view *view, char *rest)
{
	enum { MOST_COLUMNS = 256 };
	const char *kind = take_field(&rest);

	if (!strcmp(kind, "column") && !table->cells.count && table->columns.count < MOST_COLUMNS) {
		struct column column = {take_field(&rest), .help = ""};

		/* Rows are a tree only if the view's own are. */
		column.flags = strtoul(take_field(&rest), NULL, 10) & ~COLUMN_DEPTH;
		for (const struct column *own = view->columns; own->name; own++)
			column.flags |=
				strcmp(own->name, column.name) ? 0 : own->flags & COLUMN_DEPTH;
		*vec_add(&table->columns) = column;
	} else if (!strcmp(kind, "row")) {
		for (size_t i = 0; i < table->columns.count; i++)
			*vec_add(&table->cells) = parse_cell(take_field(&rest));
	} else if (!strcmp(kind, "heading")) {
		*vec_add(&table->headings) = take_field(&rest);
	} else if (!strcmp(kind, "note")) {
		*vec_add(&table->notes) = take_field(&rest);
	} else if (!strcmp(kind, "if_empty")) {
		table->if_empty = take_field(&rest);
	}
}

int kept_table_read(const struct run *run, const struct view *view, struct table *table,
		    struct error *err)
{
	char *rest = arena_copy(&table->arena, run->kept_tables.data, run->kept_tables.length);
	size_t own_columns = table->columns.count;

	table->columns.count = 0;
	for (char *line; (line = strsep(&rest, "\n"));)
		if (!strcmp(take_field(&line), view->name))
			read_line(table, view, line);
	if (table->columns.count)
		return 0;
	table->columns.count = own_columns;
	return error_set(err, "%s is a summary, and does not keep the view %s", run->name,
			 view->name);
}
