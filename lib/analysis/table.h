/* table.h: the one table type. Views fill it; lib/render prints it in every format. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

enum cell_type {
	CELL_EMPTY, /* unknown or not applicable: never shown as 0 */
	CELL_TEXT,
	CELL_SYMBOL, /* a function's name, which text output may shorten */
	CELL_ID, /* a rank, line or pid: an integer that is not an amount */
	CELL_COUNT,
	CELL_BYTES,
	CELL_NS, /* printed as seconds */
	CELL_PERCENT,
	CELL_NUMBER,
};

struct cell {
	enum cell_type type;
	union {
		const char *text;
		int64_t integer; /* ID, COUNT, BYTES, NS */
		double number; /* PERCENT, NUMBER */
	};
};

/* Text is borrowed: it must live in the run, in static storage or in table->arena. */
#define cell_empty() ((struct cell){CELL_EMPTY})
#define cell_text(value) ((struct cell){CELL_TEXT, .text = (value)})
#define cell_symbol(value) ((struct cell){CELL_SYMBOL, .text = (value)})
#define cell_id(value) ((struct cell){CELL_ID, .integer = (int64_t)(value)})
#define cell_count(value) ((struct cell){CELL_COUNT, .integer = (int64_t)(value)})
#define cell_bytes(value) ((struct cell){CELL_BYTES, .integer = (int64_t)(value)})
#define cell_ns(value) ((struct cell){CELL_NS, .integer = (int64_t)(value)})
#define cell_percent(value) ((struct cell){CELL_PERCENT, .number = (value)})
#define cell_number(value) ((struct cell){CELL_NUMBER, .number = (value)})

static inline bool cell_is_text(struct cell cell)
{
	return cell.type == CELL_TEXT || cell.type == CELL_SYMBOL;
}

/* part as a percentage of whole; empty if whole is 0. */
struct cell cell_share(double part, double whole);
/* A cell's number, seconds for CELL_NS; 0 for text. */
double cell_value(struct cell cell);

enum column_flag {
	COLUMN_KEY =
		1 << 0, /* with the other keys, tells what a row is; diff matches rows by them */
	COLUMN_SUM = 1 << 1, /* a sum over repeats, which view_build() turns into their mean */
	COLUMN_MAIN = 1 << 2, /* the view's main cost: what diff compares, and bars show */
	COLUMN_EXTRA = 1 << 3, /* left out of text output unless --columns asks for it */
	COLUMN_WEIGHT = 1 << 4, /* holds a metric: see table_use_unit() */
	COLUMN_DEPTH = 1 << 5, /* rows form a tree, in preorder, and this is their depth */
	COLUMN_GROUP = 1 << 6, /* added by --by; text output shows it first */
	COLUMN_FILE = 1 << 7, /* paths, of which text output shows the base name */
	COLUMN_ESSENTIAL = 1 << 8, /* a narrow terminal drops other columns first */
	COLUMN_MINOR = 1 << 9, /* and these first of all */
	COLUMN_MOMENT =
		1 << 10, /* points in time, which text output does not scale or round much */
};

struct column {
	const char *name;
	unsigned flags;
	const char *help;
};

struct table {
	VEC(struct column) columns;
	VEC(struct cell) cells; /* row after row */
	VEC(const char *) headings; /* lines above the table, in text output only */
	VEC(const char *) notes; /* weaknesses and hints: below the text, on stderr otherwise */
	const char *if_empty; /* what text output says when there are no rows */
	struct arena arena; /* for cells */
	struct arena own; /* for the rest */
	/* If set, table_add_row() calls it when many rows have gathered, then drops them and the
	 * arena. */
	void (*drain)(struct table *table, void *context);
	void *drain_context;
	bool has_enough; /* drain() may set it: no later row would be shown */
};

/* columns ends with an entry that has no name. */
void table_init(struct table *table, const struct column *columns);
void table_release(struct table *table);

/* One cell per column, in order; missing ones at the end are empty. */
#define table_add(table, ...) \
	table_add_row((table), (const struct cell[]){__VA_ARGS__}, \
		      sizeof((const struct cell[]){__VA_ARGS__}) / sizeof(struct cell))
void table_add_row(struct table *table, const struct cell *cells, size_t count);
PRINTF_LIKE(2) void table_heading(struct table *table, const char *format, ...);
/* A repeated note is kept once. */
PRINTF_LIKE(2) void table_note(struct table *table, const char *format, ...);

static inline size_t table_rows(const struct table *table)
{
	return table->cells.count / table->columns.count;
}

static inline struct cell *table_row(const struct table *table, size_t row)
{
	return &table->cells.at[row * table->columns.count];
}

/* The index of the column with that name, or of the first with that flag; -1 if there is none. */
int table_column(const struct table *table, const char *name);
int table_flagged_column(const struct table *table, enum column_flag flag);

/* Amounts fall, text and ids rise; ties go by the other columns. A tree sorts siblings. */
void table_sort(struct table *table, int column, bool reversed);

/* Sorts as --sort says: by COLUMN, or by -COLUMN in reverse. */
int table_sort_by_name(struct table *table, const char *name, struct error *err);
/* The index of a column that the user named, or -1 with an error that lists them. */
int table_find_column(const struct table *table, const char *name, struct error *err);

/* For each row of a tree, its parent's row plus one, or 0. NULL if it is no tree. The caller frees
 * it. */
size_t *table_parents(const struct table *table);

/* Drops the rows that are not marked. */
void table_keep_rows(struct table *table, const bool *kept);
/* Keeps the first rows, or a tree's heaviest. Returns how many it dropped. */
size_t table_keep_top(struct table *table, size_t count);

/* Unless the unit is "ns", renames the COLUMN_WEIGHT columns from X_s to X_UNIT and makes them
 * counts. */
void table_use_unit(struct table *table, const char *unit);
