/*
 * process.h: all that is known of one process. The collector and the importers fill one, a profile
 * file holds one, and a run is made of them.
 *
 * It stands alone: its ids index its own arrays, and its arena owns its strings. Once it is linked
 * into a run, its records name the run's nodes in place of paths, and places in place of frames;
 * and its strings may then be the run's.
 */
#pragma once

#include "base/hash.h"
#include "base/strbuf.h"
#include "model/records.h"

enum process_state { STATE_RUNNING, STATE_FINISHED, STATE_FAILED, STATE_ABORTED, STATE_KILLED };
extern const char *const process_state_words[];

/* job, repeat, world, rank, host, pid and start_unix_ns together tell any two processes apart. */
struct process_head {
	const char *job;
	uint64_t repeat; /* from 0 */
	const char *world; /* tells apart the launches and spawned worlds of a job; "" if there is
			      one */
	int64_t rank; /* -1 if no launcher started it; a rank's children and wrapper shells share
			 its rank */
	int64_t ranks; /* the size of its world, 0 if unknown */
	const char *host;
	int64_t pid;
	int64_t start_unix_ns;
	const char *program;
	uint64_t uses_mpi; /* 1 if it called MPI_Init */
	enum process_state state;
	int64_t wall_ns; /* until it ended, or until this was written */
	int64_t cpu_ns;
};

struct process {
	struct process_head head;
#define RECORD(name, array, numbering, fields) VEC(struct name) array;
#include "model/records/all.def"
	struct arena arena;

	bool cut; /* its file had no closing line */
	struct timeline *timeline; /* NULL if it has none */
	uint32_t *node_of_path; /* paths.count entries, once linked with keep_paths */
	struct strbuf packed_costs; /* once linked with keep_costs: see model/compact.h */
	/* threads.count entries once linked: what the summary needs of the costs. */
	struct thread_time {
		int64_t mpi_ns;
		int64_t compute_ns; /* sampled outside MPI */
	} * thread_times;

	struct strtab frame_ids;
	struct idmap path_ids;
};

struct process *process_new(void);
void process_free(struct process *process);

/* These find or add, and copy the strings. They know only of entries that they added themselves. */
uint32_t process_frame(struct process *process, const struct frame *frame);
uint32_t process_named_frame(struct process *process, enum frame_kind kind, const char *name);
uint32_t process_path(struct process *process, uint32_t parent, uint32_t frame);
uint32_t process_metric(struct process *process, enum source source, const char *name,
			const char *unit);

/* Setting replaces an earlier value. */
void process_set_info(struct process *process, const char *name, const char *value);
void process_set_figure(struct process *process, const char *name, int64_t value);
/* A repeated warning is kept once. */
PRINTF_LIKE(2) void process_warn(struct process *process, const char *format, ...);

/* "" and NULL if absent. */
const char *process_info(const struct process *process, const char *name);
const struct figure *process_figure(const struct process *process, const char *name);

/* The order of a run: world, rank, repeat, then the rest of the key. 0 for the same process. */
int process_compare(const struct process_head *a, const struct process_head *b);

/* The array of any kind of record, for code that serves them all. */
struct record_array {
	char *at;
	size_t count, capacity;
} __attribute__((may_alias));

struct record_array *process_records(const struct process *process, enum record_kind kind);
