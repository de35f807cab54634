/* library.h: the real functions behind the interposed entry points of OpenMP's runtimes. */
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

EXPORT void *__kmpc_omp_task_alloc(void *place, int thread, int flags, size_t task_bytes,
				   size_t shared_bytes, void *body);

/* The entry points that a compiler calls. */
enum openmp_interface { FOR_GCC, FOR_CLANG, OPENMP_INTERFACES };

/* One copy of a runtime. A process may hold several, as Python's packages bring their own. */
struct openmp_library {
#define PARALLEL(name, ...) __typeof__(name) *name;
#define WAIT(name, ...) __typeof__(name) *name;
#define OTHER(result, name, ...) __typeof__(name) *name;
#include "runtime/openmp/gomp.def"
	int (*omp_get_thread_num)(void);
	int (*omp_get_num_threads)(void);
	int (*omp_get_max_threads)(void);
	void *__kmpc_fork_call;
	__typeof__(__kmpc_omp_task_alloc) *__kmpc_omp_task_alloc;
	bool has_ompt; /* LLVM's runtime answers to GCC's names too, but is measured through OMPT */
	_Atomic(void *) identity; /* the entry point that it was found by; set last */
};

/* Those that the program was linked with, or NULL. */
extern const struct openmp_library *openmp_linked[OPENMP_INTERFACES]
	__attribute__((visibility("hidden")));

const struct openmp_library *openmp_search(enum openmp_interface interface, const void *code);

/* The copy that the code at this address would have called without hpcprof. */
static inline const struct openmp_library *openmp_library(enum openmp_interface interface,
							  const void *code)
{
	return likely(openmp_linked[interface]) ? openmp_linked[interface]
						: openmp_search(interface, code);
}

/*
 * The body of the construct that OMPT is about to report. OMPT itself gives a return address, which
 * after a tail call lies in some other function.
 */
extern __thread uintptr_t announced_body __attribute__((visibility("hidden")));
