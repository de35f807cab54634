/*
 * matcher.h: what the matching of messages (messages.c) and of collectives (collectives.c) share.
 *
 * Calls arrive in the order of their starts, each with all that it did. Only operations that still
 * lack their other side are held, up to a limit.
 */
#pragma once

#include "model/timeline/keymap.h"
#include "model/timeline/match.h"
#include "model/timeline/pool.h"

/* A call that completed operations. Its wait is known once the last of them is matched. */
struct waiter {
	struct wait wait; /* its cause starts no later than its call while it has none */
	uint32_t references;
};

enum post_state { POST_OPEN, POST_TAKEN, POST_CANCELLED };

/* One side of a message, or one member's part in a collective. */
struct operation {
	struct operation *next; /* in its channel or its collective */
	struct waiter *waiter; /* once it is complete */
	struct operation *receive; /* of a send that was paired before it completed */
	uint32_t references;
	uint8_t kind; /* of the step that started it */
	uint8_t state; /* of a receive */
	bool wildcard, numbered;
	struct call start;

	uint64_t number; /* among its side's in its channel */
	union {
		uint64_t bytes; /* of a send */
		uint64_t posted; /* orders a rank's receives; 0 if its posting was not seen */
		bool blocks; /* of a collective */
	};
	struct envelope envelope;
	struct operation *same_request; /* a later one with an equal handle */

	/* Of a receive. */
	struct operation *older, *newer; /* among its rank's open ones */
	struct channel *channel; /* while it waits there for its number */
};

struct operations {
	struct operation *first, *last;
};

enum { RECENT_REQUESTS = 16 };

/* A process, as far as matching goes. */
struct party {
	uint32_t *of_rank; /* the parties of its world, or NONE */
	uint32_t ranks;
	uint32_t era; /* goes up when its open requests are forgotten */
	uint64_t posts;
	struct operations wildcards, receives; /* open, by `older` and `newer` */
	uint8_t first_recent, recent_count;
	bool lost; /* some of its actions are unknown */
	uint32_t mapped_requests;

	struct request {
		uint64_t handle;
		struct operation *operation;
	} recent[RECENT_REQUESTS]; /* a ring of its newest open requests */

	uint32_t world; /* the same for all of a world's */
	int64_t rank;
	uint64_t last_comm, *last_counter; /* of its last collective */
	VEC(struct channel *) held; /* channels that wait for one of the wildcards */
	struct timeline *timeline;
} __attribute__((aligned(64)));

static inline struct request *recent_at(struct party *party, size_t position)
{
	return &party->recent[(party->first_recent + position) % RECENT_REQUESTS];
}

struct matcher {
	/* The call being read. */
	const struct step *step;
	struct party *party;
	struct waiter *waiter;
	struct operation *blocking_receive;

	struct stream_handlers handlers;
	const struct process_set *job;
	struct party *parties;
	int64_t *ends_ns; /* for each party: after this, none of its actions will be known */
	struct keymap requests, channels, collectives, counters;
	struct pool operation_pool, waiter_pool, channel_pool, collective_pool, counter_pool;
	size_t operation_count, operation_limit;
	struct collective *oldest, *newest;
	VEC(struct call) gathering;
	size_t wait_count;
	struct wait waits[MOST_WAITS_AT_ONCE]; /* not yet passed on */
};

/* Started by the step being read. The caller has its one reference. */
static inline struct operation *operation_new(struct matcher *matcher)
{
	struct operation *operation = pool_take(&matcher->operation_pool, sizeof(*operation));

	operation->waiter = NULL;
	operation->receive = NULL;
	operation->references = 1;
	operation->kind = matcher->step->kind;
	operation->start = matcher->step->call;
	operation->envelope = matcher->step->envelope;
	matcher->operation_count++;
	return operation;
}

void matcher_pass_waits(struct matcher *matcher);

static inline void waiter_drop(struct matcher *matcher, struct waiter *waiter)
{
	if (!waiter || --waiter->references)
		return;
	if (waiter->wait.cause.start_ns > waiter->wait.call.start_ns) {
		struct wait *wait = &matcher->waits[matcher->wait_count++];

		/* Part by part, as it was just written: a wider load would have to wait for that.
		 */
		wait->call = waiter->wait.call;
		wait->cause = waiter->wait.cause;
		wait->kind = waiter->wait.kind;
		if (matcher->wait_count == MOST_WAITS_AT_ONCE)
			matcher_pass_waits(matcher);
	}
	pool_put(&matcher->waiter_pool, waiter);
}

static inline void operation_drop(struct matcher *matcher, struct operation *operation)
{
	while (operation && !--operation->references) {
		struct operation *receive = operation->receive;

		waiter_drop(matcher, operation->waiter);
		pool_put(&matcher->operation_pool, operation);
		matcher->operation_count--;
		operation = receive;
	}
}

/* Says that the call being read completed it. */
static inline void operation_complete(struct matcher *matcher, struct operation *operation)
{
	struct waiter *waiter = matcher->waiter;

	if (waiter) {
		waiter->references++;
	} else {
		waiter = matcher->waiter = pool_take(&matcher->waiter_pool, sizeof(*waiter));
		waiter->wait.call = matcher->step->call;
		waiter->wait.cause.start_ns = INT64_MIN;
		waiter->references = 2;
	}
	operation->waiter = waiter;
}

/*
 * The operation could not complete before `cause` started. A call that waited for several things is
 * charged to the last of them.
 */
static inline void operation_blame(struct operation *operation, enum wait_kind kind,
				   const struct call *cause)
{
	struct wait *wait = operation->waiter ? &operation->waiter->wait : NULL;

	if (!wait || cause->start_ns <= wait->call.start_ns || cause->start_ns > wait->call.end_ns)
		return;
	if (cause->start_ns > wait->cause.start_ns ||
	    (cause->start_ns == wait->cause.start_ns && kind < wait->kind)) {
		wait->kind = kind;
		wait->cause = *cause;
	}
}

/* requests.c. Keeps the operation for the call that names the request of the step being read. */
void request_open(struct matcher *matcher, struct operation *operation);
/* Gives up the reference of the open request that the step ends; NULL if there is none. */
struct operation *request_take(struct matcher *matcher);
/* The open requests of the rank being read can no longer be ended. */
void requests_forget(struct matcher *matcher);
void requests_finish(struct matcher *matcher);

/* Completes it now if the call blocks, and else when its request ends. */
static inline void operation_track(struct matcher *matcher, struct operation *operation)
{
	if (matcher->step->request)
		request_open(matcher, operation);
	else
		operation_complete(matcher, operation);
}

/* Gives up on the rank being read. */
void party_lose(struct matcher *matcher);

static inline bool receive_accepts(const struct envelope *post, const struct envelope *message)
{
	return post->comm == message->comm &&
	       (post->peer == PEER_ANY || post->peer == message->peer) &&
	       (post->tag == PEER_ANY || post->tag == message->tag);
}

/* messages.c. These and the collectives' act on the step being read. */
void message_send(struct matcher *matcher);
/* The call being read completed the send. */
void message_sent(struct matcher *matcher, struct operation *send);
void message_post(struct matcher *matcher);
void message_received(struct matcher *matcher);
/* Both of these at once. */
void message_receive(struct matcher *matcher);
void message_probed(struct matcher *matcher);
/* A receive was cancelled, or freed while active. Takes the reference. */
void message_abandon(struct matcher *matcher, struct operation *post, bool cancelled);
void messages_unseen(struct matcher *matcher, uint64_t count);
void messages_finish(struct matcher *matcher);

void collective_enter(struct matcher *matcher);
void collectives_unseen(struct matcher *matcher, uint64_t count);
void collectives_finish(struct matcher *matcher);

/* foresee.c. Starts at that position, and returns that of the first call that it has left. */
size_t matcher_foresee(const struct matcher *matcher, const struct slice *slice, size_t position);
