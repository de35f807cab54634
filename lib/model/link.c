#include "model/link.h"

/* The places that a frame stands for, outermost first: several where functions were inlined. */
struct chain {
	uint32_t first, count;
};

struct linked_module {
	struct idmap chain_of_address;
	const char *base_name;
};

struct linker {
	struct catalog *catalog;
	struct resolver resolver;
	struct strtab module_ids;
	VEC(struct linked_module) modules;
	VEC(struct chain) chains;
	VEC(uint32_t) chain_places;
	struct idmap chain_of_place;
	struct strtab named_frames;
	VEC(struct chain) named_chains;
	struct strbuf text;

	/* Of the process being linked. */
	VEC(uint32_t) module_of;
	VEC(struct chain) chain_of;
	VEC(bool) in_region;
};

struct linker *linker_new(struct catalog *catalog, struct resolver resolver)
{
	struct linker *linker = xcalloc(1, sizeof(*linker));

	linker->catalog = catalog;
	linker->resolver = resolver;
	return linker;
}

void linker_free(struct linker *linker)
{
	if (!linker)
		return;
	strtab_release(&linker->module_ids);
	vec_each(module, &linker->modules)
		idmap_release(&module->chain_of_address);
	vec_release(&linker->modules);
	vec_release(&linker->chains);
	vec_release(&linker->chain_places);
	idmap_release(&linker->chain_of_place);
	strtab_release(&linker->named_frames);
	vec_release(&linker->named_chains);
	strbuf_release(&linker->text);
	vec_release(&linker->module_of);
	vec_release(&linker->chain_of);
	vec_release(&linker->in_region);
	free(linker);
}

static uint32_t link_module(struct linker *linker, const struct module *module)
{
	const char *base_name = basename(module->path);

	linker->text.length = 0;
	strbuf_add(&linker->text, *module->build_id ? module->build_id : module->path);
	strbuf_char(&linker->text, '/');
	strbuf_add(&linker->text, base_name);
	uint32_t id = strtab_intern(&linker->module_ids, linker->text.data, linker->text.length);

	if (id == linker->modules.count) {
		vec_add(&linker->modules)->base_name =
			strtab_string(&linker->catalog->strings, base_name);
		catalog_add_binary(linker->catalog, module);
	}
	return id;
}

static struct chain single_chain(struct linker *linker, const struct function *function,
				 struct place place)
{
	place.function = catalog_function(linker->catalog, function);
	uint32_t id = catalog_place(linker->catalog, &place);
	uint32_t first =
		idmap_intern(&linker->chain_of_place, id, (uint32_t)linker->chain_places.count);

	if (first == linker->chain_places.count)
		*vec_add(&linker->chain_places) = id;
	return (struct chain){first, 1};
}

/* A Fortran binding stands for the MPI function itself, so that each call has one name and row. */
static void see_through_binding(struct linker *linker, struct function *function)
{
	const char *library, *name = function_binds_to(function, &library);

	if (!name)
		return;
	linker->text.length = 0;
	strbuf_format(&linker->text, "%s%s", library, strchrnul(function->module, '.'));
	*function = (struct function){FRAME_CODE, name, strbuf_text(&linker->text)};
}

static struct chain resolve_code(struct linker *linker, const struct module *module,
				 const char *base_name, uint64_t address)
{
	const struct source_frame *frames;
	size_t count = linker->resolver.resolve(linker->resolver.context, module, address, &frames);
	struct chain chain = {(uint32_t)linker->chain_places.count, (uint32_t)count};

	for (const struct source_frame *frame = frames; frame < frames + count; frame++) {
		struct function function = {FRAME_CODE, frame->name, base_name, frame->symbol,
					    frame->flags};

		see_through_binding(linker, &function);
		struct place place = {catalog_function(linker->catalog, &function), frame->line,
				      frame->file};

		*vec_add(&linker->chain_places) = catalog_place(linker->catalog, &place);
	}
	return chain;
}

static const struct place *chain_end(const struct linker *linker, struct chain chain)
{
	return &linker->catalog->places.at[linker->chain_places.at[chain.first + chain.count - 1]];
}

/* An MPI call, an OpenMP construct or the like, which stands at the end of `site`. */
static struct chain link_construct(struct linker *linker, const struct frame *frame,
				   struct chain site, const char *base_name)
{
	struct place place = *chain_end(linker, site);
	struct function function = {frame->kind, frame->name, .flags = frame->flags};

	place.caller = linker->catalog->functions.at[place.function].name;

	if (!frame->name || !*frame->name) {
		linker->text.length = 0;
		strbuf_format(&linker->text, "omp %s ", frame_kind_words[frame->kind]);
		if (place.line)
			strbuf_format(&linker->text, "%s:%u", basename(place.file), place.line);
		else if (frame->flags & FRAME_ENTRY && strstr(place.caller, "+0x"))
			strbuf_add(&linker->text, place.caller);
		else
			strbuf_format(&linker->text, "%s+0x%llx in %s", base_name,
				      (unsigned long long)frame->address, place.caller);
		function.name = strbuf_text(&linker->text);
	}
	return single_chain(linker, &function, place);
}

/* Ranks have much the same frames, and one look-up here stands for the catalog's eight. */
static struct chain link_named_frame(struct linker *linker, const struct frame *frame)
{
	const uint64_t numbers[] = {id_pair(frame->kind, frame->flags), frame->line};
	const char *const texts[] = {frame->name, frame->file, frame->library};

	linker->text.length = 0;
	strbuf_bytes(&linker->text, numbers, sizeof(numbers));
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		strbuf_add(&linker->text, texts[i] ? texts[i] : "");
		strbuf_char(&linker->text, '\0');
	}
	uint32_t id = strtab_intern(&linker->named_frames, linker->text.data, linker->text.length);

	if (id == linker->named_chains.count)
		*vec_add(&linker->named_chains) = single_chain(
			linker,
			&(struct function){frame->kind, frame->name, frame->library,
					   .flags = frame->flags},
			(struct place){.line = (uint32_t)frame->line, .file = frame->file});
	return linker->named_chains.at[id];
}

static struct chain link_frame(struct linker *linker, const struct process *process,
			       const struct frame *frame)
{
	if (frame->module == NONE)
		return link_named_frame(linker, frame);

	struct linked_module *module = &linker->modules.at[linker->module_of.at[frame->module]];
	uint32_t id = idmap_intern(&module->chain_of_address, frame->address,
				   (uint32_t)linker->chains.count);

	if (id == linker->chains.count)
		*vec_add(&linker->chains) =
			resolve_code(linker, &process->modules.at[frame->module], module->base_name,
				     frame->address);
	struct chain chain = linker->chains.at[id];

	if (frame->flags & FRAME_ENTRY)
		chain.count = 1;
	if (frame->kind != FRAME_CODE)
		return link_construct(linker, frame, chain, module->base_name);
	if (frame->flags)
		linker->catalog->functions.at[chain_end(linker, chain)->function].flags |=
			frame->flags;
	return chain;
}

static void link_paths(struct linker *linker, struct process *process, const char *region)
{
	uint32_t *nodes = process->node_of_path =
		xrealloc(NULL, process->paths.count, sizeof(*nodes));

	vec_resize(&linker->in_region, region ? process->paths.count : 0);
	for (size_t id = 0; id < process->paths.count; id++) {
		const struct path *path = &process->paths.at[id];
		struct chain chain = linker->chain_of.at[path->frame];
		uint32_t node = path->parent == NONE ? NONE : nodes[path->parent];

		for (uint32_t i = 0; i < chain.count; i++)
			node = catalog_node(linker->catalog, node,
					    linker->chain_places.at[chain.first + i]);
		nodes[id] = node;
		if (region)
			linker->in_region.at[id] =
				function_is_region(node_function(linker->catalog, node), region) ||
				(path->parent != NONE && linker->in_region.at[path->parent]);
	}
}

/* Returns whether the selection takes the record. */
static bool link_reference(const struct linker *linker, const struct process *process,
			   const struct selection *selection, enum record_kind target, uint32_t *id)
{
	uint32_t own = *id;

	if (own == NONE)
		return target != RECORD_path || !selection->region;
	if (target == RECORD_thread)
		return !selection->threads.count || ranges_contain(&selection->threads, own);
	if (target == RECORD_frame) {
		*id = (uint32_t)(chain_end(linker, linker->chain_of.at[own]) -
				 linker->catalog->places.at);
		return true;
	}
	*id = process->node_of_path[own];
	return !selection->region || linker->in_region.at[own];
}

static void link_records(const struct linker *linker, struct process *process,
			 const struct selection *selection, enum record_kind kind)
{
	enum { MOST_REFERENCES = 8 };
	const struct record_type *type = record_type(kind);
	const struct field *references[MOST_REFERENCES];
	struct record_array *array = process_records(process, kind);
	size_t reference_count = 0, kept = 0;

	for (const struct field *field = type->fields; field->kind != FIELD_END; field++)
		if (field->kind == FIELD_REF && reference_count < MOST_REFERENCES &&
		    (field->target == RECORD_thread || field->target == RECORD_frame ||
		     field->target == RECORD_path))
			references[reference_count++] = field;
	for (size_t i = 0; i < array->count; i++) {
		char *record = array->at + i * type->size;
		bool selected = true;

		for (size_t k = 0; k < reference_count; k++)
			selected &=
				link_reference(linker, process, selection, references[k]->target,
					       (uint32_t *)(record + references[k]->offset));
		if (!selected && !type->numbered)
			continue;
		if (kept != i)
			memcpy(array->at + kept * type->size, record, type->size);
		kept++;
	}
	array->count = kept;
}

void linker_link(struct linker *linker, struct process *process, const struct selection *selection)
{
	vec_resize(&linker->module_of, process->modules.count);
	for (size_t id = 0; id < process->modules.count; id++)
		linker->module_of.at[id] = link_module(linker, &process->modules.at[id]);
	vec_resize(&linker->chain_of, process->frames.count);
	for (size_t id = 0; id < process->frames.count; id++)
		linker->chain_of.at[id] = link_frame(linker, process, &process->frames.at[id]);
	link_paths(linker, process, selection->region);
	for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
		if (kind != RECORD_frame && kind != RECORD_path)
			link_records(linker, process, selection, kind);
}
