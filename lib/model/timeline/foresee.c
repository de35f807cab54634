/*
 * foresee.c: fetches what the next steps will need, since the state of a crowd does not fit the
 * caches. Each loop follows one more pointer for all of them, which takes little longer than for
 * one.
 */
#include "model/timeline/channel.h"

enum { FORESEEN_STEPS = 64 };

static ALWAYS_INLINE void operation_prefetch(const struct operation *operation)
{
	if (!operation)
		return;
	__builtin_prefetch(operation);
	__builtin_prefetch(&operation->number);
}

static ALWAYS_INLINE void waiter_prefetch(const struct waiter *waiter)
{
	if (!waiter)
		return;
	__builtin_prefetch(waiter);
	__builtin_prefetch(&waiter->references);
}

static ALWAYS_INLINE void foresee_channels(const struct matcher *matcher,
					   const struct step *const *steps, size_t count)
{
	const struct channel *channels[FORESEEN_STEPS];
	struct key keys[FORESEEN_STEPS];
	size_t wanted = 0, found = 0;

	for (size_t i = 0; matcher->channels.count && i < count; i++) {
		const struct step *step = steps[i];
		bool receives = step->kind == STEP_RECEIVE || step->kind == ACTION_POST ||
				(step->kind == ACTION_RECEIVED && !step->request);

		if (!receives && step->kind != ACTION_SEND)
			continue;
		keys[wanted] =
			channel_key(step, peer_of(&matcher->parties[step->call.process], step),
				    receives ? RECEIVES : SENDS);
		keymap_prefetch(&matcher->channels, keys[wanted++]);
	}
	for (size_t i = 0; i < wanted; i++)
		if ((channels[found] = keymap_probe(&matcher->channels, keys[i])->value))
			__builtin_prefetch(channels[found++]);
	for (size_t i = 0; i < found; i++) {
		operation_prefetch(channels[i]->unpaired.first);
		operation_prefetch(channels[i]->posts.first);
	}
	for (size_t i = 0; i < found; i++)
		if (channels[i]->unpaired.first)
			waiter_prefetch(channels[i]->unpaired.first->waiter);
}

static ALWAYS_INLINE void foresee_ends(const struct operation *const *operations, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct operation *operation = operations[i];

		operation_prefetch(operation->receive);
		if (operation->kind == ACTION_POST && operation->channel)
			__builtin_prefetch(operation->channel);
	}
	for (size_t i = 0; i < count; i++) {
		const struct operation *operation = operations[i];

		if (operation->receive)
			waiter_prefetch(operation->receive->waiter);
		if (operation->kind == ACTION_POST && operation->channel)
			operation_prefetch(operation->channel->unpaired.first);
	}
}

/* A call that ends some requests most likely ends the oldest. */
static ALWAYS_INLINE void foresee_requests(const struct matcher *matcher,
					   const struct step *const *steps, size_t count)
{
	const struct operation *operations[FORESEEN_STEPS];
	size_t found = 0, position = 0;

	for (size_t i = 0; i < count; i++) {
		const struct step *step = steps[i];
		struct party *party = &matcher->parties[step->call.process];
		bool ends = step->kind == ACTION_SENT || step->kind == ACTION_RECEIVED;

		if (ends && step->request && position < party->recent_count)
			operation_prefetch(operations[found++] =
						   recent_at(party, position++)->operation);
		position = step->has_more ? position : 0;
	}
	foresee_ends(operations, found);
}

size_t matcher_foresee(const struct matcher *matcher, const struct slice *slice, size_t position)
{
	const struct step *steps[FORESEEN_STEPS];
	size_t count = 0, first = position;

	while (count < FORESEEN_STEPS && position < slice->order.count) {
		const struct step *step = &slice->steps[time_order_at(&slice->order, position++)];
		const struct party *party = &matcher->parties[step->call.process];

		__builtin_prefetch(party);
		if (starts_collective(step->kind))
			__builtin_prefetch(&party->last_counter);
		else
			__builtin_prefetch(party->recent);
		do
			steps[count++] = step;
		while (step++->has_more && count < FORESEEN_STEPS);
	}
	for (size_t i = position; i < MIN(2 * position - first, slice->order.count); i++) {
		const struct step *step = &slice->steps[time_order_at(&slice->order, i)];

		__builtin_prefetch(step);
		__builtin_prefetch(step + 1);
	}
	foresee_channels(matcher, steps, count);
	foresee_requests(matcher, steps, count);
	return position;
}
