/* suggest.h: the selection file that would remove the overhead seen in a run. */
#pragma once

#include "base/strbuf.h"
#include "model/run.h"

/* Appends the file's text. Fails if the run has no instrumented functions. */
int suggest_select(const struct run *run, struct strbuf *out, struct error *err);
