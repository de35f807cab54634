/*
 * perfetto.c: the timeline in the Trace Event Format, which Perfetto and chrome://tracing read.
 * Events are written as they are read, so memory does not grow with the timeline.
 */
#include <inttypes.h>

#include "base/escape.h"
#include "base/progress.h"
#include "render/export.h"
#include "render/threads.h"

/* The format wants a track's slices to nest. Those that overlap go on further tracks. */
struct slice_track {
	uint32_t tid;
	VEC(int64_t) open_ends_ns;
};

struct trace_thread {
	const struct process *process;
	uint32_t thread, pid;
	VEC(struct slice_track) tracks;
	uint32_t samples_tid; /* 0 until it has a sample */
	VEC(uint32_t) sampled; /* the functions that are open there, outermost first */
	int64_t sampled_until_ns;
};

struct trace_writer {
	const struct run *run;
	struct output *out;
	struct thread_numbers numbers;
	VEC(struct trace_thread) threads;
	struct idmap pids;
	uint32_t last_tid;
	uint64_t last_flow;
	bool has_events;
	const char **labels; /* by function: its "name" and "cat" members, once needed */
	struct arena arena;
	VEC(uint32_t) innermost_first;
};

/* Times are in microseconds. */
static void put_time(struct strbuf *text, int64_t ns)
{
	if (ns < 0)
		strbuf_char(text, '-');
	ns = llabs(ns);
	strbuf_unsigned(text, (uint64_t)ns / 1000);
	strbuf_bytes(text, (char[]){'.', '0' + ns / 100 % 10, '0' + ns / 10 % 10, '0' + ns % 10},
		     4);
}

/* Leaves the event's object open. */
static struct strbuf *begin_event(struct trace_writer *writer, char phase, uint32_t pid,
				  uint32_t tid, int64_t time_ns)
{
	struct strbuf *text = &writer->out->text;

	output_flush(writer->out);
	strbuf_add(text, writer->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	writer->has_events = true;
	strbuf_char(text, phase);
	strbuf_add(text, "\",\"pid\":");
	strbuf_unsigned(text, pid);
	strbuf_add(text, ",\"tid\":");
	strbuf_unsigned(text, tid);
	strbuf_add(text, ",\"ts\":");
	put_time(text, time_ns);
	return text;
}

/* `what` is "process" or "thread". Takes the name. */
static void write_name(struct trace_writer *writer, const char *what, uint32_t pid, uint32_t tid,
		       struct strbuf *name, uint64_t sort_index)
{
	struct strbuf *text = begin_event(writer, 'M', pid, tid, 0);

	strbuf_format(text, ",\"name\":\"%s_name\",\"args\":{\"name\":", what);
	escape_json(text, strbuf_text(name));
	strbuf_add(text, "}}");
	strbuf_format(begin_event(writer, 'M', pid, tid, 0),
		      ",\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%" PRIu64 "}}", what,
		      sort_index);
	strbuf_release(name);
}

static uint32_t pid_of(struct trace_writer *writer, const struct process *process)
{
	uint32_t fresh = (uint32_t)writer->pids.count + 1;
	uint32_t pid = idmap_intern(&writer->pids, (uintptr_t)process, fresh);
	struct strbuf name = {0};

	if (pid != fresh)
		return pid;
	name_process(&name, writer->run, process);
	if (*process->head.host)
		strbuf_format(&name, " on %s", process->head.host);
	if (writer->run->repeats > 1)
		strbuf_format(&name, ", repeat %" PRIu64, process->head.repeat);
	write_name(writer, "process", pid, 0, &name, pid);
	return pid;
}

/* Tids follow the pids, as Perfetto takes a thread whose tid is a pid for that process's main. */
static uint32_t add_track(struct trace_writer *writer, const struct trace_thread *thread,
			  const char *suffix)
{
	struct strbuf name = {0};

	name_thread(&name, thread->process, thread->thread);
	strbuf_add(&name, suffix);
	write_name(writer, "thread", thread->pid, ++writer->last_tid, &name, thread->thread);
	return writer->last_tid;
}

/* The pointer is valid until the next call. */
static struct trace_thread *thread_of(struct trace_writer *writer, const struct process *process,
				      uint32_t thread)
{
	uint32_t number = thread_number(&writer->numbers, process, thread);

	if (number == writer->threads.count) {
		uint32_t pid = pid_of(writer, process);

		*vec_add(&writer->threads) = (struct trace_thread){process, thread, pid};
	}
	return &writer->threads.at[number];
}

static struct slice_track *track_of(struct trace_writer *writer, struct trace_thread *thread,
				    size_t index)
{
	if (index == thread->tracks.count)
		vec_add(&thread->tracks)->tid =
			add_track(writer, thread, index ? " (overlap)" : "");
	return &thread->tracks.at[index];
}

static uint32_t nest_slice(struct trace_writer *writer, struct trace_thread *thread,
			   int64_t start_ns, int64_t end_ns)
{
	for (size_t index = 0;; index++) {
		struct slice_track *track = track_of(writer, thread, index);
		size_t depth = track->open_ends_ns.count;

		while (depth && track->open_ends_ns.at[depth - 1] <= start_ns)
			depth--;
		track->open_ends_ns.count = depth;
		if (!depth || track->open_ends_ns.at[depth - 1] >= end_ns) {
			*vec_add(&track->open_ends_ns) = end_ns;
			return track->tid;
		}
	}
}

static uint32_t function_of(const struct trace_writer *writer, uint32_t node)
{
	return node == NONE ? NONE : node_place(writer->run->catalog, node)->function;
}

static const char *label_of(struct trace_writer *writer, uint32_t id)
{
	if (id == NONE)
		return ",\"name\":\"[unknown]\",\"cat\":\"gap\"";
	if (!writer->labels[id]) {
		const struct function *function = &writer->run->catalog->functions.at[id];
		struct strbuf name = {0};

		escape_json(&name, function->name);
		writer->labels[id] =
			arena_format(&writer->arena, ",\"name\":%s,\"cat\":\"%s\"",
				     strbuf_text(&name), frame_kind_words[function->kind]);
		strbuf_release(&name);
	}
	return writer->labels[id];
}

struct flow_end {
	uint32_t pid, tid;
	int64_t time_ns;
};

static struct flow_end on_first_track(struct trace_writer *writer, const struct process *process,
				      uint32_t number, int64_t time_ns)
{
	struct trace_thread *thread = thread_of(writer, process, number);

	return (struct flow_end){thread->pid, track_of(writer, thread, 0)->tid, time_ns};
}

/* An arrow between the slices that enclose the two moments. */
static void write_flow(struct trace_writer *writer, const char *name, struct flow_end from,
		       struct flow_end to)
{
	const struct flow_end ends[] = {from, to};

	writer->last_flow++;
	for (int i = 0; i < 2; i++) {
		struct strbuf *text =
			begin_event(writer, "sf"[i], ends[i].pid, ends[i].tid, ends[i].time_ns);

		strbuf_add(text, ",\"name\":\"");
		strbuf_add(text, name);
		strbuf_add(text, "\",\"cat\":\"flow\",\"id\":");
		strbuf_unsigned(text, writer->last_flow);
		strbuf_add(text, i ? ",\"bp\":\"e\"}" : "}");
	}
}

static void put_number(struct strbuf *text, const char *member, int64_t value)
{
	strbuf_add(text, member);
	strbuf_signed(text, value);
}

static void write_action(struct strbuf *text, const struct action *action)
{
	bool collective = action_starts_collective(action) || action->kind == ACTION_COLLECTED;

	strbuf_add(text, "\"action\":\"");
	strbuf_add(text, action_kind_words[action->kind]);
	put_number(text, "\",\"bytes\":", (int64_t)action->bytes);
	if (action->peer >= 0)
		put_number(text, collective ? ",\"root\":" : ",\"peer\":", action->peer);
	if (action->tag >= 0 && !collective)
		put_number(text, ",\"tag\":", action->tag);
}

static void write_arguments(struct strbuf *text, const struct event *event)
{
	bool open_ended = event->flags & (EVENT_CONTINUED | EVENT_UNFINISHED);

	if (!event->action_count && !event->flags)
		return;
	strbuf_add(text, ",\"args\":{");
	if (event->action_count == 1) {
		write_action(text, event->actions);
	} else if (event->action_count) {
		for (uint32_t i = 0; i < event->action_count; i++) {
			strbuf_add(text, i ? "},{" : "\"actions\":[{");
			write_action(text, &event->actions[i]);
		}
		strbuf_add(text, "}]");
	} else if (event->flags & EVENT_SUBMITTED) {
		put_number(text, "\"latency_ns\":", event->time_ns - event->submit_ns);
	}
	if (open_ended)
		strbuf_format(text, "%s\"incomplete\":true",
			      text->data[text->length - 1] == '{' ? "" : ",");
	strbuf_char(text, '}');
}

static void write_span(struct trace_writer *writer, const struct event *event)
{
	struct trace_thread *thread = thread_of(writer, event->process, event->thread);
	uint32_t tid =
		nest_slice(writer, thread, event->time_ns, event->time_ns + event->duration_ns);
	struct strbuf *text = begin_event(writer, 'X', thread->pid, tid, event->time_ns);

	strbuf_add(text, ",\"dur\":");
	put_time(text, event->duration_ns);
	strbuf_add(text, label_of(writer, function_of(writer, event_node(event))));
	write_arguments(text, event);
	strbuf_char(text, '}');
	if (!(event->flags & EVENT_SUBMITTED) || event->submit_thread == NONE ||
	    !run_has_thread(writer->run, event->submit_thread))
		return;

	/* An arrow must start in a slice, and the submitter may be in none. */
	struct flow_end task = {thread->pid, tid, event->time_ns};
	struct flow_end submit = on_first_track(writer, event->process, event->submit_thread,
						MIN(event->submit_ns, event->time_ns));

	strbuf_add(begin_event(writer, 'X', submit.pid, submit.tid, submit.time_ns),
		   ",\"dur\":0,\"name\":\"submit\",\"cat\":\"submit\"}");
	write_flow(writer, "task", submit, task);
}

/* The format lets an end go unnamed, but speedscope does not. */
static void write_frame_edge(struct trace_writer *writer, const struct trace_thread *thread,
			     char phase, uint32_t function, int64_t time_ns)
{
	struct strbuf *text = begin_event(writer, phase, thread->pid, thread->samples_tid, time_ns);

	strbuf_add(text, label_of(writer, function));
	strbuf_char(text, '}');
}

/* Ends the frames that the new stack lacks, and begins those that the old one lacks. */
static void change_stack(struct trace_writer *writer, struct trace_thread *thread, uint32_t node,
			 int64_t time_ns)
{
	size_t kept = 0;

	writer->innermost_first.count = 0;
	for (; node != NONE; node = writer->run->catalog->nodes.at[node].parent)
		*vec_add(&writer->innermost_first) = function_of(writer, node);
	const uint32_t *functions = writer->innermost_first.at;
	size_t depth = writer->innermost_first.count;

	while (kept < MIN(depth, thread->sampled.count) &&
	       thread->sampled.at[kept] == functions[depth - 1 - kept])
		kept++;
	while (thread->sampled.count > kept)
		write_frame_edge(writer, thread, 'E', thread->sampled.at[--thread->sampled.count],
				 time_ns);
	for (size_t i = depth - kept; i--;) {
		write_frame_edge(writer, thread, 'B', functions[i], time_ns);
		*vec_add(&thread->sampled) = functions[i];
	}
}

/* Samples become a chart of the stack over time, on a track beside their thread's. */
static void write_sample(struct trace_writer *writer, const struct event *event)
{
	struct trace_thread *thread = thread_of(writer, event->process, event->thread);
	int64_t start_ns = MAX(sample_start_ns(writer->run, event), thread->sampled_until_ns);

	if (!thread->samples_tid)
		thread->samples_tid = add_track(writer, thread, " (samples)");
	if (start_ns - thread->sampled_until_ns > (event->time_ns - start_ns) / 2)
		change_stack(writer, thread, NONE, thread->sampled_until_ns);
	change_stack(writer, thread, event_node(event), start_ns);
	thread->sampled_until_ns = MAX(event->time_ns, start_ns);
}

static int write_process(struct trace_writer *writer, struct process *const *process,
			 struct error *err)
{
	struct timeline_reader *reader =
		timeline_open(writer->run, process, 1, (struct event_choice){0}, err);
	const struct event *event;
	int status = 0;

	if (!reader)
		return -1;
	while (!writer->out->failure && (status = timeline_next(reader, &event, err)) > 0)
		if (event->kind == EVENT_SPAN)
			write_span(writer, event);
		else if (event->kind != EVENT_SUBMIT)
			write_sample(writer, event);
	timeline_close(reader);
	return MIN(status, 0);
}

static bool is_written(const struct run *run, const struct call *call)
{
	const struct selection *selection = &run->selection;

	return !selection->has_window ||
	       (call->end_ns > selection->from_ns && call->start_ns < selection->to_ns);
}

static void write_message(void *context, const struct message *message)
{
	struct trace_writer *writer = context;
	struct process *const *job = run_job(writer->run).at;
	const struct call *send = &message->send, *receive = &message->receive;
	/* At its very end, the receive no longer encloses the arrow's head. */
	int64_t arrival_ns = MAX(receive->end_ns - 1, MAX(receive->start_ns, send->start_ns));

	if (is_written(writer->run, send) && is_written(writer->run, receive))
		write_flow(
			writer, "message",
			on_first_track(writer, job[send->process], send->thread, send->start_ns),
			on_first_track(writer, job[receive->process], receive->thread, arrival_ns));
}

static int write_events(struct trace_writer *writer, struct error *err)
{
	const struct run *run = writer->run;
	bool uses_mpi = false;
	int status = 0;

	for (size_t i = 0; i < run->processes.count && status == 0; i++) {
		progress_show("writing events", i, run->processes.count);
		uses_mpi |= run->processes.at[i]->head.uses_mpi;
		status = write_process(writer, &run->processes.at[i], err);
	}
	progress_clear();
	vec_each(thread, &writer->threads)
		change_stack(writer, thread, NONE, thread->sampled_until_ns);
	if (status < 0 || !uses_mpi || writer->out->failure)
		return status;
	return timeline_match(run, &(struct match_handlers){write_message, NULL, writer}, err);
}

static int write_perfetto(const struct run *run, const struct export_options *options,
			  struct output *out, struct error *err)
{
	(void)options;
	if (run_require_timeline(run, err) < 0)
		return -1;
	struct trace_writer writer = {run, out, .last_tid = (uint32_t)run->processes.count};

	writer.labels = xcalloc(run->catalog->functions.count + 1, sizeof(*writer.labels));
	strbuf_add(
		&out->text,
		"{\"displayTimeUnit\":\"ns\",\"otherData\":{\"version\":\"hpcprof " HPCPROF_RELEASE
		"\"},\"traceEvents\":[");
	int status = write_events(&writer, err);

	strbuf_add(&out->text, "\n]}\n");
	vec_each(thread, &writer.threads) {
		vec_each(track, &thread->tracks)
			vec_release(&track->open_ends_ns);
		vec_release(&thread->tracks);
		vec_release(&thread->sampled);
	}
	vec_release(&writer.threads);
	vec_release(&writer.innermost_first);
	thread_numbers_release(&writer.numbers);
	idmap_release(&writer.pids);
	arena_release(&writer.arena);
	free(writer.labels);
	return status;
}

REGISTER(exporter, perfetto) = {
	.name = "perfetto", .suffix = ".json", .reads_timeline = true, .write = write_perfetto};
