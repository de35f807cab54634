/* link.c: the program's end of layout/link.h. No descriptor outlives a call. Signal-safe. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "runtime/core/state.h"

STATE_RELEASE;

enum {
	STEP_MS = 50,
	/* A collector may be starting hundreds of ranks, or writing to a slow file system. */
	ATTACH_PATIENCE_MS = 10000,
	CALL_PATIENCE_MS = 2000,
};

static SIGNAL_SAFE bool is_stopped(unsigned pid)
{
	char path[32] = "/proc/", text[64] = {0}, *end = path + 6;
	unsigned place = 1;

	while (pid / place >= 10)
		place *= 10;
	for (; place; place /= 10)
		*end++ = (char)('0' + pid / place % 10);
	memcpy(end, "/stat", 6);

	long fd = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	long length = SYS(read, fd, text, sizeof(text) - 3);

	SYS(close, fd);
	while (length > 0 && text[length] != ')')
		length--;
	return length > 0 && text[length + 2] == 'T';
}

static SIGNAL_SAFE long connect_within(enum link_kind kind, int patience_ms)
{
	struct sockaddr_un address;
	socklen_t length = link_address(&address, rt_process.address, kind);
	long fd = SYS(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), result;

	if (fd < 0)
		return fd;
	while ((result = SYS(connect, fd, &address, length)) == -EAGAIN && patience_ms-- > 0)
		sys_sleep_ns(1000000);
	if (result == 0)
		return fd;
	SYS(close, fd);
	return result;
}

/* A connection on which a collector of the same user has answered, or -errno. */
static SIGNAL_SAFE long ask(enum link_kind kind, int patience_ms, struct ucred *collector)
{
	long fd = connect_within(kind, patience_ms / 10);
	socklen_t length = sizeof(*collector);

	if (fd < 0)
		return fd;
	if (SYS(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, collector, &length) < 0 ||
	    collector->uid != SYS(geteuid))
		patience_ms = 0;
	/* Once is not enough: a suspended job's processes resume one by one. */
	for (int seen_stopped = 0; patience_ms > 0 && seen_stopped < 2; patience_ms -= STEP_MS) {
		struct pollfd answer = {(int)fd, POLLIN};
		struct timespec step = {.tv_nsec = STEP_MS * 1000000L};
		long ready;

		while ((ready = SYS(ppoll, &answer, 1, &step)) == -EINTR)
			;
		if (ready > 0)
			return fd;
		seen_stopped = is_stopped(collector->pid) ? seen_stopped + 1 : 0;
	}
	SYS(close, fd);
	return -ETIMEDOUT;
}

/* Returns the shared memory's descriptor, or -1. */
static SIGNAL_SAFE int receive_greeting(long fd, struct greeting *greeting)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {0};
	struct iovec body = {greeting, sizeof(*greeting)};
	struct msghdr message = {.msg_iov = &body,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};
	int memory = -1;

	if (SYS(recvmsg, fd, &message, MSG_CMSG_CLOEXEC) > 0 &&
	    control.header.cmsg_type == SCM_RIGHTS)
		memcpy(&memory, CMSG_DATA(&control.header), sizeof(memory));
	return memory;
}

SIGNAL_SAFE enum link_result link_attach(bool allow_tracing)
{
	static const char mismatch[] =
		"hpcprof: not measuring: the preloaded library (release " HPCPROF_RELEASE
		") and its collector are of different releases\n";
	struct ucred collector = {0};
	struct greeting greeting = {0};
	long fd = ask(LINK_ANNOUNCE, ATTACH_PATIENCE_MS, &collector), address = -1;

	if (fd < 0)
		return fd == -ECONNREFUSED ? LINK_NOBODY : LINK_FAILED;

	int memory = receive_greeting(fd, &greeting);

	SYS(close, fd);
	if (memory < 0)
		return LINK_FAILED;
	if (memcmp(greeting.release, HPCPROF_RELEASE, sizeof(HPCPROF_RELEASE)) != 0)
		SYS(write, 2, mismatch, sizeof(mismatch) - 1);
	else
		address = SYS(mmap, 0, greeting.size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
			      memory, 0);
	SYS(close, memory);
	if (address < 0)
		return LINK_FAILED;
	SYS(madvise, address, greeting.size_bytes, MADV_DONTDUMP);
	/* Under Yama only an ancestor may read where a blocked thread is, unless it is named. */
	if (allow_tracing)
		SYS(prctl, PR_SET_PTRACER, collector.pid);
	rt_process.shm = (struct shm_header *)address;
	rt_process.shm_bytes = greeting.size_bytes;
	rt_process.pid = SYS(getpid);
	rt_process.shm->address = address;
	rt_process.shm->loader = rt_process.loader;
	return LINK_ATTACHED;
}

SIGNAL_SAFE void link_call(void)
{
	struct ucred collector = {0};
	long fd = ask(LINK_CALL, CALL_PATIENCE_MS, &collector);

	if (fd >= 0)
		SYS(close, fd);
}
