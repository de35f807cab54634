#include "runtime/mpi/callers.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "runtime/core/binaries.h"

enum { PAGE_BYTES = 4096, ERROR_OTHER = 16 };

static struct caller *_Atomic newest_caller;
_Atomic uint64_t caller_unloads;
struct caller no_caller;
__thread struct caller *last_caller = &no_caller;

static SLOW_PATH struct caller *add_caller(word address)
{
	KEEP_ERRNO;
	struct binary binary = binary_at((void *)address);
	struct caller *caller;

	/* Generated code is in no binary. */
	if (!binary.path)
		binary = (struct binary){address & -(word)PAGE_BYTES, PAGE_BYTES, .path = ""};
	for (caller = newest_caller; caller; caller = caller->older) {
		if (caller->start == binary.start && !strcmp(caller->path, binary.path)) {
			memset(caller->next, 0, sizeof(caller->next));
			caller->size = binary.size;
			return caller;
		}
	}
	caller = calloc(1, sizeof(*caller) + strlen(binary.path) + 1);
	if (!caller)
		return &no_caller;
	caller->start = binary.start;
	caller->size = binary.size;
	caller->path = strcpy((char *)(caller + 1), binary.path);
	caller->older = newest_caller;
	while (!atomic_compare_exchange_weak(&newest_caller, &caller->older, caller))
		;
	return caller;
}

struct caller *caller_find(word address)
{
	for (struct caller *caller = newest_caller; caller; caller = caller->older)
		if (caller_holds(caller, address))
			return caller;
	return add_caller(address);
}

static mpi_code look_in(void *scope, const char *name, struct caller *caller)
{
	void *code = dlsym(scope, name);

	if (code && caller != &no_caller)
		caller->measured = library_adopt(scope);
	return (mpi_code)code;
}

/* Among a library and what it depends on. */
static mpi_code look_near(const char *path, const char *name, struct caller *caller)
{
	struct binary self = binary_at(&no_caller);
	void *scope = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	mpi_code code = NULL;

	if (!scope)
		return NULL;
	if ((word)dlsym(scope, name) - self.start >= self.size)
		code = look_in(scope, name, caller);
	dlclose(scope);
	return code;
}

static int undefined(void)
{
	return ERROR_OTHER;
}

static mpi_code report_missing(uint32_t id)
{
	struct rt_thread *thread = rt_thread();
	shm_offset shared = thread ? atomic_load(&thread->shm->parts[SHM_MPI]) : 0;

	if (shared)
		((struct shm_mpi *)rt_at(thread, shared))->missing = id + 1;
	return (mpi_code)undefined;
}

/*
 * As the loader would: the global scope, then the caller's own. A tail call or a function pointer
 * can hide the real caller, so last of all any library will do.
 */
SLOW_PATH mpi_code caller_resolve(struct caller *caller, uint32_t id, bool profiling)
{
	KEEP_ERRNO;
	const char *name = function_name(id) + !profiling;
	mpi_code code = look_in(RTLD_NEXT, name, caller);

	if (!code && caller->path)
		code = look_near(caller->path, name, caller);
	for (struct binary any = binary_numbered(0); !code && any.path;
	     any = binary_numbered(any.order + 1))
		code = look_near(any.path, name, caller);
	dlerror(); /* the program must not take our failed lookups for its own */
	if (!code)
		return report_missing(id);
	if (caller != &no_caller)
		caller->next[id][profiling] = code;
	return code;
}

static bool defines(const struct caller *caller, void *scope, const char *name)
{
	return caller_holds(caller, (word)dlsym(scope, name));
}

SLOW_PATH void caller_classify(struct caller *caller, uint32_t id)
{
	KEEP_ERRNO;
	void *scope = *caller->path ? dlopen(caller->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	bool serves_c = false, serves_fortran = false;

	if (scope) {
		serves_c = defines(caller, scope, function_name(id) + 1) ||
			   defines(caller, scope, "MPI_Init") ||
			   defines(caller, scope, "MPI_Finalize");
		serves_fortran = defines(caller, scope, "mpi_init_") ||
				 defines(caller, scope, "mpi_init_f08_");
		if (serves_c && !defines(caller, scope, "PMPI_Init"))
			strncpy(mpi.shared->other_tool, basename(caller->path), MPI_NAME_BYTES - 1);
		dlclose(scope);
	}
	dlerror();
	caller->role = serves_c || serves_fortran ? ROLE_GO_BETWEEN : ROLE_PROGRAM;
}

static int count_unloads(struct dl_phdr_info *info, size_t size, void *unloads)
{
	(void)size;
	*(uint64_t *)unloads = info->dlpi_subs;
	return 1;
}

static void library_closed(void)
{
	uint64_t unloads = 0;

	dl_iterate_phdr(count_unloads, &unloads);
	if (atomic_exchange(&caller_unloads, unloads) == unloads)
		return;
	for (struct caller *caller = newest_caller; caller; caller = caller->older)
		caller->size = 0;
}

__attribute__((constructor)) static void register_hooks(void)
{
	static struct rt_hooks hooks = {.library_closed = library_closed};

	hpcprof_rt_register(&hooks);
}
