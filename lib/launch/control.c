#include "launch/control.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/output.h"
#include "base/ranges.h"
#include "launch/plan.h"
#include "launch/system.h"

/* perf adds a NUL, which Chapel's PerfControl would take for the start of the next answer. */
#define ACK "ack\n"

enum {
	LOG_POLL_MS = 20,
	/* A large job polls less often, so that it looks at the log at most this often a second. */
	JOB_POLLS_PER_SECOND = 5000,
	ACK_PATIENCE_MS = 5000,
	CALLER_PATIENCE_MS = 1000,
};

struct control {
	const struct job *job;
	struct control_hooks hooks;
	int listener;
	struct strbuf pending; /* the start of a line from the channel */
	char *folder, *log_name, *log, *receipt; /* NULL unless commands are shared */
	off_t obeyed_bytes;
};

static struct {
	int commands, acks;
	const char *fifo;
} channel = {-1, -1};

static int open_fifo(const char *path, struct error *err)
{
	struct stat file;

	if (mkfifo(path, 0600) < 0 && errno != EEXIST)
		return error_errno(err, "--control: cannot create %s", path);
	if (stat(path, &file) == 0 && !S_ISFIFO(file.st_mode))
		return error_set(err, "--control: %s is not a FIFO", path);
	/* Opened both ways, it neither blocks nor reports an end when a writer leaves. */
	int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? error_errno(err, "--control: %s", path) : fd;
}

static int open_inherited(const char *number, struct error *err)
{
	char *end;
	long fd = strtol(number, &end, 10);

	if (end == number || *end || fd < 0 || fd > INT_MAX || fcntl(fd, F_GETFD) < 0)
		return error_set(err, "--control: '%s' is not an open descriptor", number);
	return fcntl(fd, F_DUPFD_CLOEXEC, 3);
}

int control_open_channel(struct error *err)
{
	if (!plan.control)
		return 0;
	bool is_fifo = has_prefix(plan.control, "fifo:");

	if (!is_fifo && !has_prefix(plan.control, "fd:"))
		return error_set(err, "--control needs fifo:CTL[,ACK] or fd:CTL[,ACK], not '%s'",
				 plan.control);
	int (*open_end)(const char *, struct error *) = is_fifo ? open_fifo : open_inherited;
	char *ends = xstrdup(strchr(plan.control, ':') + 1), *acks = ends;

	strsep(&acks, ",");
	channel.commands = open_end(ends, err);
	bool failed = channel.commands < 0 || (acks && (channel.acks = open_end(acks, err)) < 0);

	if (is_fifo)
		channel.fifo = realpath(ends, NULL);
	free(ends);
	return failed ? -1 : 0;
}

static int listen_for_program(const char *name)
{
	struct sockaddr_un address = {AF_UNIX};
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	size_t length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);

	if (bind(fd, (struct sockaddr *)&address,
		 offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0 &&
	    listen(fd, SOMAXCONN) == 0)
		return fd;
	close(fd);
	return -1;
}

/* Returns 1 if the line switches any rank, 0 if it asks for nothing, or -1. */
static int obey(struct control *control, const char *line, struct error *err)
{
	char verb[16] = "", list[PIPE_BUF] = "";
	struct ranges ranks = {0};

	if (sscanf(line, "%15s %4095[^\r\n]", verb, list) < 1 || !strcmp(verb, "ping"))
		return 0;
	bool paused = !strcmp(verb, "disable");

	if (!paused && strcmp(verb, "enable") != 0)
		return error_set(err, "expected enable, disable or ping");
	if (*list && ranges_parse(&ranks, list, err) < 0)
		return -1;
	if (ranges_contain(&ranks, MAX(control->job->identity.rank, 0)))
		control->hooks.set_paused(control->hooks.context, paused);
	vec_release(&ranks);
	return 1;
}

/* Opens the log each time, which is what makes a shared file system look for changes. */
static void follow_log(struct control *control)
{
	FILE *log = fopen(control->log, "re");
	off_t before = control->obeyed_bytes;
	char line[PIPE_BUF];
	struct error ignored;

	if (!log)
		return;
	fseeko(log, before, SEEK_SET);
	while (fgets(line, sizeof(line), log) && strchr(line, '\n')) {
		obey(control, line, &ignored);
		control->obeyed_bytes += strlen(line);
	}
	fclose(log);
	if (control->obeyed_bytes != before)
		(void)!truncate(control->receipt, control->obeyed_bytes);
}

static void join_log(struct control *control)
{
	const struct job *job = control->job;
	/* Inside a launcher, the wrappers that were given the same FIFO belong together. */
	const char *group = job->role == ROLE_INNER ? channel.fifo : "";

	control->folder = xformat("%s/" LEASE_FOLDER, job->run.folder);
	control->log_name = xformat("control.%ju.%jx", (uintmax_t)job->repeat,
				    (uintmax_t)hash_bytes(group, strlen(group)));
	control->log = xformat("%s/%s", control->folder, control->log_name);
	control->receipt = xformat("%s.%s.%d", control->log, system_host(), getpid());
	close(open(control->receipt, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
	follow_log(control);
}

struct control *control_new(const struct job *job, const char *address, struct control_hooks hooks)
{
	struct control *control = xcalloc(1, sizeof(*control));

	*control = (struct control){job, hooks, address ? listen_for_program(address) : -1};
	if (plan.control && job->lease && (job->role != ROLE_INNER || channel.fifo))
		join_log(control);
	return control;
}

static bool all_have_obeyed(const struct control *control, off_t bytes)
{
	DIR *folder = opendir(control->folder);
	bool all = true;

	for (const struct dirent *file; all && folder && (file = readdir(folder));) {
		if (!has_prefix(file->d_name, control->log_name))
			continue;
		int fd = openat(dirfd(folder), file->d_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

		if (fd >= 0) {
			all = lseek(fd, 0, SEEK_END) >= bytes;
			close(fd);
		}
	}
	if (folder)
		closedir(folder);
	return all;
}

static int poll_interval_ms(const struct control *control)
{
	return MAX(LOG_POLL_MS, control->job->identity.ranks * 1000 / JOB_POLLS_PER_SECOND);
}

static void share(struct control *control, const char *line)
{
	int fd = open(control->log, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
	int64_t give_up_ns = clock_ns(CLOCK_MONOTONIC) + ACK_PATIENCE_MS * INT64_C(1000000);

	dprintf(fd, "%s\n", line);
	off_t end = lseek(fd, 0, SEEK_CUR);

	close(fd);
	for (follow_log(control); channel.acks >= 0 && !all_have_obeyed(control, end);
	     follow_log(control)) {
		if (clock_ns(CLOCK_MONOTONIC) > give_up_ns) {
			say("control: not every rank has confirmed '%s'", line);
			return;
		}
		usleep(LOG_POLL_MS * 1000 / 4);
	}
}

static void serve_line(struct control *control, const char *line)
{
	struct pollfd room = {channel.acks, POLLOUT};
	struct error err;
	int outcome = obey(control, line, &err);

	if (outcome < 0)
		say("control: '%s': %s", line, err.message);
	if (outcome > 0 && control->log)
		share(control, line);
	/* A bad command is answered too, or its sender would wait for ever. */
	if (line[strspn(line, " \t\r")] && poll(&room, 1, 0) == 1 && room.revents == POLLOUT)
		write_all(channel.acks, ACK, strlen(ACK));
}

static void serve_channel(struct control *control)
{
	struct strbuf *pending = &control->pending;
	ssize_t length = read(channel.commands, strbuf_room(pending, PIPE_BUF), PIPE_BUF);

	if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR)) {
		close(channel.commands);
		channel.commands = -1;
	}
	if (length <= 0)
		return;
	pending->length += length;
	/* perf also ends a command at a NUL. */
	size_t start = 0;

	for (size_t i = 0; i < pending->length; i++) {
		if (pending->data[i] != '\n' && pending->data[i] != '\0')
			continue;
		pending->data[i] = '\0';
		serve_line(control, pending->data + start);
		start = i + 1;
	}
	pending->length = pending->length - start < PIPE_BUF / 2 ? pending->length - start : 0;
	memmove(pending->data, pending->data + start, pending->length);
}

static void serve_program(struct control *control)
{
	struct pollfd caller = {accept4(control->listener, NULL, NULL, SOCK_CLOEXEC), POLLIN};
	struct ucred peer;
	struct error ignored;
	char line[32] = "";

	if (caller.fd < 0)
		return;
	if (getsockopt(caller.fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) ==
		    0 &&
	    peer.uid == geteuid() && poll(&caller, 1, CALLER_PATIENCE_MS) == 1 &&
	    read(caller.fd, line, sizeof(line) - 1) > 0 && obey(control, line, &ignored) >= 0)
		send(caller.fd, ACK, strlen(ACK), MSG_NOSIGNAL);
	close(caller.fd);
}

int control_prepare(const struct control *control, struct pollfd *fds)
{
	fds[0] = (struct pollfd){channel.commands, POLLIN};
	fds[1] = (struct pollfd){control->listener, POLLIN};
	return control->log && control->job->role != ROLE_OUTER ? poll_interval_ms(control) : -1;
}

void control_serve(struct control *control, const struct pollfd *fds)
{
	if (control->log)
		follow_log(control);
	if (fds[0].revents)
		serve_channel(control);
	if (fds[1].revents)
		serve_program(control);
}

void control_free(struct control *control)
{
	if (!control)
		return;
	if (control->listener >= 0)
		close(control->listener);
	if (control->receipt)
		unlink(control->receipt);
	strbuf_release(&control->pending);
	free(control->folder);
	free(control->log_name);
	free(control->log);
	free(control->receipt);
	free(control);
}
