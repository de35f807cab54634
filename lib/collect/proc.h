/* proc.h: the small files under /proc that describe a process or one of its threads. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc_file {
	char text[4096];
};

/* A `tid` of 0 means the whole process. On a failure the text is empty and errno is set. */
bool proc_read(struct proc_file *file, pid_t pid, pid_t tid, const char *name);

/* What follows a label such as "VmHWM:", or NULL; and the number there, or -1. */
const char *proc_after(const struct proc_file *file, const char *label);
int64_t proc_labelled(const struct proc_file *file, const char *label);

/* As proc(5) numbers the fields of `stat`. */
enum stat_field {
	STAT_STATE = 3,
	STAT_PARENT,
	STAT_MINOR_FAULTS = 10,
	STAT_CHILDRENS_MINOR_FAULTS,
	STAT_MAJOR_FAULTS,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_EXIT_CODE = 52,
};

/* -1 if it is absent. The state is given as its letter. */
int64_t proc_stat(const struct proc_file *file, enum stat_field field);

/* A thread's time on a processor, and waiting for one. */
bool proc_thread_times(pid_t pid, pid_t tid, int64_t *cpu_ns, int64_t *runnable_ns);

/* The file that is mapped at just these addresses. If there is none, the path is left alone. */
bool proc_mapped_path(pid_t pid, uintptr_t start, uintptr_t end, char path[PATH_MAX]);

/* 0 if the process is gone. */
pid_t proc_parent(pid_t pid);
