#include "base/lazy.h"

#include <dlfcn.h>
#include <stdatomic.h>

int lazy_load(struct lazy_library *library, struct error *err)
{
	void *handle = atomic_load(&library->handle);

	if (!handle)
		library->handle = handle = dlopen(library->name, RTLD_LAZY);
	return handle ? 0 : error_set(err, "cannot load %s", dlerror());
}

void *lazy_function(struct lazy_library *library, const char *name, void *_Atomic *cache)
{
	void *function = atomic_load(cache);

	if (!function)
		*cache = function = dlsym(atomic_load(&library->handle), name);
	return function;
}
