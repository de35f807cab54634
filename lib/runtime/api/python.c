/*
 * python.c: the methods of hpcprof.py's regions, since a call by ctypes takes several times as long
 * as a region. Only CPython's stable ABI is used, so no header and no version is needed.
 */
#include <sys/types.h>

#include "runtime/api/api.h"
#include "runtime/core/runtime.h"

#define IF_PYTHON __attribute__((weak, visibility("default")))

struct object;

IF_PYTHON extern struct object python_none __asm__("_Py_NoneStruct");
IF_PYTHON int PyBytes_AsStringAndSize(struct object *bytes, char **text, ssize_t *length);
IF_PYTHON void Py_IncRef(struct object *object);

/* PyMethodDef. No method here looks at more than its first argument. */
struct method {
	const char *name;
	struct object *(*function)(struct object *self);
	int flags;
	const char *description;
};

enum { METH_NOARGS = 0x4, METH_FASTCALL = 0x80 };

static const struct hpcprof_runtime *api;

/* A region is its name, as bytes. */
static struct object *enter_region(struct object *region)
{
	char *name;
	ssize_t length;

	if (PyBytes_AsStringAndSize(region, &name, &length) < 0)
		return NULL;
	api->region_begin(name, length);
	Py_IncRef(region);
	return region;
}

static struct object *exit_region(struct object *region)
{
	char *name;
	ssize_t length;

	if (PyBytes_AsStringAndSize(region, &name, &length) < 0)
		return NULL;
	api->region_end(name, length);
	Py_IncRef(&python_none);
	return &python_none;
}

/* NULL unless there is such a method, and `none` is that of the interpreter that we were bound to.
 */
EXPORT const struct method *hpcprof_python_method(const char *name, const struct object *none);
const struct method *hpcprof_python_method(const char *name, const struct object *none)
{
	static const struct method methods[] = {{"__enter__", enter_region, METH_NOARGS},
						{"__exit__", exit_region, METH_FASTCALL}};

	if (none != &python_none || !PyBytes_AsStringAndSize || !Py_IncRef)
		return NULL;
	api_answer(&api);
	for (size_t i = 0; i < sizeof(methods) / sizeof(*methods); i++)
		if (!strcmp(name, methods[i].name))
			return &methods[i];
	return NULL;
}
