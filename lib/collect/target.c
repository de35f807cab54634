/* target.c: checked access to a target's shared memory, and its clocks. */
#include "collect/served.h"

enum { STRING_LIMIT_BYTES = 64 << 10 };

void *target_at(const struct target *target, shm_offset offset, size_t bytes)
{
	size_t size = served_of(target)->shm_bytes;

	if (offset < sizeof(struct shm_header) || offset % 8 || offset > size ||
	    bytes > size - offset)
		return NULL;
	return (char *)target->shm + offset;
}

const char *target_string(struct target *target, shm_offset offset)
{
	size_t size = served_of(target)->shm_bytes;

	if (offset < sizeof(struct shm_header) || offset >= size)
		return "";

	const char *text = (const char *)target->shm + offset;

	return arena_copy(&target->process->arena, text,
			  strnlen(text, MIN(size - offset, STRING_LIMIT_BYTES)));
}

void *target_alloc(struct target *target, size_t bytes, shm_offset *offset)
{
	*offset = shm_take(target->shm, served_of(target)->shm_bytes, bytes);
	return target_at(target, *offset, bytes);
}

int64_t target_ns(const struct target *target, uint64_t ticks)
{
	/* No real span is longer than 36 years, and sums of a few such still fit. */
	return (int64_t)MIN((double)ticks * target->ns_per_tick + 0.5, 0x1p60);
}

int64_t target_time_ns(const struct target *target, uint64_t ticks)
{
	uint64_t attached = served_of(target)->attached_ticks;

	return served_of(target)->attached_ns + (ticks >= attached
							 ? target_ns(target, ticks - attached)
							 : -target_ns(target, attached - ticks));
}

uint64_t target_measured_ticks(const struct target *target)
{
	return measured_ticks(target->shm->measured_clock,
			      target->ended ? served_of(target)->end_ticks : clock_ticks());
}

void target_watch(struct target *target, int fd)
{
	served_of(target)->watched_fd = fd;
}

void target_write_soon(struct target *target)
{
	served_of(target)->next_checkpoint_ns = 0;
}
