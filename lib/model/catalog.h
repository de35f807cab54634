/*
 * catalog.h: the names and call paths that a run's processes share.
 *
 * Ids index the arrays; a parent node precedes its children. Strings are interned, never NULL, and
 * live as long as the catalog.
 */
#pragma once

#include "base/hash.h"
#include "model/records.h"

struct function {
	enum frame_kind kind;
	const char *name; /* as its author wrote it */
	const char *module; /* the binary's base name */
	const char *symbol; /* the linker's name, if known */
	unsigned flags; /* enum frame_flag, gathered from every sighting */
	bool is_mpi; /* set by the catalog: an MPI call, or part of an MPI library */
};

/* A line in a function. For an MPI call or an OpenMP construct: the line where it stands in
 * `caller`. */
struct place {
	uint32_t function;
	uint32_t line; /* 0 if unknown */
	const char *file;
	const char *caller;
};

/* A call path. Inlined functions have nodes of their own. */
struct node {
	uint32_t parent, place;
	uint32_t owner; /* the function of CODE_KINDS at or above it, which its cost counts for; or
			   NONE */
	uint32_t folded_owner; /* the same, but all below an MPI call counts for that call */
	bool in_mpi; /* at or below a function of the MPI library */
};

struct catalog {
	VEC(struct function) functions;
	VEC(struct place) places;
	VEC(struct node) nodes;
	bool has_code; /* some function is of CODE_KINDS */
	struct strtab binary_names, builds; /* a base name, and that with '/' and a build id */
	struct strtab strings, function_ids, place_ids;
	struct idmap node_ids;
};

/* These find or add. NULL strings count as "". */
uint32_t catalog_function(struct catalog *catalog, const struct function *function);
uint32_t catalog_place(struct catalog *catalog, const struct place *place);
uint32_t catalog_node(struct catalog *catalog, uint32_t parent, uint32_t place);
void catalog_add_binary(struct catalog *catalog, const struct module *module);
void catalog_release(struct catalog *catalog);

static inline const struct place *node_place(const struct catalog *catalog, uint32_t node)
{
	return &catalog->places.at[catalog->nodes.at[node].place];
}

static inline const struct function *node_function(const struct catalog *catalog, uint32_t node)
{
	return &catalog->functions.at[node_place(catalog, node)->function];
}

/* If it is a Fortran binding: the MPI function, and its library's name up to the dot. Else NULL. */
const char *function_binds_to(const struct function *function, const char **library);
/* Whether it is the region, OpenMP construct or kind of task of that name. */
bool function_is_region(const struct function *function, const char *name);

/* What stands at an address: one entry per inlined function, outermost first. */
struct source_frame {
	const char *name, *symbol, *file;
	uint32_t line;
	unsigned flags; /* enum frame_flag */
};

/* Turns addresses into names. The frames, one or more, are valid until the next call. */
struct resolver {
	size_t (*resolve)(void *context, const struct module *module, uint64_t address,
			  const struct source_frame **frames);
	void *context;
};
