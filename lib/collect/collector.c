/* collector.c: the collector's end of runtime/layout/link.h, and the loop that serves targets. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "collect/served.h"
#include "collect/timeline.h"
#include "runtime/layout/link.h"

struct rank_pause {
	int64_t rank;
	bool paused;
};

struct collector {
	const struct collector_config *config;
	int listeners[LINK_KINDS];
	struct moment origin;
	VEC(struct served *) targets;
	VEC(struct pollfd) polled;
	size_t seen;
	bool paused, has_complained;
	VEC(struct rank_pause) rank_pauses; /* later ones overrule */
};

int collector_check_runtime(const char *path, struct error *err)
{
	char page[4096 + 1] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(err, "cannot open the runtime library %s", path);

	ssize_t length = read(fd, page, sizeof(page) - 1);
	const char *mark = memmem(page, MAX(length, 0), RELEASE_MARK, strlen(RELEASE_MARK));

	close(fd);
	if (!mark)
		return error_set(err, "%s is not hpcprof's runtime library", path);
	if (strcmp(mark + strlen(RELEASE_MARK), HPCPROF_RELEASE) != 0)
		return error_set(err, "%s is of release %.32s, but this hpcprof is %s", path,
				 mark + strlen(RELEASE_MARK), HPCPROF_RELEASE);
	return 0;
}

static int listen_on(const char *name, enum link_kind kind)
{
	struct sockaddr_un address;
	socklen_t length = link_address(&address, name, kind);
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || (bind(fd, (struct sockaddr *)&address, length) == 0 && listen(fd, 4096) == 0))
		return fd;

	int failure = errno;

	close(fd);
	errno = failure;
	return -1;
}

static void do_nothing(int number)
{
	(void)number;
}

static void prepare_process(void)
{
	struct sigaction old;
	struct rlimit files;

	/* A handler, since ignoring the signal would pass on to the program. */
	if (sigaction(SIGXFSZ, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
		sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = do_nothing}, NULL);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

struct collector *collector_new(const struct collector_config *config, struct error *err)
{
	int announce = listen_on(config->address, LINK_ANNOUNCE);
	int call = announce < 0 ? -1 : listen_on(config->address, LINK_CALL);

	if (call < 0) {
		int failure = errno;

		error_errno(err, "cannot listen on %s", config->address);
		if (announce >= 0)
			close(announce);
		errno = failure;
		return NULL;
	}

	struct collector *collector = xcalloc(1, sizeof(*collector));

	*collector = (struct collector){
		config, {announce, call}, moment_now(), .paused = config->settings.paused};
	prepare_process();
	return collector;
}

static struct served *find_target(const struct collector *collector, pid_t pid)
{
	vec_each(served, &collector->targets)
		if ((*served)->pid == pid)
			return *served;
	return NULL;
}

/* The caller frees it. */
static void end_target(struct collector *collector, struct served *served, struct ending ending)
{
	served_end(served, ending);
	collector->seen -= served->target.dropped;
	vec_each(slot, &collector->targets)
		if (*slot == served)
			*slot = collector->targets.at[--collector->targets.count];
}

static bool end_if_gone(struct collector *collector, struct served *served)
{
	struct ending ending;

	if (!usage_has_ended(served, &ending))
		return false;
	end_target(collector, served, ending);
	served_free(served);
	return true;
}

static void send_greeting(int connection, int memory, size_t bytes)
{
	struct greeting greeting = {HPCPROF_RELEASE, bytes};
	struct iovec body = {&greeting, sizeof(greeting)};
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {0};
	struct msghdr message = {.msg_iov = &body,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};

	control.header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
	memcpy(CMSG_DATA(&control.header), &memory, sizeof(memory));
	sendmsg(connection, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static bool starts_paused(const struct collector *collector, int64_t rank)
{
	bool paused = collector->paused;

	vec_each(pause, &collector->rank_pauses)
		if (pause->rank == MAX(rank, 0))
			paused = pause->paused;
	return paused;
}

static void welcome(struct collector *collector, int connection, pid_t pid)
{
	struct served *before = find_target(collector, pid);
	struct error err;

	if (before && end_if_gone(collector, before))
		before = NULL;
	else if (before)
		end_target(collector, before, (struct ending){ENDING_EXEC});

	struct served *served = served_start(collector->config, &collector->origin, pid, before);

	served_free(before);
	if (!served)
		return;

	int memory = served_attach(
		served, starts_paused(collector, served->target.process->head.rank), &err);

	if (memory < 0) {
		if (!collector->has_complained)
			say("cannot measure process %d: %s", pid, err.message);
		collector->has_complained = true;
		served_free(served);
		return;
	}
	send_greeting(connection, memory, served->shm_bytes);
	close(memory);

	struct served *parent = find_target(collector, served->parent);

	if (parent)
		parent->has_children = true;
	*vec_add(&collector->targets) = served;
	collector->seen++;
}

static void accept_callers(struct collector *collector, enum link_kind kind)
{
	/* Bounded, so that a flood of callers does not hold up the checkpoints. */
	for (int turn = 0; turn < 64; turn++) {
		struct pollfd caller = {
			accept4(collector->listeners[kind], NULL, NULL, SOCK_CLOEXEC)};
		struct ucred peer;
		socklen_t length = sizeof(peer);
		struct served *served;

		if (caller.fd < 0)
			return;
		/* A caller that has hung up is not waiting any more. */
		if (getsockopt(caller.fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
		    peer.uid == geteuid() && peer.pid > 0 && poll(&caller, 1, 0) == 0) {
			if (kind == LINK_ANNOUNCE)
				welcome(collector, caller.fd, peer.pid);
			else if ((served = find_target(collector, peer.pid)))
				served_answer(served);
		}
		close(caller.fd);
	}
}

static int64_t due_ns(const struct served *served)
{
	return MIN(served->next_poll_ns, served->next_checkpoint_ns);
}

/* Lists the caller's descriptors, the listeners, and two for each target; then waits on them. */
static int wait_for_work(struct collector *collector, const struct pollfd *fds, size_t count,
			 int64_t deadline_ns)
{
	collector->polled.count = 0;
	for (size_t i = 0; i < count; i++)
		*vec_add(&collector->polled) = (struct pollfd){fds[i].fd, fds[i].events};
	for (size_t kind = 0; kind < LINK_KINDS; kind++)
		*vec_add(&collector->polled) = (struct pollfd){collector->listeners[kind], POLLIN};
	vec_each(served, &collector->targets) {
		*vec_add(&collector->polled) = (struct pollfd){(*served)->pidfd, POLLIN};
		*vec_add(&collector->polled) = (struct pollfd){(*served)->watched_fd, POLLIN};
		deadline_ns = MIN(deadline_ns, due_ns(*served));
	}

	int64_t wait_ns = deadline_ns - clock_ns(CLOCK_MONOTONIC);
	struct timespec wait = {MAX(wait_ns, 0) / NS_PER_SECOND, MAX(wait_ns, 0) % NS_PER_SECOND};

	return ppoll(collector->polled.at, collector->polled.count, &wait, NULL);
}

/* Returns whether one of them ended. Ending one moves the last into its place: go backwards. */
static bool serve_targets(struct collector *collector, const struct pollfd *polled)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	bool one_ended = false;

	for (size_t i = collector->targets.count; i-- > 0;) {
		struct served *served = collector->targets.at[i];
		bool is_due = now_ns >= due_ns(served);

		if ((polled[2 * i].revents || (is_due && served->pidfd < 0)) &&
		    end_if_gone(collector, served))
			one_ended = true;
		else if (is_due || polled[2 * i + 1].revents)
			served_poll(served);
	}
	return one_ended;
}

void collector_serve(struct collector *collector, struct pollfd *fds, size_t count, int timeout_ms)
{
	int64_t deadline_ns = timeout_ms < 0
				      ? INT64_MAX
				      : clock_ns(CLOCK_MONOTONIC) + timeout_ms * INT64_C(1000000);
	bool is_over;

	do {
		is_over = wait_for_work(collector, fds, count, deadline_ns) < 0;

		const struct pollfd *polled = collector->polled.at;

		for (size_t i = 0; i < count; i++)
			is_over |= (fds[i].revents = polled[i].revents) != 0;
		is_over |= serve_targets(collector, polled + count + LINK_KINDS);

		size_t live = collector->targets.count;

		for (size_t kind = LINK_KINDS; kind-- > 0;)
			if (polled[count + kind].revents)
				accept_callers(collector, kind);
		is_over |= collector->targets.count < live;
	} while (!is_over && clock_ns(CLOCK_MONOTONIC) < deadline_ns);
}

void collector_child_ended(struct collector *collector, pid_t pid, int status,
			   const struct rusage *usage)
{
	struct served *served = find_target(collector, pid);

	if (served)
		end_target(collector, served, (struct ending){ENDING_STATUS, status, usage});
	served_free(served);
}

size_t collector_live(const struct collector *collector)
{
	return collector->targets.count;
}

size_t collector_seen(const struct collector *collector)
{
	return collector->seen;
}

void collector_set_paused(struct collector *collector, int64_t rank, bool paused)
{
	size_t kept = 0;

	vec_each(pause, &collector->rank_pauses)
		if (rank >= 0 && pause->rank != rank)
			collector->rank_pauses.at[kept++] = *pause;
	collector->rank_pauses.count = kept;
	if (rank < 0)
		collector->paused = paused;
	else
		*vec_add(&collector->rank_pauses) = (struct rank_pause){rank, paused};
	vec_each(served, &collector->targets) {
		if (rank >= 0 && rank != MAX((*served)->target.process->head.rank, 0))
			continue;
		shm_set_paused((*served)->target.shm, paused);
		served_notice_pause(*served);
	}
}

void collector_finish(struct collector *collector)
{
	if (!collector)
		return;
	for (size_t kind = 0; kind < LINK_KINDS; kind++)
		close(collector->listeners[kind]);
	while (collector->targets.count) {
		struct served *served = collector->targets.at[0];

		if (!end_if_gone(collector, served)) {
			end_target(collector, served, (struct ending){ENDING_NOT_YET});
			served_free(served);
		}
	}
	timeline_await_compression();
	vec_release(&collector->targets);
	vec_release(&collector->polled);
	vec_release(&collector->rank_pauses);
	free(collector);
}
