/*
 * Plays random MPI programs by MPI's rules of matching, writes their timelines, and checks that the
 * reader pairs the same calls, and that with hosts' clocks seconds apart nothing arrives early.
 */
#include <stdio.h>

#include "format/profile.h"
#include "format/timeline/text.h"
#include "model/timeline/match.h"

enum { RANKS = 3, STEPS = 3000, SEEDS = 200 };

struct request {
	struct action action;
	int message; /* the step that sent it, or -1 */
};

struct player {
	VEC(struct request) posts, unexpected;
	struct chunk_writer chunk;
	struct text_timeline *timeline;
};

struct game {
	struct player players[RANKS];
	int received_at[STEPS]; /* by the step of the send; -1 if never */
	int64_t step_ns;
	int step, expected, found, wrong;
};

static int draw(int bound)
{
	return (int)(lrand48() % bound);
}

#define take_out(vec, item) \
	memmove(item, (item) + 1, (size_t)((vec)->at + --(vec)->count - (item)) * sizeof(*(item)))

static bool accepts(const struct action *post, const struct action *message)
{
	return post->comm == message->comm && (post->peer < 0 || post->peer == message->peer) &&
	       (post->tag < 0 || post->tag == message->tag);
}

static void write_call(struct game *game, int rank, const struct action *action)
{
	struct player *player = &game->players[rank];
	struct chunk_item *item = chunk_add(&player->chunk, LINE_SPAN, game->step * game->step_ns,
					    0, game->step_ns / 2);

	chunk_note_action(&player->chunk, item, chunk_define_action(&player->chunk, action));
	if (!draw(50))
		chunk_write(&player->chunk, 0, &player->timeline->text);
}

static void deliver(struct request *post, const struct request *message)
{
	post->message = message->message;
	post->action.peer = message->action.peer;
	post->action.tag = message->action.tag;
}

static void play_send(struct game *game, int rank, struct action action)
{
	struct player *receiver = &game->players[action.peer];
	struct request message = {action, game->step};

	write_call(game, rank, &action);
	message.action.peer = rank;
	vec_each(post, &receiver->posts)
		if (post->message < 0 && accepts(&post->action, &message.action))
			return deliver(post, &message);
	*vec_add(&receiver->unexpected) = message;
}

static void play_post(struct game *game, int rank, struct action action)
{
	struct player *player = &game->players[rank];

	action.kind = ACTION_POST;
	action.peer = draw(3) ? action.peer : PEER_ANY;
	action.tag = draw(3) ? action.tag : PEER_ANY;
	action.request = (uint64_t)game->step + 1;
	write_call(game, rank, &action);
	*vec_add(&player->posts) = (struct request){action, -1};
	vec_each(message, &player->unexpected) {
		if (accepts(&action, &message->action)) {
			deliver(&player->posts.at[player->posts.count - 1], message);
			take_out(&player->unexpected, message);
			return;
		}
	}
}

static void play_end(struct game *game, int rank)
{
	struct player *player = &game->players[rank];
	struct request *post = &player->posts.at[draw((int)player->posts.count)];

	if (post->message < 0 && game->step < STEPS && draw(4))
		return;
	post->action.kind = post->message < 0 ? ACTION_CANCELLED : ACTION_RECEIVED;
	write_call(game, rank, &post->action);
	if (post->message >= 0) {
		game->received_at[post->message] = game->step;
		game->expected++;
	}
	take_out(&player->posts, post);
}

static void play(struct game *game)
{
	for (; game->step < STEPS; game->step++) {
		int rank = draw(RANKS), move = draw(4);
		struct action action = {1 + draw(2), .peer = draw(RANKS), .tag = draw(3),
					.type = "", .kind = ACTION_SEND};

		if (move == 0)
			play_send(game, rank, action);
		else if (move == 1)
			play_post(game, rank, action);
		else if (game->players[rank].posts.count)
			play_end(game, rank);
	}
	for (int rank = 0; rank < RANKS; rank++)
		for (; game->players[rank].posts.count; game->step++)
			play_end(game, rank);
}

static int step_of(const struct game *game, const struct call *call)
{
	const struct timeline *timeline = &game->players[call->process].timeline->timeline;

	return (int)((call->start_ns - timeline->shift_ns) / game->step_ns);
}

static void check(void *context, const struct message *message)
{
	struct game *game = context;

	game->found++;
	game->wrong += game->received_at[step_of(game, &message->send)] !=
			       step_of(game, &message->receive) ||
		       message->receive.end_ns < message->send.start_ns;
}

static int judge(struct game *game, bool skewed)
{
	static const char *const hosts[RANKS] = {"a", "b", "c"};
	struct process_set job = {0};
	struct error err;

	for (int rank = 0; rank < RANKS; rank++) {
		struct player *player = &game->players[rank];
		struct process *process = *vec_add(&job) = process_new();

		chunk_write(&player->chunk, 0, &player->timeline->text);
		strbuf_format(&player->timeline->text, "until\t%lld\nend\twhole\n",
			      2LL * STEPS * game->step_ns);
		process->timeline = &player->timeline->timeline;
		process->head.rank = rank;
		process->head.uses_mpi = 1;
		process->head.host = hosts[skewed ? rank : 0];
		process->head.start_unix_ns = skewed ? 5 * lrand48() : 0;
		chunk_release(&player->chunk);
		vec_release(&player->posts);
		vec_release(&player->unexpected);
	}

	int status =
		timeline_align(job.at, job.count, &err) < 0
			? -1
			: stream_match(&job, 0, &(struct stream_handlers){check, .context = game},
				       &err);

	if (status < 0)
		puts(err.message);
	vec_each(process, &job)
		process_free(*process);
	vec_release(&job);
	return status;
}

int main(void)
{
	static struct game game;
	long total = 0;

	for (int seed = 0; seed < SEEDS; seed++) {
		srand48(seed);
		memset(&game, 0, sizeof(game));
		memset(game.received_at, 0xff, sizeof(game.received_at));
		game.step_ns = seed % 4 ? 10 : 10000001; /* times of more than 32 bits */
		for (int rank = 0; rank < RANKS; rank++) {
			game.players[rank].timeline = text_timeline_new("played", "", 0);
			format_write_banner(&game.players[rank].timeline->text, "timeline", 1);
		}
		play(&game);
		if (judge(&game, seed % 2) < 0 || game.wrong || game.found != game.expected) {
			printf("seed %d: %d of %d messages found, %d wrong\n", seed, game.found,
			       game.expected, game.wrong);
			return 1;
		}
		total += game.found;
	}
	printf("%ld messages matched\n", total);
	return 0;
}
