/* table_format.h: one way to print a table's rows. For render.c alone. */
#pragma once

#include "render/render.h"

struct table_job {
	struct rendering *rendering;
	const struct table *table;
	const struct render_options *options;
	struct strbuf *out;
};

struct table_format {
	const char *name;
	bool for_people; /* it leaves out extra and empty columns */
	void (*begin)(const struct table_job *job);
	void (*row)(const struct table_job *job, const struct cell *cells);
	void (*end)(const struct table_job *job); /* may be NULL */
};

extern const struct table_format text_format, tsv_format, csv_format, json_format, markdown_format;
