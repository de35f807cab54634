/* library.c: finds the copy of an OpenMP runtime that a caller was meant to reach. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "runtime/openmp/library.h"

enum { MOST_COPIES = 32 };

const struct openmp_library *openmp_linked[OPENMP_INTERFACES];

static struct openmp_library copies[MOST_COPIES];
static _Atomic unsigned copies_made, libraries_closed;

/* A loaded binary, chosen by an address in it or else by its place in the order of loading. */
struct object {
	uintptr_t address;
	unsigned order, passed;
	uintptr_t start, end;
	const char *name;
};

static __thread struct caller {
	uintptr_t start, end;
	unsigned libraries_closed;
	const struct openmp_library *copy;
} last_callers[OPENMP_INTERFACES];

static int match_object(struct dl_phdr_info *info, size_t size, void *context)
{
	struct object *object = context;
	uintptr_t start = UINTPTR_MAX, end = 0;

	(void)size;
	for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
	     part++) {
		if (part->p_type != PT_LOAD)
			continue;
		if (start == UINTPTR_MAX)
			start = info->dlpi_addr + part->p_vaddr;
		end = info->dlpi_addr + part->p_vaddr + part->p_memsz;
	}
	if (object->address ? object->address < start || object->address >= end
			    : object->passed != object->order) {
		object->passed++;
		return 0;
	}
	*object = (struct object){
		.order = object->passed, .start = start, .end = end, .name = info->dlpi_name};
	return 1;
}

static struct object find_object(struct object wanted)
{
	dl_iterate_phdr(match_object, &wanted);
	return wanted;
}

static struct object object_at(const void *address)
{
	return find_object((struct object){.address = (uintptr_t)address});
}

/* All at once: a worker must not wait for the loader, whose lock its opener may hold. */
static const struct openmp_library *copy_in(void *scope, enum openmp_interface interface)
{
	void *identity = dlsym(scope, interface == FOR_GCC ? "GOMP_barrier" : "__kmpc_fork_call");

	if (!identity || object_at(identity).start == object_at(copies).start)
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
			 object_at(copy->__kmpc_fork_call).start == object_at(identity).start;
	copy->identity = identity;
	return copy;
}

/* Among the object and the libraries that it needs. */
static const struct openmp_library *copy_needed_by(const struct object *object,
						   enum openmp_interface interface)
{
	void *handle = object->name && *object->name ? dlopen(object->name, RTLD_LAZY | RTLD_NOLOAD)
						     : NULL;
	const struct openmp_library *copy = handle ? copy_in(handle, interface) : NULL;

	if (handle)
		dlclose(handle);
	return copy;
}

/* The loader prefers a global definition, if there was one when it loaded the caller. */
static const struct openmp_library *copy_for(const struct object *caller,
					     enum openmp_interface interface)
{
	const struct openmp_library *global = copy_in(RTLD_NEXT, interface), *own;

	if (global && object_at(global->identity).order < caller->order)
		return global;
	if ((own = copy_needed_by(caller, interface)) || (own = global))
		return own;
	/* A tail call hides its caller, and a library may count on another to bring the runtime. */
	for (struct object any = {0}; !own && (any = find_object(any)).name;
	     any = (struct object){.order = any.order + 1})
		own = copy_needed_by(&any, interface);
	return own;
}

const struct openmp_library *openmp_search(enum openmp_interface interface, const void *code)
{
	struct caller *last = &last_callers[interface];

	if ((uintptr_t)code >= last->start && (uintptr_t)code < last->end &&
	    last->libraries_closed == libraries_closed)
		return last->copy;

	int saved_errno = errno;
	struct object caller = object_at(code);
	const struct openmp_library *copy = copy_for(&caller, interface);

	*last = (struct caller){caller.start, caller.end, libraries_closed, copy};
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
