/*
 * timeline.h: what each thread did, and when. Events are never all in memory: they are read as a
 * stream, as often as needed. lib/format/timeline.h makes and copies timelines.
 *
 * All that takes a run needs one loaded with selection.keep_paths, and gives times in nanoseconds
 * since the start of the job (of each repeat), with the hosts' clocks aligned. It honours
 * selection.threads and the window: a span that overlaps the window is given whole.
 */
#pragma once

#include "model/run.h"

/* What an MPI call did. One call may do several of these. Timeline files hold their numbers. */
enum action_kind {
	ACTION_ARGUMENTS, /* nothing that can be matched */
	ACTION_SEND, /* started a send */
	ACTION_SENT, /* completed the send `request` */
	ACTION_POST, /* started a receive */
	ACTION_RECEIVED, /* completed the receive `request` */
	ACTION_PROBED, /* waited for a message, and left it to be received */
	ACTION_CANCELLED,
	ACTION_FREED,
	/* These started a collective. */
	ACTION_ALL_TO_ALL,
	ACTION_FROM_ROOT,
	ACTION_TO_ROOT,
	ACTION_AMONG_SOME,
	ACTION_COLLECTED, /* completed the collective `request` */
	ACTION_KINDS
};

extern const char *const action_kind_words[];

enum { PEER_ANY = -1, PEER_UNKNOWN = -2 }; /* also for tags */

struct action {
	uint64_t comm; /* the same on all of its members; 0 if there is none */
	uint64_t request; /* 0 in a blocking call */
	uint64_t count;
	uint64_t bytes; /* sent; those that arrived for ACTION_RECEIVED and ACTION_PROBED */
	int32_t peer; /* a world rank; a collective's root */
	int32_t tag; /* in a collective: how many processes take part */
	const char *type; /* "" if unknown */
	enum action_kind kind;
	uint64_t bytes_in; /* that a collective, one-sided or file call takes in */
};

static inline bool starts_collective(unsigned kind)
{
	return kind >= ACTION_ALL_TO_ALL && kind <= ACTION_AMONG_SOME;
}

static inline bool action_starts_collective(const struct action *action)
{
	return starts_collective(action->kind);
}

static inline bool action_moves_bytes(const struct action *action)
{
	return action->kind == ACTION_SEND || action->kind == ACTION_ARGUMENTS ||
	       action_starts_collective(action);
}

/* A damaged file may hold any times, and must not cause undefined behaviour. */
static inline void add_ns(int64_t *sum, int64_t ns)
{
	*sum = (int64_t)((uint64_t)*sum + (uint64_t)ns);
}

enum event_kind {
	EVENT_SPAN, /* a function call, MPI call, region, task or wait: see its node's function */
	EVENT_SAMPLE, /* of a running thread; it stands for the duration_ns that end at time_ns */
	EVENT_BLOCKED, /* likewise, of a thread that was not running */
	EVENT_SUBMIT, /* a task was submitted; the path is where, and may be NONE */
	EVENT_UNSEEN, /* duration_ns times the action took place while nothing was recorded */
	EVENT_LOST, /* actions may be missing here, so that later ones cannot be matched */
};

enum event_flag {
	EVENT_CONTINUED = 1, /* the span began earlier: before a pause, or the timeline's start */
	EVENT_UNFINISHED = 2, /* it went on, or was not seen to end */
	EVENT_SUBMITTED = 4, /* a task with submit_ns and submit_thread */
};

/* A span comes at its start, whole, and before the spans inside it. */
struct event {
	int64_t time_ns, duration_ns;
	const struct process *process;
	uint32_t thread;
	uint32_t path; /* of the process; see event_node() */
	uint32_t depth; /* how many of the thread's spans are open at its start */
	uint8_t kind, flags;
	uint32_t action_count;
	const struct action *actions;
	int64_t submit_ns;
	uint32_t submit_thread; /* NONE if unknown */
};

/* The catalog's node. NONE if there is no path, or a killed job's last profile lacks it. */
static inline uint32_t event_node(const struct event *event)
{
	const struct process *process = event->process;

	return event->path < process->paths.count ? process->node_of_path[event->path] : NONE;
}

static inline bool event_is_sample(const struct event *event)
{
	return event->kind == EVENT_SAMPLE || event->kind == EVENT_BLOCKED;
}

/* Room for events, and for as many actions that they may need copied. */
struct event_batch {
	struct event *events;
	struct action *actions;
	size_t room;
};

struct event_batch event_batch_new(size_t room);
void event_batch_release(struct event_batch *batch);

/* The events of one process in time order, as its file's format gives them. */
struct event_source {
	/* Fills the batch with events of one thread, which are valid until the next call. Returns
	 * how many, 0 at the end, or -1. */
	long (*next)(struct event_source *source, const struct event_batch *batch,
		     struct error *err);
	void (*close)(struct event_source *source);
};

/* With more processes than this, reading them all at once is a matter of memory and caches. */
enum { CROWD_PROCESSES = 256 };

/* All zeros reads everything, by the process's own clock. */
struct read_options {
	int64_t shift_ns; /* to add to all times */
	double drift; /* nanoseconds to add to starts, for each since the process began */
	bool in_crowd; /* it should hold little, as many others are read meanwhile */
	bool without_depths;
	bool samples_suffice; /* other events may be left out */
};

/* Known once the timeline has been opened. Times count from the start of the process. */
struct timeline_facts {
	int64_t first_ns, last_ns; /* the part of the run that it covers */
	uint64_t dropped; /* events lost because the collector fell behind */
	bool lacks_start; /* --keep-last */
	bool reached_limit;
	bool cut; /* it has no closing line */
};

struct pause {
	int64_t start_ns, length_ns;
};

struct timeline {
	/* NULL on an error. Different timelines may be opened and read by different threads. */
	struct event_source *(*open)(struct timeline *timeline, const struct process *process,
				     struct read_options options, struct error *err);
	void (*free)(struct timeline *timeline);
	struct timeline_facts facts;
	VEC(struct pause) pauses; /* known with the facts */
	int64_t shift_ns; /* the start of the process in the job's time, once `aligned` */
	double drift; /* nanoseconds to add for each since then */
	int64_t correction_ns; /* the part of the shift that mends its host's clock */
	int64_t clock_error_ns; /* by how much messages may still seem to arrive too early */
	bool aligned;
	bool unrelated; /* nothing ties its host's clock to the first host's */
	bool unmatched; /* some of its messages and collectives could not be matched */
	bool importer_kept_to_window; /* in the process's records of processors and memories */
};

static inline void timeline_free(struct timeline *timeline)
{
	if (timeline)
		timeline->free(timeline);
}

struct process_set {
	struct process **at;
	size_t count, capacity;
};

/* Fills the set with the next repeat's processes that have a timeline. Start with *repeat 0. */
bool next_repeat(struct process *const *processes, size_t count, uint64_t *repeat,
		 struct process_set *set);

static inline bool selection_reads_events(const struct selection *selection)
{
	return selection->has_window || selection->keep_paths;
}

/* Whether the processes of all ranks must be read and given to run_link_job(). */
static inline bool selection_needs_job(const struct selection *selection)
{
	return selection->has_window || selection->needs_timeline;
}

/* In place of run_link(). Applies the window. Empties the set, unless it fails. */
int run_link_job(struct run *run, struct process_set *job, struct error *err);

bool run_has_timeline(const struct run *run);
/* Fails with words that tell the user how to get a timeline, unless the run has one. */
int run_require_timeline(const struct run *run, struct error *err);

/* All the processes of the run's job, chosen or not. The set is borrowed. */
struct process_set run_job(const struct run *run);

/* For each of them, the process that stands for it in the run, or NULL if none does. Free it. */
struct process **run_chosen(const struct run *run);

/* What a reader's user can do without. All zeros takes every event. */
struct event_choice {
	bool in_crowd; /* as in struct read_options; a reader of many processes knows it itself */
	bool samples_suffice;
	bool (*takes)(const void *context,
		      const struct event *event); /* on several threads at once */
	const void *context;
};

/* The events that come next, all of one process. The rest of a reader is private. */
struct timeline_reader {
	const struct event *next, *end;
};

/*
 * Reads the processes' events, merged in time order; those without a timeline add none. Reading
 * one process at a time is the fastest. Never gives EVENT_UNSEEN or EVENT_LOST. NULL on an error.
 */
struct timeline_reader *timeline_open(const struct run *run, struct process *const *processes,
				      size_t count, struct event_choice choice, struct error *err);
int timeline_advance(struct timeline_reader *reader, struct error *err);
void timeline_close(struct timeline_reader *reader);

/* 1 with an event that is valid until the next call, 0 at the end, or -1. */
static inline int timeline_next(struct timeline_reader *reader, const struct event **event,
				struct error *err)
{
	int status = reader->next < reader->end ? 1 : timeline_advance(reader, err);

	if (status > 0)
		*event = reader->next++;
	return status;
}

/* An MPI call, as the analyses below name it. */
struct call {
	int64_t start_ns, end_ns;
	uint32_t process; /* an index into run_job() */
	uint32_t thread, path, node;
};

/* For an arrow from send.start_ns to receive.end_ns. */
struct message {
	struct call send; /* the call that started the send */
	struct call receive; /* the call that completed the receive */
	uint64_t comm, bytes;
	int32_t tag;
};

/* Matching never gives the last: it is for those who count `unended` calls among the waits. */
enum wait_kind { WAIT_LATE_SENDER, WAIT_LATE_RECEIVER, WAIT_COLLECTIVE, WAIT_UNFINISHED };

/* `call` could not end before `cause` started: it waited from its own start until then. */
struct wait {
	struct call call, cause;
	enum wait_kind kind;
};

enum { MOST_WAITS_AT_ONCE = 64 };

/* The chain of work, without waiting, that set the run time. */
struct critical_path;

/*
 * Any function may be NULL. They are called one at a time, but not all by one thread. Messages and
 * waits come in no exact order.
 */
struct match_handlers {
	void (*message)(void *context, const struct message *message);
	void (*waits)(void *context, const struct wait *waits, size_t count);
	void *context;
	/* The samples of all threads, chosen or not, each before the waits that it may explain. */
	void (*sample)(void *context, const struct event *sample, uint32_t process);
	/* An MPI call that a process was still in when it was killed, or last seen. */
	void (*unended)(void *context, const struct call *call);
	struct critical_path *path; /* a new one, to be found on the way; may be NULL */
};

/* Gives the messages between chosen threads, and the waits of chosen threads. */
int timeline_match(const struct run *run, const struct match_handlers *handlers, struct error *err);

struct path_segment {
	int64_t start_ns, end_ns;
	uint32_t process; /* an index into run_job() */
	uint32_t thread;
};

struct critical_path *critical_path_new(const struct run *run);
/*
 * Visits its chosen segments in time order, one repeat after another, and uses them up. Finds them
 * first, unless timeline_match() has.
 */
int critical_path_follow(struct critical_path *path,
			 void (*visit)(void *context, const struct path_segment *segment),
			 void *context, struct error *err);
void critical_path_free(struct critical_path *path);

/* Passes on sentences about cut timelines, dropped events and clocks. Call it after reading. */
void timeline_weaknesses(const struct run *run, void (*note)(void *context, const char *sentence),
			 void *context);
