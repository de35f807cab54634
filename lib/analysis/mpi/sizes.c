/* The view `sizes`: for each MPI function, a histogram of the sizes that it sent. */
#include "analysis/mpi/sums.h"

static const struct column columns[] = {
	{"name", COLUMN_KEY, "the MPI function"},
	{"min_bytes", COLUMN_KEY, "the least size that this row counts"},
	{"max_bytes", 0, "the greatest"},
	{"messages", COLUMN_SUM | COLUMN_MAIN, "messages of such a size; for a collective, calls"},
	{"bytes", COLUMN_SUM, "their bytes"},
	{"messages_pct", 0, "their share of the function's messages"},
	{0},
};

/* Bin 0 is for empty messages, and bin N for those whose size has N bits. */
enum { BINS = 65 };

struct histogram {
	const char *name;
	uint64_t total, counts[BINS], bytes[BINS];
};

static int most_messages_first(const void *left, const void *right)
{
	const struct histogram *a = left, *b = right;

	return COMPARE(b->total, a->total) ?: strcmp(a->name, b->name);
}

static void add_rows(const struct histogram *histogram, struct table *table)
{
	for (int bin = 0; bin < BINS; bin++) {
		uint64_t least = bin ? UINT64_C(1) << (bin - 1) : 0;

		if (histogram->counts[bin])
			table_add(table, cell_text(histogram->name), cell_count(least),
				  cell_count(bin ? 2 * least - 1 : 0),
				  cell_count(histogram->counts[bin]),
				  cell_bytes(histogram->bytes[bin]),
				  cell_share((double)histogram->counts[bin],
					     (double)histogram->total));
	}
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	VEC(struct histogram) histograms = {0};
	struct idmap ids = {0};

	(void)options, (void)err;
	vec_each(process, &run->processes)
		vec_each(size, &(*process)->mpi_sizes) {
			if (size->path == NONE)
				continue;

			uint32_t function = node_place(run->catalog, size->path)->function;
			uint32_t id = idmap_intern(&ids, function, histograms.count);
			int bin = size->least_bytes ? 64 - __builtin_clzll(size->least_bytes) : 0;

			vec_resize(&histograms, ids.count);
			histograms.at[id].name = run->catalog->functions.at[function].name;
			histograms.at[id].total += size->count;
			histograms.at[id].counts[bin] += size->count;
			histograms.at[id].bytes[bin] += size->bytes;
		}
	vec_sort(&histograms, most_messages_first);
	vec_each(histogram, &histograms)
		add_rows(histogram, table);
	table->if_empty = mpi_if_empty(run, "Nothing was sent.");
	vec_release(&histograms);
	idmap_release(&ids);
	return 0;
}

REGISTER(view, sizes) = {
	.name = "sizes",
	.summary = "histograms of the sizes of MPI messages",
	.columns = columns,
	.is_kept = true,
	.build = build,
};
