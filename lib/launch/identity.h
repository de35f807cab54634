/* identity.h: which rank of which launch this process is, from what its launcher left behind. */
#pragma once

#include <stdint.h>

struct identity {
	int64_t rank; /* -1 if no launcher started it */
	int64_t ranks; /* 0 if unknown */
	/*
	 * The same in all ranks of one world, and fit for a file name; "" if there is no telling.
	 * Some launchers use the same one again, later.
	 */
	char launch[64];
	long spawn; /* 0 for a launch's first world, then counting those that it spawned */
};

struct identity identity_of_self(void);
