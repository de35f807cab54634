#include "runtime/mpi/sites.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <strings.h>

enum { FIRST_FRAMES = 64 };

_Atomic int16_t wrapper_frame_bytes[MPI_FUNCTIONS][2];

static bool skip_prefix(const char **text, const char *prefix)
{
	bool found = !strncasecmp(*text, prefix, strlen(prefix));

	*text += found ? strlen(prefix) : 0;
	return found;
}

/* What bindings add to a function's name: mpi_send_, ompi_send_f, mpi_send_f08ts_large_. */
static bool is_decoration(const char *text)
{
	text += strspn(text, "_");
	return !*text || !strcasecmp(text, "f") || !strcasecmp(text, "c") ||
	       skip_prefix(&text, "f08") || skip_prefix(&text, "cptr") ||
	       skip_prefix(&text, "cdesc");
}

static uint16_t function_served(word address)
{
	Dl_info info;

	if (!dladdr((void *)(address - 1), &info) || !info.dli_sname)
		return SERVES_ANY;

	const char *name = info.dli_sname + (strchr("pPo", *info.dli_sname) != NULL);

	if (!skip_prefix(&name, "mpi_") && !skip_prefix(&name, "mpir_"))
		return SERVES_ANY;
	for (uint32_t id = 0; id < MPI_FUNCTIONS; id++) {
		const char *rest = name;

		if (skip_prefix(&rest, function_name(id) + strlen("PMPI_")) &&
		    (!*rest || *rest == '_') && is_decoration(rest))
			return id;
	}
	return SERVES_UNMEASURED;
}

/* Gives the thread a larger table, or an empty one if code has been unloaded. */
static SLOW_PATH bool renew_frames(struct mpi_thread *thread)
{
	KEEP_ERRNO;
	struct known_frames *old = thread->frames;
	uint64_t unloads = caller_unloads;
	uint32_t kept = old && old->unloads == unloads ? old->mask + 1 : 0;
	uint32_t slots = kept ? 4 * kept : FIRST_FRAMES;
	struct known_frames *frames = calloc(1, sizeof(*frames) + slots * sizeof(*frames->at));

	if (!frames)
		return false;
	*frames = (struct known_frames){unloads, kept ? old->program : &no_caller, slots - 1,
					kept ? old->count : 0};
	for (uint32_t slot = 0; slot < kept; slot++)
		if (old->at[slot].address)
			*slot_of(frames, old->at[slot].address) = old->at[slot];
	free(old);
	thread->frames = frames;
	return true;
}

SLOW_PATH const struct known_frame *sites_learn(struct mpi_thread *thread, word address,
						uint32_t id)
{
	KEEP_ERRNO;
	static const struct known_frame unknown = {.is_last = true};
	struct caller *caller = caller_find(address);
	struct known_frame frame = {.address = address, .is_last = true, .serves = SERVES_ANY};

	if (caller == &no_caller ||
	    (2 * thread->frames->count > thread->frames->mask && !renew_frames(thread)))
		return &unknown;
	if (caller->role == ROLE_UNKNOWN)
		caller_classify(caller, id);
	if (caller->role == ROLE_GO_BETWEEN) {
		frame.is_last = !hpcprof_rt_frame_rule(this_core(), address, &frame.rule);
		frame.serves = function_served(address);
	} else {
		thread->frames->program = caller;
	}
	thread->frames->count++;
	return memcpy(slot_of(thread->frames, address), &frame, sizeof(frame));
}

SLOW_PATH bool sites_prepare(struct mpi_thread *thread, uint32_t id, bool profiling,
			     word in_wrapper)
{
	struct rt_frame_rule rule;

	if (!in_wrapper)
		in_wrapper = (word)__builtin_return_address(0);
	if ((!thread->frames || thread->frames->unloads != caller_unloads) && !renew_frames(thread))
		return false;
	if (!hpcprof_rt_frame_rule(this_core(), in_wrapper, &rule) || !rule.fp_offset)
		return false;
	wrapper_frame_bytes[id][profiling] = (int16_t)-rule.fp_offset;
	return true;
}
