/* tsv, csv and json. */
#include <ctype.h>

#include "base/escape.h"
#include "render/table_format.h"

/* Whether a spreadsheet could run it. A dash and plain words, as in a list of options, cannot act.
 */
static bool is_formula(const char *text)
{
	text += strspn(text, " \t\r\n");
	if (*text != '-')
		return *text && strchr("=+@", *text);
	while (isalnum((unsigned char)*text) || (*text && strchr(" _=.,/-", *text)))
		text++;
	return *text;
}

static void tsv_text(struct strbuf *out, const char *text)
{
	if (is_formula(text))
		strbuf_char(out, '\'');
	/* Readers take a leading quote to open a quoted field. */
	if (*text == '"') {
		strbuf_add(out, "\\x22");
		text++;
	}
	escape_field(out, text);
}

static void csv_text(struct strbuf *out, const char *text)
{
	bool quoted = strpbrk(text, ",;\"\t\n");
	char *copy = xstrdup(text);

	if (quoted)
		strbuf_char(out, '"');
	if (is_formula(text))
		strbuf_char(out, '\'');
	for (char *at = copy; *at;) {
		char *end = at + strcspn(at, "\"\t\n"), kept = *end;

		*end = '\0';
		escape_terminal(out, at);
		if (!kept)
			break;
		strbuf_repeat(out, (char[]){kept, '\0'}, kept == '"' ? 2 : 1);
		at = end + 1;
	}
	if (quoted)
		strbuf_char(out, '"');
	free(copy);
}

/* The header, if cells is NULL. */
static void delimited_row(const struct table_job *job, const struct cell *cells, char delimiter,
			  void (*write_text)(struct strbuf *out, const char *text))
{
	if (!cells && job->options->no_header)
		return;
	vec_each(column, &job->rendering->columns) {
		struct cell cell = cells ? cells[column->index]
					 : cell_text(job->table->columns.at[column->index].name);

		if (column > job->rendering->columns.at)
			strbuf_char(job->out, delimiter);
		if (cell_is_text(cell))
			write_text(job->out, cell.text);
		else
			render_cell_number(job->out, cell);
	}
	strbuf_char(job->out, '\n');
}

static void tsv_row(const struct table_job *job, const struct cell *cells)
{
	delimited_row(job, cells, '\t', tsv_text);
}

static void tsv_begin(const struct table_job *job)
{
	tsv_row(job, NULL);
}

static void csv_row(const struct table_job *job, const struct cell *cells)
{
	delimited_row(job, cells, ',', csv_text);
}

static void csv_begin(const struct table_job *job)
{
	csv_row(job, NULL);
}

static void json_begin(const struct table_job *job)
{
	strbuf_char(job->out, '[');
}

static void json_row(const struct table_job *job, const struct cell *cells)
{
	strbuf_add(job->out, job->rendering->rows ? ",\n{" : "\n{");
	vec_each(column, &job->rendering->columns) {
		strbuf_add(job->out, column > job->rendering->columns.at ? ", \"" : "\"");
		strbuf_add(job->out, job->table->columns.at[column->index].name);
		strbuf_add(job->out, "\": ");
		render_cell_json(job->out, cells[column->index]);
	}
	strbuf_char(job->out, '}');
}

static void json_end(const struct table_job *job)
{
	strbuf_add(job->out, "\n]\n");
}

const struct table_format tsv_format = {"tsv", false, tsv_begin, tsv_row};
const struct table_format csv_format = {"csv", false, csv_begin, csv_row};
const struct table_format json_format = {"json", false, json_begin, json_row, json_end};
