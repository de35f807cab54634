#include "collect/counters.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/strbuf.h"
#include "collect/events.h"

struct event_count {
	const char *name;
	bool user_only;
	int failure; /* an errno */
	VEC(int) fds; /* one for each thread that was running at the start */
};

struct counters {
	VEC(struct event_count) events;
	bool include_children;
	struct strbuf failure;
};

struct thread_ids {
	pid_t *at;
	size_t count, capacity;
};

static struct thread_ids threads_of(pid_t pid)
{
	struct thread_ids threads = {0};
	char *path = xformat("/proc/%d/task", pid);
	DIR *tasks = opendir(path);

	*vec_add(&threads) = pid;
	for (const struct dirent *task; tasks && (task = readdir(tasks));) {
		pid_t tid = strtol(task->d_name, NULL, 10);

		if (tid && tid != pid)
			*vec_add(&threads) = tid;
	}
	if (tasks)
		closedir(tasks);
	free(path);
	return threads;
}

static int open_for_thread(struct counters *counters, struct perf_event_attr *attr, pid_t tid)
{
	if (counters->include_children)
		return event_open(attr, tid);
	event_set_flag(attr, EVENT_INHERIT_THREAD, true);
	int fd = event_open(attr, tid);

	if (fd >= 0 || errno != EINVAL)
		return fd;
	event_set_flag(attr, EVENT_INHERIT_THREAD, false);
	fd = event_open(attr, tid);
	counters->include_children = fd >= 0;
	return fd;
}

static void open_event(struct counters *counters, const char *name,
		       const struct thread_ids *threads, bool from_exec, bool paused)
{
	struct event_count *event = vec_add(&counters->events);
	struct perf_event_attr attr;
	struct error ignored;

	event->failure = event_parse(name, &attr, &ignored) < 0 ? ENOENT : 0;
	/* The two clocks run in the kernel too, whatever is asked. */
	bool wants_kernel = !attr.exclude_kernel && !event_is_clock(&attr);

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.inherit = 1;
	attr.disabled = paused || from_exec;
	attr.enable_on_exec = !paused && from_exec;
	for (size_t i = 0; i < threads->count && !event->failure; i++) {
		int fd = open_for_thread(counters, &attr, threads->at[i]);

		if (fd >= 0)
			*vec_add(&event->fds) = fd;
		else if (errno != ESRCH || i == 0)
			event->failure = errno;
	}
	event->name = name;
	event->user_only = !event->failure && wants_kernel && attr.exclude_kernel;
}

/* "cannot count A, B: WHY; C: WHY" */
static void describe_failures(struct counters *counters)
{
	const char *cause = NULL;

	vec_each(event, &counters->events) {
		const char *own = event->failure ? event_failure(event->failure) : NULL;

		if (own && cause && own != cause)
			strbuf_format(&counters->failure, ": %s; %s", cause, event->name);
		else if (own)
			strbuf_format(&counters->failure, "%s%s", cause ? ", " : "cannot count ",
				      event->name);
		cause = own ? own : cause;
	}
	if (cause)
		strbuf_format(&counters->failure, ": %s", cause);
}

struct counters *counters_open(const struct cli_list *events, pid_t pid, enum counters_scope scope,
			       bool paused, bool tell)
{
	static bool has_told;
	struct counters *counters = xcalloc(1, sizeof(*counters));
	struct thread_ids threads = threads_of(pid);

	counters->include_children = scope == COUNT_FROM_EXEC;
	vec_each(name, events)
		open_event(counters, *name, &threads, scope == COUNT_FROM_EXEC, paused);
	vec_release(&threads);
	describe_failures(counters);
	if (counters->failure.length && tell && !has_told) {
		say("%s", strbuf_text(&counters->failure));
		has_told = true;
	}
	return counters;
}

bool counters_include_children(const struct counters *counters)
{
	return counters->include_children;
}

void counters_set_paused(struct counters *counters, bool paused)
{
	vec_each(event, &counters->events)
		vec_each(fd, &event->fds)
			ioctl(*fd, paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

static struct counter read_event(const struct event_count *event)
{
	struct counter sum = {0};
	uint64_t values[3];

	vec_each(fd, &event->fds) {
		if (read(*fd, values, sizeof(values)) != sizeof(values))
			return (struct counter){.enabled_ns = -1};
		sum.value += values[0];
		sum.enabled_ns += values[1];
		sum.running_ns += values[2];
	}
	return sum;
}

void counters_read(const struct counters *counters, struct process *process)
{
	vec_each(event, &counters->events) {
		struct counter *counter = vec_add(&process->counters);

		*counter = event->failure ? (struct counter){.enabled_ns = -1} : read_event(event);
		counter->name = arena_string(&process->arena, event->name);
		counter->user_only = event->user_only;
	}
	if (counters->failure.length)
		process_set_info(process, COUNTERS_FAILURE_INFO,
				 strbuf_text((struct strbuf *)&counters->failure));
}

void counters_close(struct counters *counters)
{
	if (!counters)
		return;
	vec_each(event, &counters->events) {
		vec_each(fd, &event->fds)
			close(*fd);
		vec_release(&event->fds);
	}
	vec_release(&counters->events);
	strbuf_release(&counters->failure);
	free(counters);
}
