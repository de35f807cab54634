/* system.h: what /proc says of this host and its processes. */
#pragma once

#include <sys/types.h>

#include "base/strbuf.h"

/* Replaces the buffer's text by the start of a file, or by nothing. Returns the text. */
PRINTF_LIKE(2) char *system_read(struct strbuf *text, const char *path_format, ...);

/* 0 if the process is gone. */
pid_t system_parent(pid_t pid);

const char *system_host(void);
/* The processor's model, or "". */
const char *system_cpu(void);
