/* served.h: the collector's own state of a target, and the steps of a target's life. */
#pragma once

#include "base/clock.h"
#include "base/strbuf.h"
#include "collect/target.h"
#include "runtime/layout/sample.h"

/* What the kernel has counted for a process. A count that is not known is -1. */
struct usage {
	int64_t cpu_ns, user_ns, system_ns;
	int64_t read_bytes, written_bytes;
	int64_t minor_faults, major_faults, voluntary_switches, forced_switches;
	int64_t main_cpu_ns, main_runnable_ns;
};

struct served_module {
	uintptr_t start, bias;
	uint32_t id; /* NONE for hpcprof's own libraries, which stacks do not show */
	bool has_lines;
};

struct missed_thread {
	int64_t due_ns; /* its sample tree's when it was prompted; 0 if it was not */
	int prompt_fd; /* -1 if prompting failed */
};

struct served_thread {
	shm_offset offset;
	bool cpu_is_current; /* and not as it was last seen before the thread was killed */
	uint32_t turns;
	uint32_t blocked_path;
	int64_t blocked_at_cpu_ns;
	struct missed_thread missed;
};

/* One reading of both clocks. */
struct moment {
	uint64_t ticks;
	int64_t ns;
};

struct served {
	struct target target;
	pid_t pid, parent;
	int pidfd, watched_fd; /* -1 if there is none */
	size_t shm_bytes;
	const struct moment *origin; /* the collector's first, to calibrate against */
	int64_t start_ns; /* on the monotonic clock */
	int64_t attached_ns; /* since the start */
	uint64_t attached_ticks, end_ticks;
	int64_t next_poll_ns, next_checkpoint_ns, next_usage_ns;
	int64_t start_clock_ticks; /* as /proc has it: tells the process from a later one */
	bool paused, began_paused, was_paused;
	bool was_written, has_children, usage_is_final;

	struct usage usage, earlier_usage; /* the second is that of programs before an exec */
	int64_t peak_bytes;

	VEC(struct served_thread) threads;
	VEC(struct served_module) modules;
	shm_offset newest_module;
	struct idmap module_indexes, code_frames, call_paths, sample_paths;

	struct sample_settings sampling;
	struct remote_stacks *stacks;
	VEC(struct cost) blocked;
	struct idmap blocked_indexes;
	uint64_t blocked_ticks; /* the measured clock at the last look */
	int64_t next_blocked_ns, next_missed_ns, last_prompt_ns;
};

static inline struct served *served_of(const struct target *target)
{
	return (struct served *)target;
}

static inline struct moment moment_now(void)
{
	return (struct moment){clock_ticks(), clock_ns(CLOCK_MONOTONIC)};
}

/* How a process ended. */
struct ending {
	enum { ENDING_UNKNOWN, ENDING_STATUS, ENDING_EXEC, ENDING_NOT_YET } how;
	int status; /* as wait() gives it */
	const struct rusage *usage; /* or NULL */
};

/* life.c. `before` is the process before an exec, or NULL. NULL if it is not to be measured. */
struct served *served_start(const struct collector_config *config, const struct moment *origin,
			    pid_t pid, const struct served *before);
/* Returns the descriptor of the shared memory, to hand to the process. */
int served_attach(struct served *served, bool paused, struct error *err);
void served_poll(struct served *served);
/* The program has called, and is waiting. */
void served_answer(struct served *served);
void served_notice_pause(struct served *served);
/* Writes its file, unless it is dropped. */
void served_end(struct served *served, struct ending ending);
void served_free(struct served *served);

/* memory.c. Creating returns its descriptor. */
int memory_create(struct served *served, struct error *err);
/* False after an exec, which a program without the runtime does not announce. */
bool memory_is_mapped(const struct served *served, pid_t tid);

/* checkpoint.c */
void checkpoint_name(struct served *served);
/* Takes a snapshot, and replaces the file with it. */
void checkpoint_write(struct served *served);
/* The time from a checkpoint of a process of this age to its next. */
int64_t checkpoint_interval_ns(int64_t age_ns, int64_t rank, int64_t ranks, bool has_timeline);

/* usage.c */
void usage_find_start(struct served *served);
void usage_read(struct served *served);
void usage_take_rusage(struct served *served, const struct rusage *usage);
void usage_set_figures(struct served *served);
/* Whether the process has ended, and if so how. */
bool usage_has_ended(const struct served *served, struct ending *ending);

/* threads.c */
void threads_discover(struct served *served);
/* After an exec, the name that /proc gives is that of the next program. */
void threads_read(struct served *served, bool after_exec);
/* Sets the head's CPU time. Returns what no known thread accounts for. */
int64_t threads_total(struct served *served);

/* modules.c */
void modules_discover(struct served *served);
/* These return an index into served->modules; the second, NONE for a bad offset. */
uint32_t modules_add(struct served *served, const struct image *image, const char *path);
uint32_t modules_find(struct served *served, shm_offset offset);
/* Extends a sampled path by a frame; `module` may be NONE. Our own frames are left out. */
uint32_t modules_extend_path(struct served *served, uint32_t path, uint32_t module,
			     uint64_t address);
uint32_t modules_end_path(struct served *served, uint32_t path, uint32_t module, uint64_t address,
			  uint32_t into_function);

/* call_walk.c */
void call_walk_snapshot(struct target *target);
/* What a sample's path starts with, under this scope; NONE if nothing. */
uint32_t call_walk_scope_path(struct target *target, shm_offset scope);

/* sampling.c */
void sampling_attach(struct target *target);
/* `unfair_ticks` is the sum of that count in each struct sample_thread. */
void sampling_note_failures(struct target *target, double unfair_ticks);

/* samples.c */
void samples_snapshot(struct target *target);
const struct sample_thread *samples_of(struct target *target, uint32_t thread);
uint32_t samples_gap(struct target *target, uint32_t parent, enum sample_mark mark);

/* blocked.c. Polling returns the nanoseconds until it is due again, or 0. */
int64_t blocked_poll(struct served *served);
void blocked_snapshot(struct served *served);

/* missed.c. Polling returns the same. */
int64_t missed_poll(struct served *served);
void missed_release(struct served *served);
