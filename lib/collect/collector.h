/*
 * collector.h: serves the measured processes of one host: hands each its shared memory, and writes
 * its files while it runs and when it ends. It never waits for another collector.
 */
#pragma once

#include <poll.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "collect/settings.h"
#include "model/process.h"

struct collector_config {
	const char *folder; /* the run's, absolute */
	const char *address; /* to listen on, at most 100 bytes; it goes in HPCPROF_COLLECTOR */
	struct measure_settings settings;
	/*
	 * Fills in a new process's job, repeat, world, rank and ranks, and its infos. Returns false
	 * for a launcher or daemon, which is then not measured.
	 */
	bool (*identify)(void *context, pid_t pid, struct process *process);
	void *context;
};

struct collector;

/* Fails unless the file is a runtime library of this release. */
int collector_check_runtime(const char *path, struct error *err);

/* The config is borrowed. NULL on an error, with errno EADDRINUSE if the address is taken. */
struct collector *collector_new(const struct collector_config *config, struct error *err);

/* Works until one of the descriptors is ready, a process ends, or timeout_ms (-1: none) pass. */
void collector_serve(struct collector *collector, struct pollfd *fds, size_t count, int timeout_ms);

/* Passes on what wait4() said of a child, which no other way tells as exactly. */
void collector_child_ended(struct collector *collector, pid_t pid, int status,
			   const struct rusage *usage);

/* How many processes are being measured now, and how many ever were. */
size_t collector_live(const struct collector *collector);
size_t collector_seen(const struct collector *collector);

/* Pauses or resumes one rank, or all if rank is -1, and processes that start later likewise. */
void collector_set_paused(struct collector *collector, int64_t rank, bool paused);

/* Writes what is still unwritten, and frees the collector. */
void collector_finish(struct collector *collector);
