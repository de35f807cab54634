#include "format/merge/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/parallel.h"
#include "base/scratch.h"
#include "format/merged.h"
#include "format/timeline.h"
#include "model/compact.h"
#include "symbols/names.h"

enum { COPY_BYTES = 256 << 10 };

int merge_check_interrupt(const struct merge_options *options, struct error *err)
{
	if (options->interrupted && *options->interrupted)
		return error_set(err, "the merge was interrupted; nothing was written");
	return 0;
}

char *merge_output_folder(const char *output)
{
	const char *name = basename(output);

	if (!strcmp(output, "-") ||
	    (has_prefix(output, "/dev/") && !has_prefix(output, "/dev/shm/")))
		return NULL;
	return name > output ? xformat("%.*s", (int)MAX(name - output - 1, 1), output)
			     : xstrdup(".");
}

int merger_open(struct merger *merger, const struct merge_options *options, char *const *inputs,
		size_t count, size_t shares, struct error *err)
{
	struct source_options opening = {
		.selection = &(struct selection){.ranks = options->ranks},
		.merging = true,
		.may_be_part = !options->as_repeats && !options->keep_tables,
		.as_repeats = options->as_repeats && inputs == options->inputs,
		.by_rank = strchr(basename(options->output), '%'),
		.share = options->worker,
		.shares = shares,
	};

	*merger = (struct merger){options, .folder = merge_output_folder(options->output),
				  .compressed = has_suffix(options->output, ".gz")};
	merger->scratch = merger->folder ? scratch_open_in(merger->folder, err) : scratch_open(err);
	if (merger->scratch < 0)
		return error_prefix(err, "cannot write %s", options->output);
	merger->sources = sources_open(inputs, count, &opening, err);
	return merger->sources ? 0 : -1;
}

void merger_release(struct merger *merger)
{
	run_free(merger->run);
	sources_free(merger->sources);
	free(merger->folder);
	vec_release(&merger->body);
	if (merger->scratch >= 0)
		close(merger->scratch);
}

/* Replaces the text by a gzip stream of it. */
static void compress_text(struct strbuf *text)
{
	enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8, STEP = 1 << 30 };
	z_stream stream = {.next_in = (Bytef *)text->data};
	struct strbuf packed = {0};
	int status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
				  Z_DEFAULT_STRATEGY);

	while (status == Z_OK) {
		size_t left = text->length - stream.total_in;

		stream.avail_in = MIN(left, STEP);
		stream.avail_out = stream.avail_in / 2 + 1024;
		stream.next_out = (Bytef *)strbuf_room(&packed, stream.avail_out);
		status = deflate(&stream, left > STEP ? Z_NO_FLUSH : Z_FINISH);
		packed.length = stream.total_out;
	}
	if (status != Z_STREAM_END)
		abort(); /* zlib fails only for lack of memory */
	deflateEnd(&stream);
	strbuf_release(text);
	*text = packed;
}

struct piece {
	struct process *process;
	struct profile_text text;
};

static void piece_free(void *result)
{
	struct piece *piece = result;

	process_free(piece->process);
	strbuf_release(&piece->text.bytes);
	free(piece);
}

static int read_piece(void *context, size_t index, void **result, struct error *err)
{
	struct merger *merger = context;
	struct piece *piece = xcalloc(1, sizeof(*piece));

	piece->process = sources_read(merger->sources, index,
				      merger->options->keep_tables ? NULL : &piece->text, err);
	if (!piece->process) {
		piece_free(piece);
		return -1;
	}
	if (merger->compressed && piece->text.bytes.length)
		compress_text(&piece->text.bytes);
	*result = piece;
	return 0;
}

static int add_timeline(struct merger *merger, struct timeline *timeline, struct error *err)
{
	struct output out;

	if (output_adopt(&out, merger->options->output, dup(merger->scratch), merger->compressed,
			 err) < 0)
		return -1;
	if (timeline_copy(timeline, &out, err) == 0)
		return output_commit(&out, err);
	output_abandon(&out);
	return -1;
}

static void add_extent(struct merger *merger, struct extent extent)
{
	struct extent *last = merger->body.count ? &merger->body.at[merger->body.count - 1] : NULL;

	if (last && last->path == extent.path && last->offset + last->length == extent.offset)
		last->length += extent.length;
	else if (extent.length)
		*vec_add(&merger->body) = extent;
}

static int add_to_body(struct merger *merger, const struct piece *piece, struct error *err)
{
	const struct profile_text *text = &piece->text;
	uint64_t start = merger->scratch_bytes;

	if (text->path && !merger->compressed)
		add_extent(merger, (struct extent){text->path, text->offset, text->bytes.length});
	else if (write_all(merger->scratch, text->bytes.data, text->bytes.length) < 0)
		return error_errno(err, "cannot write %s", merger->options->output);
	if (piece->process->timeline && add_timeline(merger, piece->process->timeline, err) < 0)
		return -1;
	merger->scratch_bytes = lseek(merger->scratch, 0, SEEK_CUR);
	add_extent(merger, (struct extent){NULL, start, merger->scratch_bytes - start});
	return 0;
}

static void keep_outline(const struct catalog *catalog, struct process *process)
{
	(void)catalog;
	process_keep_outline(process);
}

static int add_process(struct merger *merger, struct piece *piece, struct error *err)
{
	struct sources *sources = merger->sources;
	struct process *process = piece->process;
	bool summarizing = merger->options->keep_tables;

	if (merger->run && merger->rank_done &&
	    process_rank(merger->run->processes.at[0]) != process_rank(process) &&
	    merger->rank_done(merger, err) < 0)
		return -1;
	if (!summarizing && add_to_body(merger, piece, err) < 0)
		return -1;
	if (!merger->run)
		merger->run =
			run_new(strbuf_text(&sources->name),
				&(struct selection){.condense = summarizing ? NULL : keep_outline},
				names_resolver(sources->names));
	timeline_free(process->timeline);
	process->timeline = NULL;
	piece->process = NULL;
	run_link(merger->run, process);
	return 0;
}

static int add_piece(void *context, size_t index, void *piece, struct error *err)
{
	struct merger *merger = context;
	int status = merge_check_interrupt(merger->options, err) ?: add_process(merger, piece, err);

	(void)index;
	piece_free(piece);
	return status;
}

int merger_read(struct merger *merger, struct error *err)
{
	struct parallel_job job = {merger->sources->list.count,
				   merger,
				   read_piece,
				   add_piece,
				   piece_free,
				   merger->options->worker ? NULL : "merging"};

	if (parallel_run(&job, err) < 0)
		return -1;
	return merger->run && merger->rank_done ? merger->rank_done(merger, err) : 0;
}

static int copy_extent(const struct merger *merger, struct extent from, struct output *out,
		       struct error *err)
{
	int fd = from.path ? open(from.path, O_RDONLY | O_CLOEXEC) : dup(merger->scratch);
	int status = fd < 0 ? error_errno(err, "%s", from.path ?: merger->options->output) : 0;

	while (from.length &&
	       (status = status ?: merge_check_interrupt(merger->options, err)) == 0) {
		size_t wanted = MIN(from.length, COPY_BYTES);
		ssize_t got =
			pread(fd, strbuf_room(&out->text, wanted), wanted, (off_t)from.offset);

		if (got <= 0) {
			status = (got ? error_errno : error_set)(err,
								 "%s changed while it was merged",
								 from.path ?: "a temporary file");
			break;
		}
		out->text.length += got;
		from.offset += got;
		from.length -= got;
		output_flush(out);
	}
	if (fd >= 0)
		close(fd);
	return status;
}

static void write_head(const struct merger *merger, struct strbuf *head)
{
	struct strbuf tables = {0};

	if (merger->options->keep_tables) {
		merger->options->keep_tables(merger->run, &tables);
		merged_write_head(merger->run, strbuf_text(&tables), head);
	} else {
		merged_write_head(merger->run, NULL, head);
		names_write(merger->sources->names, head);
	}
	if (merger->compressed)
		compress_text(head);
	strbuf_release(&tables);
}

int merger_write_finished(struct merger *merger, const char *path, struct extent *body,
			  struct error *err)
{
	struct extent written = {path};
	struct output out;
	char *closing;

	if (output_open_raw(&out, path, err) < 0)
		return -1;
	write_head(merger, &out.text);
	written.offset = out.text.length;
	vec_each(extent, &merger->body) {
		if (!out.failure && copy_extent(merger, *extent, &out, err) < 0) {
			output_abandon(&out);
			return -1;
		}
		written.length += extent->length;
	}
	closing = merged_closing_line(merger->run->processes.at, merger->run->processes.count);
	if (merger->compressed)
		merged_closing_gzip(closing, &out.text);
	else
		strbuf_add(&out.text, closing);
	free(closing);
	if (body)
		*body = written;
	return output_commit(&out, err);
}

int merger_write(struct merger *merger, const char *path, struct extent *body, struct error *err)
{
	struct names *names = merger->sources->names;
	int status;

	run_finish(merger->run);
	for (size_t i = 0; names_warning(names, i); i++)
		run_warn(merger->run, "%s", names_warning(names, i));
	status = merger_write_finished(merger, path, body, err);
	run_free(merger->run);
	merger->run = NULL;
	names_set_asked(names, false);
	merger->body.count = 0;
	merger->scratch_bytes = lseek(merger->scratch, 0, SEEK_SET);
	return status;
}
