/*
 * writer.h: puts a merged file together.
 *
 * The totals stand first but are known last, so the processes are copied in behind the head: from
 * their own files if those will do as they are, and else from a scratch file. With gzip each piece
 * is a stream of its own, so that they can be compressed at once and copied without being unpacked.
 */
#pragma once

#include "base/output.h"
#include "format/input/sources.h"
#include "format/merge.h"

/* Some bytes of a file. */
struct extent {
	const char *path; /* NULL for the scratch file */
	uint64_t offset, length;
};

struct merger {
	const struct merge_options *options;
	struct sources *sources;
	struct run *run; /* of the processes that the next file will hold */
	char *folder; /* of the output; NULL if it is a stream */
	bool compressed;
	int scratch;
	uint64_t scratch_bytes;
	VEC(struct extent) body;
	/* Called when a rank's last process has been added; may be NULL. */
	int (*rank_done)(struct merger *merger, struct error *err);
	void *context;
};

/* Opens the inputs. Release the merger in any case. */
int merger_open(struct merger *merger, const struct merge_options *options, char *const *inputs,
		size_t count, size_t shares, struct error *err);
void merger_release(struct merger *merger);

/* Reads every process into the run and the body. */
int merger_read(struct merger *merger, struct error *err);
/* Writes what has been read, and starts afresh. Tells where the body went, unless that is NULL. */
int merger_write(struct merger *merger, const char *path, struct extent *body, struct error *err);

/* The same for a run whose totals and body have been set by other means. */
int merger_write_finished(struct merger *merger, const char *path, struct extent *body,
			  struct error *err);

int merge_check_interrupt(const struct merge_options *options, struct error *err);
/* The folder that the output will be in, or NULL if it is no file. The caller frees it. */
char *merge_output_folder(const char *output);
