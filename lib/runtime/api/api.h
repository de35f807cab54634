/* api.h: the runtime's side of share/include/hpcprof.h. */
#pragma once

#define HPCPROF_DISABLE /* only its types are wanted here */
#include <hpcprof.h>

/* Answers a program's greeting with the table of functions. */
void api_answer(const struct hpcprof_runtime **table);
