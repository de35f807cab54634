/* gomp_find.c: finds the copy of libgomp that a caller was meant to reach. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "runtime/openmp/gomp.h"

enum { MOST_COPIES = 32 };

const struct gomp *gomp_linked;

static struct gomp copies[MOST_COPIES];
static _Atomic(void *) copy_barriers[MOST_COPIES]; /* set once the copy is whole */
static _Atomic unsigned copies_made, libraries_closed;

/* A loaded binary, chosen by an address in it or else by its place in the order of loading. */
struct object {
	uintptr_t address;
	unsigned order, passed;
	uintptr_t start, end;
	const char *name;
};

static __thread struct {
	uintptr_t start, end;
	unsigned libraries_closed;
	const struct gomp *gomp;
} last_caller;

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
static const struct gomp *copy_in(void *scope)
{
	void *barrier = dlsym(scope, "GOMP_barrier");

	if (!barrier || object_at(barrier).start == object_at(copies).start)
		return NULL;
	for (size_t i = 0; i < MOST_COPIES; i++)
		if (copy_barriers[i] == barrier)
			return &copies[i];

	unsigned slot = copies_made++ % MOST_COPIES;
	struct gomp *gomp = &copies[slot];
	void *llvm_entry = dlsym(scope, "__kmpc_fork_call");

#define FIND(name) gomp->name = (__typeof__(gomp->name))dlsym(scope, #name);
#define PARALLEL(name, ...) FIND(name)
#define WAIT(name, ...) FIND(name)
#define OTHER(result, name, ...) FIND(name)
#include "runtime/openmp/gomp.def"
	FIND(omp_get_thread_num)
	FIND(omp_get_num_threads)
	FIND(omp_get_max_threads)
	gomp->has_ompt = llvm_entry && object_at(llvm_entry).start == object_at(barrier).start;
	copy_barriers[slot] = barrier;
	return gomp;
}

/* Among the object and the libraries that it needs. */
static const struct gomp *copy_needed_by(const struct object *object)
{
	void *handle = object->name && *object->name ? dlopen(object->name, RTLD_LAZY | RTLD_NOLOAD)
						     : NULL;
	const struct gomp *gomp = handle ? copy_in(handle) : NULL;

	if (handle)
		dlclose(handle);
	return gomp;
}

/* The loader prefers a global definition, if there was one when it loaded the caller. */
static const struct gomp *copy_for(const struct object *caller)
{
	const struct gomp *global = copy_in(RTLD_NEXT), *own;

	if (global && object_at((void *)global->GOMP_barrier).order < caller->order)
		return global;
	if ((own = copy_needed_by(caller)) || (own = global))
		return own;
	/* A tail call hides its caller, and a library may count on another to bring libgomp. */
	for (struct object any = {0}; (any = find_object(any)).name && !own;
	     any = (struct object){.order = any.order + 1})
		own = copy_needed_by(&any);
	return own;
}

const struct gomp *gomp_find(const void *code)
{
	if ((uintptr_t)code >= last_caller.start && (uintptr_t)code < last_caller.end &&
	    last_caller.libraries_closed == libraries_closed)
		return last_caller.gomp;

	int saved_errno = errno;
	struct object caller = object_at(code);

	last_caller.gomp = copy_for(&caller);
	last_caller.start = caller.start;
	last_caller.end = caller.end;
	last_caller.libraries_closed = libraries_closed;
	errno = saved_errno;
	return last_caller.gomp;
}

static void library_closed(void)
{
	libraries_closed++;
}

__attribute__((constructor)) static void find_linked_copy(void)
{
	static struct rt_hooks hooks = {.library_closed = library_closed};
	int saved_errno = errno;

	gomp_linked = copy_in(RTLD_NEXT);
	/* A name that was not found must not show in the program's first dlerror(). */
	dlerror();
	errno = saved_errno;
	hpcprof_rt_register(&hooks);
}
