/* lazy.h: libraries that are loaded on first use, since each slows the start of every command. */
#pragma once

#include "base/error.h"

struct lazy_library {
	const char *name;
	void *_Atomic handle;
};

/* Any thread may call these, any number of times. */
int lazy_load(struct lazy_library *library, struct error *err);
void *lazy_function(struct lazy_library *library, const char *name, void *_Atomic *cache);

/* A function of a library that has been loaded, with the type that its header declares. */
#define LAZY(library, function) \
	({ \
		static void *_Atomic cache_; \
		(__typeof__(&(function)))lazy_function(&(library), #function, &cache_); \
	})
