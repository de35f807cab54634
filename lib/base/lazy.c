#include "base/lazy.h"

int lazy_load(struct lazy_library *library, struct error *err)
{
	if (!library->handle && !(library->handle = dlopen(library->name, RTLD_LAZY)))
		return error_set(err, "cannot load %s", dlerror());
	return 0;
}
