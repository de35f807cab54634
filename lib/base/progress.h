/* progress.h: one line on stderr for work that takes long, only on a terminal. */
#pragma once

#include <stdint.h>

/* Cheap enough to call for every file or chunk, from one thread at a time. */
void progress_show(const char *activity, uint64_t done, uint64_t total);
void progress_clear(void);
