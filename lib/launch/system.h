/* system.h: this host, and the start of small files such as those of /proc. */
#pragma once

#include "base/strbuf.h"

/* Replaces the buffer's text by the start of a file, or by nothing. Returns the text. */
PRINTF_LIKE(2) char *system_read(struct strbuf *text, const char *path_format, ...);

const char *system_host(void);
/* The processor's model, or "". */
const char *system_cpu(void);
