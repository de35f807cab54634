/* state.h: what the files of the runtime's core and the sampler share, and no other part needs. */
#pragma once

#include <link.h>
#include <pthread.h>

#include "runtime/core/runtime.h"
#include "runtime/core/sys.h"
#include "runtime/layout/calls.h"
#include "runtime/layout/link.h"
#include "runtime/sample/sampler.h"

enum process_status {
	PROCESS_NEW,
	PROCESS_FORKED, /* it attaches once it has something to record; most children just exec */
	PROCESS_ATTACHING,
	PROCESS_MEASURED,
	PROCESS_UNMEASURED,
};

struct rt_process {
	_Atomic enum process_status status;
	struct shm_header *shm;
	size_t shm_bytes;
	long pid; /* a child of vfork or clone shares or inherits all this, but not the pid */
	char address[LINK_NAME_LIMIT + 1];
	struct loader loader;
	uintptr_t page_bytes;
	uintptr_t vdso_start, vdso_bytes; /* the kernel's code for reading the clocks */
	_Atomic bool unloads_begun;
	pthread_key_t ending_key;
	struct rt_hooks *_Atomic hooks;
};

extern struct rt_process rt_process;

struct thread_task {
	union {
		void *(*posix)(void *);
		int (*c11)(void *);
	} routine;
	void *argument;
	size_t stack_bytes;
};

/* The private memory of one thread. An ended thread's goes to the next that starts. */
struct thread_store {
	struct thread_store *next;
	_Atomic bool taken;

	struct thread_task task;
	int ending_rounds;

	/* Set if the next thread is to take the shared block over. */
	struct shm_thread *shared;
	void *parts[SHM_PARTS];
	_Atomic uint64_t chunk; /* free shared memory: its end << 32 | its start */

	struct sampler sampler;
};

struct thread_local_state {
	struct thread_store *store;
	bool has_ended;
	struct yields yields;
};

extern __thread struct thread_local_state rt_local;

/* attach.c */
SIGNAL_SAFE struct rt_thread *attach_thread(void);
/* NULL if out of memory. */
SIGNAL_SAFE struct thread_store *store_take(void);
/* In the child of a fork. */
void stores_forget_others(void);

/* link.c. Any failure leaves the program running unmeasured. */
enum link_result { LINK_ATTACHED, LINK_NOBODY, LINK_FAILED };
SIGNAL_SAFE enum link_result link_attach(bool allow_tracing);
/* Has the collector look at the shared memory, and waits a bounded time for it. */
SIGNAL_SAFE void link_call(void);

/* spawn.c: starts `program collect`, unseen by this process. */
void spawn_collector(const char *program);

/* modules.c */
SIGNAL_SAFE bool copy_own_block(void *context, uintptr_t address, void *block);
SIGNAL_SAFE const struct image *find_own_image(void *context, uintptr_t address, uint32_t *module);
/* Notes which libraries came with the program. */
void modules_note_first(const struct link_map *link);

/* process.c: attaches the process if that has not been tried. Returns whether it is measured. */
bool process_start(void);
/* The definition that ours hides, looked up once. */
void *next_definition(void *_Atomic *cache, const char *name);
#define NEXT(function) \
	({ \
		static void *_Atomic next_; \
		(__typeof__(&(function)))next_definition(&next_, #function); \
	})

/* threads.c */
void threads_init(void);
