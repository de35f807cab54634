/*
 * messages.c: pairs sends with receives.
 *
 * MPI's messages do not overtake one another, so in a channel (communicator, sender, receiver and
 * tag) the n-th send goes to the n-th receive posted, whichever completes first. A receive gets its
 * number once it is known what all the earlier ones that could take the same message became.
 */
#include "model/timeline/channel.h"

enum { HELD_LIMIT = 16384 };

static void append(struct operations *queue, struct operation *operation)
{
	operation->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = operation;
	queue->last = operation;
}

static struct operation *take_first(struct operations *queue)
{
	struct operation *first = queue->first;

	queue->first = first->next;
	return first;
}

static struct channel *add_channel(struct matcher *matcher, uint32_t peer, enum side side)
{
	struct key key = channel_key(matcher->step, peer, side);
	struct channel *channel = pool_take(&matcher->channel_pool, sizeof(*channel));

	*channel = (struct channel){.key = key, .receiver = (uint32_t)key.b};
	return *keymap_place(&matcher->channels, key) = channel;
}

/* That of the step being read; NULL if the other side's actions are not known. */
static ALWAYS_INLINE struct channel *channel_of(struct matcher *matcher, enum side side)
{
	const struct step *step = matcher->step;
	uint32_t peer = peer_of(matcher->party, step);

	if (peer == NONE)
		return NULL;

	void **slot = keymap_find(&matcher->channels, channel_key(step, peer, side));

	if (slot)
		return *slot;
	return step->call.start_ns > matcher->ends_ns[peer] ? NULL
							    : add_channel(matcher, peer, side);
}

/* A program may use a new tag for each message. */
static inline void retire_if_idle(struct matcher *matcher, struct channel *channel)
{
	if (matcher->channels.count > matcher->operation_limit / 4 &&
	    channel->counts[SENDS] == channel->counts[RECEIVES] && !channel->unpaired.first &&
	    !channel->posts.first && !channel->probe && !channel->held) {
		keymap_remove(&matcher->channels, keymap_find(&matcher->channels, channel->key));
		pool_put(&matcher->channel_pool, channel);
	}
}

/*
 * Many MPIs move a large message only while both ranks are in MPI. So a call also waited for the
 * one that completed the other side, if that came later than the slowest network could explain.
 */
static inline void blame_lack_of_progress(struct operation *send, struct operation *receive)
{
	enum { LATENCY_NS = 100 * 1000, NS_PER_BYTE = 10 };

	if (!send->waiter || !receive->waiter)
		return;

	const struct call *sending = &send->waiter->wait.call,
			  *receiving = &receive->waiter->wait.call;
	int64_t arrived_ns = MAX(send->start.start_ns, receive->start.start_ns) + LATENCY_NS +
			     NS_PER_BYTE * (int64_t)MIN(send->bytes, UINT64_C(1) << 50);

	if (receiving->start_ns > arrived_ns)
		operation_blame(send, WAIT_LATE_RECEIVER, receiving);
	if (sending->start_ns > arrived_ns)
		operation_blame(receive, WAIT_LATE_SENDER, sending);
}

void message_sent(struct matcher *matcher, struct operation *send)
{
	operation_complete(matcher, send);
	if (send->receive)
		blame_lack_of_progress(send, send->receive);
}

static ALWAYS_INLINE void pair(struct matcher *matcher, struct operation *send,
			       struct operation *receive)
{
	const struct stream_handlers *handlers = &matcher->handlers;

	operation_blame(receive, WAIT_LATE_SENDER, &send->start);
	if (receive->posted)
		operation_blame(send, WAIT_LATE_RECEIVER, &receive->start);
	blame_lack_of_progress(send, receive);
	if (!send->waiter) {
		send->receive = receive;
		receive->references++;
	}
	if (handlers->message && receive->waiter)
		handlers->message(handlers->context,
				  &(struct message){send->start, receive->waiter->wait.call,
						    send->envelope.comm, send->bytes,
						    send->envelope.tag});
}

/* Numbers the operation, and pairs or queues it. Takes the reference. */
static ALWAYS_INLINE void arrive(struct matcher *matcher, struct channel *channel,
				 struct operation *operation, enum side side)
{
	struct operations *queue = &channel->unpaired;
	uint64_t number = operation->number = channel->counts[side]++;

	if (number >= channel->counts[!side]) {
		if (matcher->operation_count < matcher->operation_limit) {
			append(queue, operation);
			return;
		}
		matcher->parties[operation->start.process].timeline->unmatched = true;
	} else if (queue->first && queue->first->number == number) {
		struct operation *other = take_first(queue);

		pair(matcher, side == SENDS ? operation : other, side == SENDS ? other : operation);
		operation_drop(matcher, other);
	}
	operation_drop(matcher, operation);
}

static void end_probe(struct matcher *matcher, struct channel *channel)
{
	if (channel->probe)
		operation_drop(matcher, channel->probe);
	channel->probe = NULL;
}

void message_send(struct matcher *matcher)
{
	struct channel *channel = channel_of(matcher, SENDS);
	struct operation *send = operation_new(matcher);

	send->bytes = step_bytes(matcher->step);
	operation_track(matcher, send);
	if (!channel) {
		operation_drop(matcher, send);
		return;
	}
	if (channel->probe && channel->probe->number <= channel->counts[SENDS]) {
		operation_blame(channel->probe, WAIT_LATE_SENDER, &send->start);
		end_probe(matcher, channel);
	}
	arrive(matcher, channel, send, SENDS);
	retire_if_idle(matcher, channel);
}

void message_probed(struct matcher *matcher)
{
	struct channel *channel = channel_of(matcher, RECEIVES);

	if (!channel || channel->counts[SENDS] > channel->counts[RECEIVES])
		return;
	end_probe(matcher, channel);
	channel->probe = operation_new(matcher);
	channel->probe->number = channel->counts[RECEIVES];
	operation_complete(matcher, channel->probe);
}

static bool is_behind_wildcard(const struct party *party, const struct operation *post)
{
	for (const struct operation *wildcard = party->wildcards.first;
	     wildcard && wildcard->posted < post->posted; wildcard = wildcard->newer)
		if (receive_accepts(&wildcard->envelope, &post->envelope))
			return true;
	return false;
}

static ALWAYS_INLINE void number_first_post(struct matcher *matcher, struct channel *channel)
{
	struct operation *post = take_first(&channel->posts);

	post->channel = NULL;
	post->numbered = true;
	arrive(matcher, channel, post, RECEIVES);
}

/* Gives numbers to the receives whose turn it is; if forced, to all that are complete. */
static void number_posts(struct matcher *matcher, struct channel *channel, bool forced)
{
	struct party *party = &matcher->parties[channel->receiver];

	for (struct operation *post; (post = channel->posts.first);) {
		bool pressed = channel->completed_posts > (forced ? 0 : HELD_LIMIT);

		if (post->state == POST_OPEN && !pressed)
			return;
		if (post->state == POST_TAKEN && !pressed && is_behind_wildcard(party, post)) {
			if (!channel->held)
				*vec_add(&party->held) = channel;
			channel->held = true;
			return;
		}
		channel->completed_posts -= post->state == POST_TAKEN;
		if (post->state == POST_CANCELLED) {
			post->channel = NULL;
			operation_drop(matcher, take_first(&channel->posts));
		} else {
			number_first_post(matcher, channel);
		}
	}
}

static void release_held(struct matcher *matcher, struct party *party)
{
	size_t count = party->held.count;

	/* Those that stay held are written back, never ahead of the one being read. */
	party->held.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct channel *channel = party->held.at[i];

		channel->held = false;
		number_posts(matcher, channel, false);
		retire_if_idle(matcher, channel);
	}
}

/* Puts the receive among its channel's, by when it was posted. */
static inline void enqueue_post(struct channel *channel, struct operation *post)
{
	struct operations *posts = &channel->posts;

	post->references++;
	post->channel = channel;
	if (!posts->first || !post->posted || posts->last->posted < post->posted) {
		append(posts, post);
		return;
	}

	struct operation **link = &posts->first;

	while ((*link)->posted < post->posted)
		link = &(*link)->next;
	post->next = *link;
	*link = post;
}

static struct operations *open_posts(struct party *party, const struct operation *post)
{
	return post->wildcard ? &party->wildcards : &party->receives;
}

static inline struct operation *receive_new(struct matcher *matcher, uint64_t posted)
{
	struct operation *receive = operation_new(matcher);

	receive->state = POST_OPEN;
	receive->wildcard = receive->numbered = false;
	receive->posted = posted;
	receive->channel = NULL;
	return receive;
}

void message_post(struct matcher *matcher)
{
	struct party *party = matcher->party;
	struct operation *post = receive_new(matcher, ++party->posts);

	post->wildcard = post->envelope.peer == PEER_ANY || post->envelope.tag == PEER_ANY;

	struct operations *open = open_posts(party, post);
	struct channel *channel = post->wildcard ? NULL : channel_of(matcher, RECEIVES);

	post->older = open->last;
	post->newer = NULL;
	*(open->last ? &open->last->newer : &open->first) = post;
	open->last = post;
	if (channel)
		enqueue_post(channel, post);
	if (matcher->step->request) {
		request_open(matcher, post);
		operation_drop(matcher, post);
		return;
	}
	if (matcher->blocking_receive)
		message_abandon(matcher, matcher->blocking_receive, true);
	matcher->blocking_receive = post;
}

/* Records what became of an open receive. */
static ALWAYS_INLINE void settle(struct matcher *matcher, struct operation *post,
				 enum post_state state)
{
	struct party *party = matcher->party;
	struct operations *open = open_posts(party, post);
	struct channel *channel = post->channel;

	if (post->posted) {
		*(post->older ? &post->older->newer : &open->first) = post->newer;
		*(post->newer ? &post->newer->older : &open->last) = post->older;
	}
	post->state = state;
	if (channel) {
		if (state == POST_TAKEN && channel->posts.first == post && !party->wildcards.first)
			number_first_post(matcher, channel);
		else
			channel->completed_posts += state == POST_TAKEN;
		if (channel->posts.first)
			number_posts(matcher, channel, false);
		retire_if_idle(matcher, channel);
	}
	if (post->wildcard)
		release_held(matcher, party);
}

/* A receive that is complete when it is first seen, with no open one that could come before it. */
static ALWAYS_INLINE bool receive_at_once(struct matcher *matcher, uint64_t posted)
{
	if (matcher->blocking_receive || matcher->party->wildcards.first)
		return false;

	struct channel *channel = channel_of(matcher, RECEIVES);

	if (!channel || channel->posts.first)
		return false;

	struct operation *receive = receive_new(matcher, posted);

	operation_complete(matcher, receive);
	arrive(matcher, channel, receive, RECEIVES);
	retire_if_idle(matcher, channel);
	return true;
}

void message_received(struct matcher *matcher)
{
	const struct step *step = matcher->step;
	struct operation *post = step->request ? request_take(matcher) : matcher->blocking_receive;

	if (!step->request)
		matcher->blocking_receive = NULL;
	/* Without one, it was posted before the timeline began. */
	if (!post && receive_at_once(matcher, 0))
		return;
	if (!post)
		post = receive_new(matcher, 0);
	post->envelope = step->envelope;
	operation_complete(matcher, post);

	struct channel *channel =
		post->channel || post->numbered ? NULL : channel_of(matcher, RECEIVES);

	if (channel)
		enqueue_post(channel, post);
	settle(matcher, post, POST_TAKEN);
	operation_drop(matcher, post);
}

void message_receive(struct matcher *matcher)
{
	if (receive_at_once(matcher, matcher->party->posts + 1))
		return;
	message_post(matcher);
	message_received(matcher);
}

void message_abandon(struct matcher *matcher, struct operation *post, bool cancelled)
{
	/* Nobody will ever know which message a freed wildcard took. */
	if (!cancelled && post->wildcard)
		party_lose(matcher);
	settle(matcher, post, cancelled ? POST_CANCELLED : POST_TAKEN);
	operation_drop(matcher, post);
}

void messages_unseen(struct matcher *matcher, uint64_t count)
{
	struct party *party = matcher->party;
	enum side side = matcher->step->request == ACTION_SEND ? SENDS : RECEIVES;

	/* Any open request may have ended unseen, and is then in one of these counts. */
	requests_forget(matcher);
	while (party->wildcards.first)
		settle(matcher, party->wildcards.first, POST_CANCELLED);
	while (party->receives.first)
		settle(matcher, party->receives.first, POST_CANCELLED);

	struct channel *channel = channel_of(matcher, side);

	if (!channel)
		return;

	bool other_side_waits = channel->counts[!side] > channel->counts[side];

	channel->counts[side] += count;
	while (other_side_waits && channel->unpaired.first &&
	       channel->unpaired.first->number < channel->counts[side])
		operation_drop(matcher, take_first(&channel->unpaired));
	retire_if_idle(matcher, channel);
}

void messages_finish(struct matcher *matcher)
{
	for (size_t i = 0; i < matcher->channels.size; i++) {
		struct channel *channel = matcher->channels.entries[i].value;

		if (!channel)
			continue;
		number_posts(matcher, channel, true);
		end_probe(matcher, channel);
		while (channel->posts.first)
			operation_drop(matcher, take_first(&channel->posts));
		while (channel->unpaired.first)
			operation_drop(matcher, take_first(&channel->unpaired));
	}
	free(matcher->channels.entries);
	pool_release(&matcher->channel_pool);
}
