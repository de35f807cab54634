/* channel.h: the messages of one communicator, sender, receiver and tag. See messages.c. */
#pragma once

#include "model/timeline/matcher.h"

enum side { SENDS, RECEIVES };

/* What most steps need is in its first cache line. */
struct channel {
	uint64_t counts[2]; /* by side */
	struct operations unpaired; /* all of one side */
	struct operations posts; /* receives without a number yet, in the order of posting */
	struct operation *probe; /* that waits for the next send */
	uint32_t completed_posts, receiver;

	struct key key;
	bool held;
} __attribute__((aligned(64)));

/* The party that the step names, or NONE. */
static inline uint32_t peer_of(const struct party *party, const struct step *step)
{
	return (uint32_t)step->envelope.peer < party->ranks ? party->of_rank[step->envelope.peer]
							    : NONE;
}

static inline struct key channel_key(const struct step *step, uint32_t peer, enum side side)
{
	uint32_t own = step->call.process;

	return (struct key){step->envelope.comm,
			    side == SENDS ? id_pair(own, peer) : id_pair(peer, own),
			    (uint32_t)step->envelope.tag};
}
