/* library.c: finds the copy of an OpenMP runtime that a caller was meant to reach. */
#include <dlfcn.h>
#include <errno.h>

#include "runtime/core/binaries.h"
#include "runtime/openmp/library.h"

enum { MOST_COPIES = 32 };

const struct openmp_library *openmp_linked[OPENMP_INTERFACES];

static struct openmp_library copies[MOST_COPIES];
static _Atomic unsigned copies_made, libraries_closed;

static __thread struct caller {
	uintptr_t start, size;
	unsigned libraries_closed;
	const struct openmp_library *copy;
} last_callers[OPENMP_INTERFACES];

/* All at once: a worker must not wait for the loader, whose lock its opener may hold. */
static const struct openmp_library *copy_in(void *scope, enum openmp_interface interface)
{
	void *identity = dlsym(scope, interface == FOR_GCC ? "GOMP_barrier" : "__kmpc_fork_call");

	if (!identity || binary_at(identity).start == binary_at(copies).start)
		return NULL;
	for (size_t i = 0; i < MOST_COPIES; i++)
		if (copies[i].identity == identity)
			return &copies[i];

	struct openmp_library *copy = &copies[copies_made++ % MOST_COPIES];

#define FIND(name) copy->name = (__typeof__(copy->name))dlsym(scope, #name);
#define PARALLEL(name, ...) FIND(name)
#define WAIT(name, ...) FIND(name)
#define OTHER(result, name, ...) FIND(name)
#include "runtime/openmp/gomp.def"
	FIND(omp_get_thread_num)
	FIND(omp_get_num_threads)
	FIND(omp_get_max_threads)
	FIND(__kmpc_fork_call)
	FIND(__kmpc_omp_task_alloc)
	copy->has_ompt = copy->__kmpc_fork_call &&
			 binary_at(copy->__kmpc_fork_call).start == binary_at(identity).start;
	copy->identity = identity;
	return copy;
}

/* Among the binary and the libraries that it needs. */
static const struct openmp_library *copy_needed_by(const struct binary *binary,
						   enum openmp_interface interface)
{
	void *handle = binary->path && *binary->path ? dlopen(binary->path, RTLD_LAZY | RTLD_NOLOAD)
						     : NULL;
	const struct openmp_library *copy = handle ? copy_in(handle, interface) : NULL;

	if (handle)
		dlclose(handle);
	return copy;
}

/* The loader prefers a global definition, if there was one when it loaded the caller. */
static const struct openmp_library *copy_for(const struct binary *caller,
					     enum openmp_interface interface)
{
	const struct openmp_library *global = copy_in(RTLD_NEXT, interface), *own;

	if (global && binary_at(global->identity).order < caller->order)
		return global;
	if ((own = copy_needed_by(caller, interface)) || (own = global))
		return own;
	/* A tail call hides its caller, and a library may count on another to bring the runtime. */
	for (struct binary any = binary_numbered(0); !own && any.path;
	     any = binary_numbered(any.order + 1))
		own = copy_needed_by(&any, interface);
	return own;
}

const struct openmp_library *openmp_search(enum openmp_interface interface, const void *code)
{
	struct caller *last = &last_callers[interface];

	if ((uintptr_t)code - last->start < last->size &&
	    last->libraries_closed == libraries_closed)
		return last->copy;

	int saved_errno = errno;
	struct binary caller = binary_at(code);
	const struct openmp_library *copy = copy_for(&caller, interface);

	*last = (struct caller){caller.start, caller.size, libraries_closed, copy};
	dlerror();
	errno = saved_errno;
	return copy;
}

static void library_closed(void)
{
	libraries_closed++;
}

__attribute__((constructor)) static void find_linked_copies(void)
{
	static struct rt_hooks hooks = {.library_closed = library_closed};
	int saved_errno = errno;

	for (enum openmp_interface interface = 0; interface < OPENMP_INTERFACES; interface++)
		openmp_linked[interface] = copy_in(RTLD_NEXT, interface);
	/* A name that was not found must not show in the program's first dlerror(). */
	dlerror();
	errno = saved_errno;
	hpcprof_rt_register(&hooks);
}
