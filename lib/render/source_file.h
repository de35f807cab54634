/* source_file.h: finds a source file that may have moved since it was compiled. */
#pragma once

#include "base/options.h"

/*
 * Under each folder, tries ever shorter ends of the path, and then its base name at any depth; at
 * last the path itself. NULL if no regular file is found. The caller frees the result.
 */
char *source_file_find(const char *path, const struct cli_list *folders);
