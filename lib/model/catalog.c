#include "model/catalog.h"

#include "base/strbuf.h"
#include "model/mpi.h"

static const char *intern(struct catalog *catalog, const char *text)
{
	/* Most functions lack some of their texts. */
	static const char empty[] = "";

	return text && *text ? strtab_string(&catalog->strings, text) : empty;
}

static bool belongs_to_mpi(const struct function *function)
{
	return function->kind == FRAME_MPI || has_prefix(function->name, "MPI_") ||
	       has_prefix(function->name, "PMPI_") || has_prefix(function->module, "libmpi.") ||
	       has_prefix(function->module, "libmpi_") || has_prefix(function->module, "libmpich");
}

uint32_t catalog_function(struct catalog *catalog, const struct function *function)
{
	struct function own = {function->kind, intern(catalog, function->name),
			       intern(catalog, function->module), "", 0};
	const uintptr_t key[] = {own.kind, (uintptr_t)own.name, (uintptr_t)own.module};
	uint32_t id = strtab_intern(&catalog->function_ids, key, sizeof(key));

	if (id == catalog->functions.count) {
		own.is_mpi = belongs_to_mpi(&own);
		*vec_add(&catalog->functions) = own;
	}
	struct function *known = &catalog->functions.at[id];

	catalog->has_code |= (KIND_BIT(own.kind) & CODE_KINDS) != 0;
	known->flags |= function->flags;
	if (!*known->symbol)
		known->symbol = intern(catalog, function->symbol);
	return id;
}

uint32_t catalog_place(struct catalog *catalog, const struct place *place)
{
	struct place own = {place->function, place->line, intern(catalog, place->file),
			    intern(catalog, place->caller)};
	const uint64_t key[] = {id_pair(own.function, own.line), (uintptr_t)own.file,
				(uintptr_t)own.caller};
	uint32_t id = strtab_intern(&catalog->place_ids, key, sizeof(key));

	if (id == catalog->places.count)
		*vec_add(&catalog->places) = own;
	return id;
}

/* An MPI function and the bindings that lead to it are one call. */
static bool continues_mpi_call(const struct catalog *catalog, uint32_t parent, uint32_t place)
{
	if (parent == NONE || !catalog->nodes.at[parent].in_mpi ||
	    node_place(catalog, parent)->function != catalog->places.at[place].function)
		return false;
	const struct function *function = node_function(catalog, parent);

	return function->kind == FRAME_CODE && has_prefix(function->name, "MPI_");
}

static void add_node(struct catalog *catalog, uint32_t parent, uint32_t place)
{
	uint32_t function_id = catalog->places.at[place].function;
	const struct function *function = &catalog->functions.at[function_id];
	struct node node =
		parent == NONE ? (struct node){.owner = NONE} : catalog->nodes.at[parent];

	node.parent = parent;
	node.place = place;
	if (KIND_BIT(function->kind) & CODE_KINDS)
		node.owner = function_id;
	if (!node.in_mpi) {
		node.folded_owner = node.owner;
		node.in_mpi = function->is_mpi;
	}
	*vec_add(&catalog->nodes) = node;
}

uint32_t catalog_node(struct catalog *catalog, uint32_t parent, uint32_t place)
{
	if (continues_mpi_call(catalog, parent, place))
		return parent;
	uint32_t id = idmap_child(&catalog->node_ids, &catalog->nodes, parent, place, place);

	if (id == catalog->nodes.count)
		add_node(catalog, parent, place);
	return id;
}

void catalog_add_binary(struct catalog *catalog, const struct module *module)
{
	char *build =
		xformat("%s/%s", strtab_string(&catalog->binary_names, basename(module->path)),
			module->build_id);

	strtab_string(&catalog->builds, build);
	free(build);
}

void catalog_release(struct catalog *catalog)
{
	strtab_release(&catalog->binary_names);
	strtab_release(&catalog->builds);
	vec_release(&catalog->functions);
	vec_release(&catalog->places);
	vec_release(&catalog->nodes);
	strtab_release(&catalog->strings);
	strtab_release(&catalog->function_ids);
	strtab_release(&catalog->place_ids);
	idmap_release(&catalog->node_ids);
}

bool function_is_region(const struct function *function, const char *name)
{
	return !(KIND_BIT(function->kind) & CODE_KINDS) && !strcmp(function->name, name);
}

const char *function_binds_to(const struct function *function, const char **library)
{
	static const char *const libraries[][2] = {{"libmpi_mpifh", "libmpi"},
						   {"libmpi_usempi", "libmpi"},
						   {"libmpifort", "libmpi"},
						   {"libmpichfort", "libmpich"}};

	for (size_t i = 0; i < COUNT_OF(libraries); i++) {
		if (has_prefix(function->module, libraries[i][0])) {
			*library = libraries[i][1];
			return mpi_name_of_binding(function->name);
		}
	}
	return NULL;
}
