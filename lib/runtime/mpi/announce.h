/* announce.h: hands a call to the collector, which prints it for `--announce`. */
#pragma once

#include "runtime/mpi/call.h"

void announce_call(struct call *call);
