/*
 * registry.h: tables that the linker assembles, so that a view or an importer is one new file.
 *
 * REGISTER(view, flat) = {...} defines a `struct view` and lists it; registry_each(view, v) visits
 * them all, in the order of their files' names.
 */
#pragma once

#define REGISTER(type, name) \
	extern const struct type type##_##name; \
	static const struct type *const type##_entry_##name \
		__attribute__((used, section("registry_" #type))) = &type##_##name; \
	const struct type type##_##name

/* Goes beside the struct's definition. */
#define REGISTRY(type) \
	extern const struct type *const __start_registry_##type[] __attribute__((weak)); \
	extern const struct type *const __stop_registry_##type[] __attribute__((weak))

#define registry_each(type, item) \
	for (const struct type *const *item##_slot = __start_registry_##type, *item; \
	     item##_slot != __stop_registry_##type && (item = *item##_slot); item##_slot++)
