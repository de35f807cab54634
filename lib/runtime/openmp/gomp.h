/* gomp.h: the real functions behind the interposed entry points of libgomp. */
#pragma once

#include "runtime/core/runtime.h"

typedef void gomp_body(void *data);
typedef void gomp_copy(void *to, void *from);

#define UNWRAP(...) __VA_ARGS__

#define PARALLEL(name, parameters, arguments) \
	EXPORT void name(gomp_body *body, void *data, unsigned threads, UNWRAP parameters);
#define WAIT(name, reason) EXPORT void name(void);
#define OTHER(result, name, parameters) EXPORT result name parameters;
#include "runtime/openmp/gomp.def"

/* One copy of the library. A process may hold several, as Python's packages bring their own. */
struct gomp {
#define PARALLEL(name, ...) __typeof__(name) *name;
#define WAIT(name, ...) __typeof__(name) *name;
#define OTHER(result, name, ...) __typeof__(name) *name;
#include "runtime/openmp/gomp.def"
	int (*omp_get_thread_num)(void);
	int (*omp_get_num_threads)(void);
	int (*omp_get_max_threads)(void);
	bool has_ompt; /* LLVM's runtime answers to these names too, and is measured through OMPT */
};

/* The copy that the program was linked with; NULL if none, or until gomp_find() has run. */
extern const struct gomp *gomp_linked __attribute__((visibility("hidden")));

/* The copy that the code at this address would have called without hpcprof. */
const struct gomp *gomp_find(const void *code);
