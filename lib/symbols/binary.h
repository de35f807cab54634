/* binary.h: one open binary, which answers for its addresses. One thread at a time may use it. */
#pragma once

#include "base/error.h"
#include "model/catalog.h"

struct binary;

/* Fails if this machine lacks libdw. No binary then opens. */
int binary_check_support(struct error *err);

/*
 * Opens `file`, which is the module's own path or a kept copy. NULL unless it has the module's id.
 * The module is copied.
 */
struct binary *binary_open(const char *file, const struct module *module);
void binary_free(struct binary *binary);

/*
 * In what these give, strings live as long as the binary. A function without a name has no symbol
 * and is called +0xSTART, for the caller to put the library's name before.
 */

/* One frame or more, valid until the next call. Rising addresses take the least memory. */
size_t binary_resolve(struct binary *binary, uint64_t address, const struct source_frame **frames);
/* See names_function() and names_each_function(). */
struct source_frame binary_function(struct binary *binary, uint64_t address);
void binary_each_function(struct binary *binary,
			  void (*visit)(void *context, uint64_t address,
					const struct source_frame *function),
			  void *context);
