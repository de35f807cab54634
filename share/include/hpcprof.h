/*
 * hpcprof.h: names regions and tasks, and turns measuring on and off, from C and C++.
 *
 * There is no library to link. When the program runs without hpcprof each call is a load and a
 * branch; define HPCPROF_DISABLE to compile even those away. Any thread may call anything here.
 * Names are copied, so they need not outlive the call.
 *
 *	hpcprof_region_begin("solve");
 *	...
 *	hpcprof_region_end("solve");
 */
#ifndef HPCPROF_H
#define HPCPROF_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__GLIBC__) && defined(__GNUC__) && !defined(HPCPROF_DISABLE)
#define HPCPROF_CONNECTS 1
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#endif

#if defined(__GNUC__)
#define HPCPROF_UNSEEN __attribute__((__no_instrument_function__))
#define HPCPROF_INLINE static __inline__ HPCPROF_UNSEEN __attribute__((__always_inline__))
#else
#define HPCPROF_UNSEEN
#define HPCPROF_INLINE static inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Goes with a task from hpcprof_task_submit() to hpcprof_task_stop(). It may be copied. */
struct hpcprof_task {
	uint64_t opaque[4];
};

/* The rest of this header calls the preloaded runtime through this table. It only ever grows. */
struct hpcprof_runtime {
	uint64_t (*region_begin)(const char *name, size_t length);
	void (*region_end)(const char *name, size_t length);
	void (*region_close)(uint64_t region);
	void (*task_submit)(struct hpcprof_task *task, const char *kind, size_t length);
	void (*task_start)(const struct hpcprof_task *task);
	void (*task_stop)(const struct hpcprof_task *task);
	void (*wait_begin)(void);
	void (*wait_end)(void);
	void (*set_enabled)(int enabled);
};

/*
 * glibc defines the compilers' two instrumentation hooks as functions that do nothing, so they link
 * everywhere. Given this in place of a return address, the runtime's entry hook stores its table.
 */
#define HPCPROF_GREETING 0x6870u

#ifdef HPCPROF_CONNECTS
extern void __cyg_profile_func_enter(void *, void *);
extern void __cyg_profile_func_exit(void *, void *);

enum hpcprof_presence { HPCPROF_ABSENT, HPCPROF_UNKNOWN, HPCPROF_COUNTING, HPCPROF_MEASURING };

static int hpcprof_presence = HPCPROF_UNKNOWN;
static const struct hpcprof_runtime *hpcprof_table;

static HPCPROF_UNSEEN __attribute__((__noinline__, __unused__)) int hpcprof_greet(void)
{
	const struct hpcprof_runtime *table = NULL;
	int presence = getenv("HPCPROF_CONTROL") ? HPCPROF_COUNTING : HPCPROF_ABSENT;

	__cyg_profile_func_enter(&table, (void *)(uintptr_t)HPCPROF_GREETING);
	__cyg_profile_func_exit(&table, (void *)(uintptr_t)HPCPROF_GREETING);
	/* Compilers may assume that the hooks, which they know, change nothing. */
	__asm__ __volatile__("" : : "r"(&table) : "memory");
	if (table)
		presence = HPCPROF_MEASURING;
	__atomic_store_n(&hpcprof_table, table, __ATOMIC_RELAXED);
	__atomic_store_n(&hpcprof_presence, presence, __ATOMIC_RELEASE);
	return presence;
}

HPCPROF_INLINE const struct hpcprof_runtime *hpcprof_find_runtime(void)
{
	int presence = __atomic_load_n(&hpcprof_presence, __ATOMIC_ACQUIRE);

	if (__builtin_expect(presence == HPCPROF_ABSENT, 1))
		return NULL;
	if (presence == HPCPROF_UNKNOWN)
		hpcprof_greet();
	return __atomic_load_n(&hpcprof_table, __ATOMIC_RELAXED);
}

/* `hpcprof stat` loads nothing into the program, and listens on a socket instead. */
static HPCPROF_UNSEEN __attribute__((__noinline__, __unused__)) void
hpcprof_tell_stat(const char *command)
{
	const char *name = getenv("HPCPROF_CONTROL");
	struct sockaddr_un address;
	int saved_errno = errno, fd;
	char answer[8];

	if (!name || strlen(name) >= sizeof(address.sun_path))
		return;
	memset(&address, 0, sizeof(address));
	address.sun_family = AF_UNIX;
	memcpy(address.sun_path + 1, name, strlen(name));
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 &&
	    connect(fd, (const struct sockaddr *)(const void *)&address,
		    (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name))) == 0 &&
	    send(fd, command, strlen(command), MSG_NOSIGNAL) > 0)
		while (recv(fd, answer, sizeof(answer), 0) < 0 && errno == EINTR)
			continue;
	if (fd >= 0)
		close(fd);
	errno = saved_errno;
}

HPCPROF_INLINE void hpcprof_set_enabled(int enabled)
{
	const struct hpcprof_runtime *runtime = hpcprof_find_runtime();

	if (runtime)
		runtime->set_enabled(enabled);
	else if (__atomic_load_n(&hpcprof_presence, __ATOMIC_RELAXED) == HPCPROF_COUNTING)
		hpcprof_tell_stat(enabled ? "enable\n" : "disable\n");
}
#else
HPCPROF_INLINE const struct hpcprof_runtime *hpcprof_find_runtime(void)
{
	return NULL;
}

HPCPROF_INLINE void hpcprof_set_enabled(int enabled)
{
	(void)enabled;
}
#endif

/* Both act on the whole calling process: samples, calls, MPI and counters. They do not nest. */
HPCPROF_INLINE void hpcprof_enable(void)
{
	hpcprof_set_enabled(1);
}

HPCPROF_INLINE void hpcprof_disable(void)
{
	hpcprof_set_enabled(0);
}

/* A region ends on the thread where it began, in any function. Regions may nest or overlap. */
HPCPROF_INLINE void hpcprof_region_begin(const char *name)
{
	const struct hpcprof_runtime *runtime = hpcprof_find_runtime();

	if (runtime)
		runtime->region_begin(name, name ? strlen(name) : 0);
}

HPCPROF_INLINE void hpcprof_region_end(const char *name)
{
	const struct hpcprof_runtime *runtime = hpcprof_find_runtime();

	if (runtime)
		runtime->region_end(name, name ? strlen(name) : 0);
}

/* Call it as the task is queued. Tasks of one kind make one row of the report. */
HPCPROF_INLINE void hpcprof_task_submit(struct hpcprof_task *task, const char *kind)
{
	const struct hpcprof_runtime *runtime = hpcprof_find_runtime();

	if (runtime)
		runtime->task_submit(task, kind, kind ? strlen(kind) : 0);
	else
		task->opaque[0] = task->opaque[1] = task->opaque[2] = task->opaque[3] = 0;
}

/* Call these two on the thread that runs the task. Other tasks may run in between. */
HPCPROF_INLINE void hpcprof_task_start(const struct hpcprof_task *task)
{
	const struct hpcprof_runtime *runtime = hpcprof_find_runtime();

	if (runtime)
		runtime->task_start(task);
}

HPCPROF_INLINE void hpcprof_task_stop(const struct hpcprof_task *task)
{
	const struct hpcprof_runtime *runtime = hpcprof_find_runtime();

	if (runtime)
		runtime->task_stop(task);
}

/* Put these around waiting for other tasks, so that it does not count as a task's own time. */
HPCPROF_INLINE void hpcprof_wait_begin(void)
{
	const struct hpcprof_runtime *runtime = hpcprof_find_runtime();

	if (runtime)
		runtime->wait_begin();
}

HPCPROF_INLINE void hpcprof_wait_end(void)
{
	const struct hpcprof_runtime *runtime = hpcprof_find_runtime();

	if (runtime)
		runtime->wait_end();
}

#ifdef __cplusplus
}

/* Scope guards, for C++11 and later: `hpcprof::region solve("solve");` */
namespace hpcprof
{
class region
{
      public:
	HPCPROF_UNSEEN explicit region(const char *name)
	{
		if ((runtime = hpcprof_find_runtime()))
			key = runtime->region_begin(name, name ? strlen(name) : 0);
	}

	/* From a std::string or a std::string_view. */
	template <class Text, class = decltype(&Text::size)>
	HPCPROF_UNSEEN explicit region(const Text &name)
	{
		if ((runtime = hpcprof_find_runtime()))
			key = runtime->region_begin(name.data(), name.size());
	}

	HPCPROF_UNSEEN ~region()
	{
		if (runtime)
			runtime->region_close(key);
	}

	region(const region &) = delete;
	region &operator=(const region &) = delete;

      private:
	const hpcprof_runtime *runtime;
	uint64_t key = 0;
};

/* Starts a submitted task, and stops it at the end of the scope. */
class running_task
{
      public:
	HPCPROF_UNSEEN explicit running_task(const hpcprof_task &submitted) : task(submitted)
	{
		hpcprof_task_start(&task);
	}

	HPCPROF_UNSEEN ~running_task()
	{
		hpcprof_task_stop(&task);
	}

	running_task(const running_task &) = delete;
	running_task &operator=(const running_task &) = delete;

      private:
	hpcprof_task task;
};

class waiting
{
      public:
	HPCPROF_UNSEEN waiting()
	{
		hpcprof_wait_begin();
	}

	HPCPROF_UNSEEN ~waiting()
	{
		hpcprof_wait_end();
	}

	waiting(const waiting &) = delete;
	waiting &operator=(const waiting &) = delete;
};
} // namespace hpcprof
#endif

#endif
