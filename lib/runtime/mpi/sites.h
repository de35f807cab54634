/*
 * sites.h: steps out through the frames of a binding or a tool to the program's own call.
 *
 * The outermost of those frames also tells whether the program asked for this function at all: a
 * binding may build a datatype on its way to a send, and a tool may add calls of its own.
 */
#pragma once

#include "runtime/mpi/callers.h"
#include "runtime/unwind/machine.h"

enum { MOST_STEPS = 32 };
enum { SERVES_ANY = MPI_FUNCTIONS, SERVES_UNMEASURED };

struct known_frame {
	word address; /* a return address */
	struct rt_frame_rule rule;
	bool is_last; /* it is the program's, or cannot be stepped out of */
	uint16_t serves; /* the function that it is named after */
};

struct known_frames {
	uint64_t unloads;
	const struct caller *program; /* a binary of the program's, whose frames need no entry */
	uint32_t mask, count;
	struct known_frame at[];
};

/* From each wrapper's frame pointer to its caller's stack pointer; 0 until it is known. */
HIDDEN extern _Atomic int16_t wrapper_frame_bytes[MPI_FUNCTIONS][2];

/*
 * Readies the thread's table, and the wrapper's entry above. `in_wrapper` is a return address in
 * the wrapper, or 0 if that is calling this itself.
 */
bool sites_prepare(struct mpi_thread *thread, uint32_t id, bool profiling, word in_wrapper);
const struct known_frame *sites_learn(struct mpi_thread *thread, word address, uint32_t id);

ALWAYS_INLINE struct known_frame *slot_of(struct known_frames *frames, word address)
{
	for (uint32_t slot = hash_word(address, 32);; slot++) {
		struct known_frame *frame = &frames->at[slot & frames->mask];

		if (likely(frame->address == address) || !frame->address)
			return frame;
	}
}

/*
 * For a caller that is not known to be the program: the return address in the program, or 0 if the
 * call is the binding's, the tool's or the MPI's own.
 */
ALWAYS_INLINE word site_behind(struct mpi_thread *thread, const struct call *call,
			       const struct function *function, bool profiling, word site,
			       word in_wrapper)
{
	_Atomic int16_t *frame_bytes = &wrapper_frame_bytes[function->id][profiling];

	if (unlikely(!thread->frames || thread->frames->unloads != PEEK(caller_unloads) ||
		     !PEEK(*frame_bytes)) &&
	    !sites_prepare(thread, function->id, profiling, in_wrapper))
		return site;

	/* A frame pointer points to where the caller's was saved. */
	word sp = (word)call->frame + PEEK(*frame_bytes), fp = *call->frame;
	uint16_t serves = SERVES_ANY;
	int steps = 0;

	do {
		const struct known_frame *frame = slot_of(thread->frames, site);

		if (unlikely(frame->address != site))
			frame = sites_learn(thread, site, function->id);
		if (unlikely(frame->is_last))
			break;
		serves = frame->serves;
		sp = (frame->rule.from_fp ? fp : sp) + frame->rule.cfa_offset;
		site = strip_return_address(*(const word *)(sp + frame->rule.return_offset));
		if (frame->rule.fp_offset)
			fp = *(const word *)(sp + frame->rule.fp_offset);
	} while (!caller_holds(thread->frames->program, site) && ++steps < MOST_STEPS);
	/* However MPI is started or ended, that must be seen. */
	if (serves == function->id - function->wide || serves == SERVES_ANY ||
	    serves == function->id || function->action >= ACTION_INIT)
		return site;
	return 0;
}
