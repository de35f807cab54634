/* spawn.h: gets wrappers around spawned ranks, where no outer wrapper has told the launcher to. */
#pragma once

#include "runtime/mpi/call.h"

/* If the call is a spawn, may put `hpcprof rank` in front of its commands. */
void spawn_through_wrapper(struct call *call);
