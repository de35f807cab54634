/*
 * sites.c: steps out through the frames of a binding or a tool to the program's own call.
 *
 * The outermost of those frames also tells whether the program asked for this function at all: a
 * binding may build a datatype on its way to a send, and a tool may add calls of its own.
 */
#include "runtime/mpi/sites.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <strings.h>

#include "runtime/unwind/machine.h"

enum { MOST_STEPS = 32, FIRST_FRAMES = 64 };
enum { SERVES_ANY = MPI_FUNCTIONS, SERVES_UNMEASURED };

struct known_frame {
	word address; /* a return address */
	struct rt_frame_rule rule;
	bool is_last; /* it is the program's, or cannot be stepped out of */
	uint16_t serves; /* the function that it is named after */
};

struct known_frames {
	uint64_t unloads;
	uint32_t mask, count;
	struct known_frame at[];
};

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

FAST_PATH struct known_frame *slot_of(struct known_frames *frames, word address)
{
	for (uint32_t slot = hash_word(address, 32);; slot++) {
		struct known_frame *frame = &frames->at[slot & frames->mask];

		if (likely(frame->address == address) || !frame->address)
			return frame;
	}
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
	*frames = (struct known_frames){unloads, slots - 1, kept ? old->count : 0};
	for (uint32_t slot = 0; slot < kept; slot++)
		if (old->at[slot].address)
			*slot_of(frames, old->at[slot].address) = old->at[slot];
	free(old);
	thread->frames = frames;
	return true;
}

static SLOW_PATH const struct known_frame *learn(struct mpi_thread *thread, word address,
						 uint32_t id)
{
	KEEP_ERRNO;
	static const struct known_frame unknown = {.is_last = true};
	struct caller *caller = caller_find(address);
	struct known_frame frame = {.address = address, .is_last = true, .serves = SERVES_ANY};

	if (!caller || (2 * thread->frames->count > thread->frames->mask && !renew_frames(thread)))
		return &unknown;
	if (caller->role == ROLE_UNKNOWN)
		caller_classify(caller, id);
	if (caller->role == ROLE_GO_BETWEEN) {
		frame.is_last = !hpcprof_rt_frame_rule(this_core(), address, &frame.rule);
		frame.serves = function_served(address);
	}
	thread->frames->count++;
	return memcpy(slot_of(thread->frames, address), &frame, sizeof(frame));
}

FAST_PATH const struct known_frame *frame_at(struct mpi_thread *thread, word address, uint32_t id)
{
	const struct known_frame *frame = slot_of(thread->frames, address);

	return likely(frame->address) ? frame : learn(thread, address, id);
}

word site_behind(struct mpi_thread *thread, const struct call *call, word site, word in_wrapper)
{
	const struct function *function = call->function;

	if (unlikely(!thread->frames || thread->frames->unloads != caller_unloads) &&
	    !renew_frames(thread))
		return site;

	/* A frame pointer points to where the caller's was saved. */
	const struct known_frame *frame = frame_at(thread, in_wrapper, function->id);
	word sp = (word)call->frame - frame->rule.fp_offset, fp = *call->frame;
	uint16_t serves = SERVES_ANY;

	if (unlikely(!frame->rule.fp_offset))
		return site;
	for (int steps = 0; steps < MOST_STEPS; steps++) {
		frame = frame_at(thread, site, function->id);
		if (frame->is_last)
			break;
		serves = frame->serves;
		sp = (frame->rule.from_fp ? fp : sp) + frame->rule.cfa_offset;
		site = strip_return_address(*(const word *)(sp + frame->rule.return_offset));
		if (frame->rule.fp_offset)
			fp = *(const word *)(sp + frame->rule.fp_offset);
	}
	/* However MPI is started or ended, that must be seen. */
	if (serves == SERVES_ANY || serves == function->id - function->wide ||
	    serves == function->id || function->action >= ACTION_INIT)
		return site;
	return 0;
}
