/* lazy.h: libraries that are loaded on first use, since each slows the start of every command. */
#pragma once

#include <dlfcn.h>

#include "base/error.h"

struct lazy_library {
	const char *name;
	void *_Atomic handle;
};

/* Any thread may call it, any number of times. */
int lazy_load(struct lazy_library *library, struct error *err);

/* A function of a library that has been loaded, with the type that its header declares. */
#define LAZY(library, function) \
	({ \
		static void *_Atomic cache_; \
		void *found_ = cache_; \
		(__typeof__(&( \
			function)))(found_ ?: (cache_ = dlsym((library).handle, #function))); \
	})
