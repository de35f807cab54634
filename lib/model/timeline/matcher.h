/*
 * matcher.h: what the matching of messages (messages.c) and of collectives (collectives.c) share.
 *
 * Calls arrive in the order of their starts, each with all that it did. Only operations that still
 * lack their other side are held, up to a limit.
 */
#pragma once

#include "model/timeline/keymap.h"
#include "model/timeline/stream.h"

/* A call that completed operations. Its wait is known once the last of them is matched. */
struct waiter {
	struct wait wait;
	uint32_t references;
};

enum post_state { POST_OPEN, POST_TAKEN, POST_CANCELLED };

/* One side of a message, or one member's part in a collective. */
struct operation {
	struct operation *next; /* in its channel or its collective */
	struct operation *same_request; /* a later one with an equal handle */
	struct call start;
	struct waiter *waiter; /* once it is complete */
	struct action action;
	uint64_t number; /* among its side's in its channel */
	uint32_t references;

	struct operation *receive; /* of a send that was paired before it completed */

	/* Of a receive. */
	enum post_state state;
	bool wildcard, numbered;
	uint64_t posted; /* orders a rank's receives; 0 if its posting was not seen */
	struct operation *older, *newer; /* among its rank's open ones */
	struct channel *channel; /* while it waits there for its number */
};

struct operations {
	struct operation *first, *last;
};

struct party {
	const struct process *process;
	uint32_t world; /* the same for all of a world's */
	uint32_t *of_rank; /* the parties of its world, or NONE */
	size_t ranks;
	bool lost; /* some of its actions are unknown */
	uint64_t posts;
	uint32_t era; /* goes up when its open requests are forgotten */
	struct operations wildcards, receives; /* open, by `older` and `newer` */
	VEC(struct channel *) held; /* channels that wait for one of the wildcards */
};

struct matcher {
	const struct stream_handlers *handlers;
	struct party *parties;
	int64_t *ends_ns; /* for each party: after this, none of its actions will be known */
	size_t party_count;
	struct keymap requests, channels, collectives, counters;
	struct collective *oldest, *newest;
	size_t operation_count, operation_limit;
	struct operation *spare_operations;
	VEC(struct waiter *) spare_waiters;
	VEC(struct call) gathering;

	/* The call being read. */
	const struct event *event;
	uint32_t party;
	struct waiter *waiter;
	struct operation *blocking_receive;
};

/* Started by the call being read. The caller has its one reference. */
struct operation *operation_new(struct matcher *matcher, const struct action *action);
void operation_drop(struct matcher *matcher, struct operation *operation);
/* Says that the call being read completed it. */
void operation_complete(struct matcher *matcher, struct operation *operation);
/* Completes it now if the call blocks; else keeps it for the call that names its request. */
void operation_track(struct matcher *matcher, struct operation *operation);
/* Gives up the reference of the open request that the action names; NULL if there is none. */
struct operation *operation_take(struct matcher *matcher, const struct action *action);
/* The operation could not complete before `cause` started. */
void operation_blame(struct operation *operation, enum wait_kind kind, const struct call *cause);

/* Gives up on the rank being read. */
void party_lose(struct matcher *matcher);

bool receive_accepts(const struct action *post, const struct action *message);
void message_send(struct matcher *matcher, const struct action *action);
/* The call being read completed the send. */
void message_sent(struct matcher *matcher, struct operation *send);
void message_post(struct matcher *matcher, const struct action *action);
void message_received(struct matcher *matcher, const struct action *action);
void message_probed(struct matcher *matcher, const struct action *action);
/* A receive was cancelled, or freed while active. Takes the reference. */
void message_abandon(struct matcher *matcher, struct operation *post, bool cancelled);
void messages_unseen(struct matcher *matcher, const struct action *action, uint64_t count);
void messages_finish(struct matcher *matcher);

void collective_enter(struct matcher *matcher, const struct action *action);
void collectives_unseen(struct matcher *matcher, const struct action *action, uint64_t count);
void collectives_finish(struct matcher *matcher);
