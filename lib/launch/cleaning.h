/* cleaning.h: deletes the files of a run, and nothing else. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Returns 1, or 0 if other files keep the folder, or -1. It follows no link. */
int run_folder_remove(const char *folder, struct error *err);
bool run_folder_has_profiles(const char *folder);
