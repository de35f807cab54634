/*
 * modules.c: lists in shared memory each binary that an address was seen in. Signal-safe.
 *
 * dlopen is not interposed, since that would change which folders it searches. A library that came
 * later than the program can also go without our dlclose, so it is checked before each use.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "runtime/core/state.h"

static uintptr_t last_first_link;

SIGNAL_SAFE bool copy_own_block(void *context, uintptr_t address, void *block)
{
	struct iovec to = {block, READER_BLOCK_BYTES}, from = {(void *)address, READER_BLOCK_BYTES};
	long copied = SYS(process_vm_readv, sys_thread_id(), &to, 1, &from, 1, 0);

	(void)context;
	if (copied != -ENOSYS && copied != -EPERM)
		return copied == READER_BLOCK_BYTES;
	/* Sandboxes and emulators lack that call. This one reads the set before it checks `how`. */
	if (!address || SYS(rt_sigprocmask, ~0, address, NULL, sizeof(uint64_t)) != -EINVAL)
		return false;
	for (size_t i = 0; i < READER_BLOCK_BYTES / sizeof(uint64_t); i++)
		((uint64_t *)block)[i] = ((const volatile uint64_t *)address)[i];
	return true;
}

static SIGNAL_SAFE char *put_hex(char *at, uintptr_t number)
{
	for (int shift = (63 - __builtin_clzl(number | 1)) & ~3; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[number >> shift & 15];
	return at;
}

/* The loader's name may be empty, or relative to a folder that the program has since left. */
static SIGNAL_SAFE long read_mapped_path(const struct image *image, char *path)
{
	char link[64] = "/proc/self/map_files/", *end = link + sizeof("/proc/self/map_files/") - 1;
	uintptr_t page = rt_process.page_bytes;

	end = put_hex(end, image->start & -page);
	*end++ = '-';
	put_hex(end, (image->first_mapping_end + page - 1) & -page);
	return SYS(readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
}

/* Returns the length. */
static SIGNAL_SAFE size_t find_path(struct reader *reader, uintptr_t link,
				    const struct image *image, char *path)
{
	long length = (long)image_name(reader, link, path, PATH_MAX), found;
	bool has_slash = false;

	if (path[0] == '/')
		return length;
	for (long i = 0; i < length; i++)
		has_slash |= path[i] == '/';
	if ((found = read_mapped_path(image, path)) > 0 ||
	    (!length &&
	     (found = SYS(readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_MAX - 1)) > 0))
		return found;
	if (!has_slash || (found = SYS(getcwd, path, PATH_MAX - 1)) <= 0)
		return length;
	path[found - 1] = '/';
	return found + image_name(reader, link, path + found, PATH_MAX - found);
}

static SIGNAL_SAFE bool came_with_program(struct reader *reader, uintptr_t link)
{
	uintptr_t at = rt_process.loader.first_link;

	if (link == at)
		return true;
	if (rt_process.unloads_begun)
		return false;
	for (int i = 0; i < IMAGE_LIMIT && at && at != link && at != last_first_link; i++)
		at = image_next_link(reader, at);
	return at == link;
}

static SIGNAL_SAFE struct shm_module *add_module(struct rt_thread *thread, struct reader *reader,
						 uintptr_t link, const struct image *image)
{
	/* A handler's stack may have no room for a path. */
	long scratch =
		SYS(mmap, 0, PATH_MAX, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (scratch < 0)
		return NULL;

	const volatile char *path = (char *)scratch;
	size_t length = find_path(reader, link, image, (char *)scratch);
	struct shm_module *module = hpcprof_rt_alloc(thread, sizeof(*module) + length + 1);

	for (size_t i = 0; module && i < length; i++)
		module->path[i] = path[i];
	SYS(munmap, scratch, PATH_MAX);
	if (!module)
		return NULL;
	module->image = *image;
	module->came_with_program = came_with_program(reader, link);
	module->checked_at = UINT32_MAX;
	module->older = thread->shm->newest_module;
	while (!atomic_compare_exchange_weak(&thread->shm->newest_module, &module->older,
					     rt_offset(thread, module)))
		;
	return module;
}

static SIGNAL_SAFE bool is_same(const struct image *a, const struct image *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* The listed module that is still at this address, or NULL. */
static SIGNAL_SAFE struct shm_module *find_listed(struct rt_thread *thread, struct reader *reader,
						  uintptr_t address, uint32_t unloads)
{
	struct shm_module *module;
	struct image image;

	for (shm_offset at = thread->shm->newest_module; at; at = module->older) {
		module = rt_at(thread, at);
		if (!image_holds(&module->image, address))
			continue;
		if (module->link == rt_process.loader.first_link)
			return module;
		if (module->checked_at != unloads)
			continue;
		if ((module->came_with_program && !(unloads & UNLOADS_UNDER_WAY)) ||
		    (image_read(reader, &rt_process.loader, module->link, &image) &&
		     is_same(&image, &module->image)))
			return module;
	}
	return NULL;
}

static SIGNAL_SAFE struct shm_module *find_module(struct rt_thread *thread, struct reader *reader,
						  uintptr_t address)
{
	uint32_t unloads = thread->shm->unloads;
	struct shm_module *module = find_listed(thread, reader, address, unloads);
	struct image image;

	if (module)
		return module;

	uintptr_t link = image_find(reader, &rt_process.loader, address, &image);
	shm_offset at = thread->shm->newest_module;

	if (!link)
		return NULL;
	for (; at; at = module->older) {
		module = rt_at(thread, at);
		if (is_same(&image, &module->image))
			break;
	}
	if (!at && !(module = add_module(thread, reader, link, &image)))
		return NULL;
	module->link = link;
	module->checked_at = unloads;
	return module;
}

/* The context is a reader to work with. */
SIGNAL_SAFE const struct image *find_own_image(void *context, uintptr_t address, uint32_t *module)
{
	struct rt_thread *thread = &hpcprof_rt_thread;

	reader_reset(context, 0, 0);

	struct shm_module *found = find_module(thread, context, address);

	*module = found ? rt_offset(thread, found) : 0;
	return found ? &found->image : NULL;
}

SIGNAL_SAFE shm_offset hpcprof_rt_module(struct rt_thread *thread, uintptr_t address)
{
	struct reader reader;

	reader_init(&reader, copy_own_block, NULL);

	struct shm_module *found = find_module(thread, &reader, address);

	return found ? rt_offset(thread, found) : 0;
}

void modules_note_first(const struct link_map *link)
{
	while (link->l_next)
		link = link->l_next;
	last_first_link = (uintptr_t)link;
}
