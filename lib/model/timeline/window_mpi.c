/* window_mpi.c: MPI's records of calls, sizes and peers, from the events in a range of time. */
#include "model/timeline/keymap.h"
#include "model/timeline/stream.h"

enum { RECENT_PEERS = 64 };

/* The records that a path's last call went to, which the next most likely does too. */
struct site {
	bool is_known;
	uint32_t thread, id, call, size;
	uint64_t comm;
};

struct mpi_replay {
	struct process *process;
	int64_t from_ns, to_ns;
	struct idmap comm_ids, site_ids, call_ids, size_ids, peer_ids;
	struct site *sites; /* by path */
	uint32_t recent_peers[RECENT_PEERS]; /* likely records, by the rank's last bits */
	struct keymap posts; /* from a request to its struct mpi_call's index, plus one */
};

struct mpi_replay *mpi_replay_new(struct process *process, int64_t from_ns, int64_t to_ns)
{
	struct mpi_replay *replay = xcalloc(1, sizeof(*replay));

	*replay = (struct mpi_replay){process, from_ns, to_ns};
	replay->sites = xcalloc(process->paths.count, sizeof(*replay->sites));
	for (uint32_t id = 0; id < process->mpi_comms.count; id++)
		idmap_intern(&replay->comm_ids, process->mpi_comms.at[id].id, id);
	process->mpi_calls.count = process->mpi_sizes.count = process->mpi_peers.count = 0;
	/* Messages cross the window's edges, so the peers' counts need not balance. */
	vec_each(rank, &process->mpi_ranks)
		rank->unsure_messages = UINT32_MAX;
	return replay;
}

void mpi_replay_free(struct mpi_replay *replay)
{
	struct process *process = replay->process;
	size_t kept = 0;

	vec_each(call, &process->mpi_calls)
		if (call->calls || call->total_ns || call->received_messages)
			process->mpi_calls.at[kept++] = *call;
	process->mpi_calls.count = kept;
	idmap_release(&replay->comm_ids);
	idmap_release(&replay->site_ids);
	idmap_release(&replay->call_ids);
	idmap_release(&replay->size_ids);
	idmap_release(&replay->peer_ids);
	free(replay->posts.entries);
	free(replay->sites);
	free(replay);
}

static struct site *site_of(struct mpi_replay *replay, const struct event *event)
{
	struct process *process = replay->process;
	struct site *site = &replay->sites[event->path];
	uint64_t comm = event->action_count ? event->actions->comm : 0;

	if (site->is_known && site->thread == event->thread && site->comm == comm)
		return site;

	uint32_t id = idmap_intern(&replay->site_ids, id_pair(event->thread, event->path),
				   (uint32_t)replay->site_ids.count);
	uint32_t comm_id = comm ? idmap_get(&replay->comm_ids, comm) : NONE;
	uint32_t call = idmap_intern(&replay->call_ids, id_pair(id, comm_id),
				     (uint32_t)process->mpi_calls.count);

	if (call == process->mpi_calls.count)
		*vec_add(&process->mpi_calls) =
			(struct mpi_call){event->thread, event->path, comm_id};
	*site = (struct site){true, event->thread, id, call, NONE, comm};
	return site;
}

static inline struct mpi_peer *peer_record(struct mpi_replay *replay, uint32_t thread, int32_t peer)
{
	struct process *process = replay->process;
	uint32_t *id = &replay->recent_peers[(uint32_t)peer % RECENT_PEERS];
	struct mpi_peer *recent =
		*id < process->mpi_peers.count ? &process->mpi_peers.at[*id] : NULL;

	if (recent && recent->peer == peer && recent->thread == thread)
		return recent;
	*id = idmap_intern(&replay->peer_ids, id_pair(thread, (uint32_t)peer),
			   (uint32_t)process->mpi_peers.count);
	if (*id == process->mpi_peers.count)
		*vec_add(&process->mpi_peers) = (struct mpi_peer){thread, peer, .last_send = NONE};
	return &process->mpi_peers.at[*id];
}

static void add_size(struct mpi_replay *replay, const struct event *event, struct site *site,
		     uint64_t bytes)
{
	struct process *process = replay->process;
	uint32_t bits = bytes ? 64 - (uint32_t)__builtin_clzll(bytes) : 0;
	uint64_t least_bytes = bits ? UINT64_C(1) << (bits - 1) : 0;

	if (site->size == NONE || process->mpi_sizes.at[site->size].least_bytes != least_bytes)
		site->size = idmap_intern(&replay->size_ids, id_pair(site->id, bits),
					  (uint32_t)process->mpi_sizes.count);
	if (site->size == process->mpi_sizes.count)
		*vec_add(&process->mpi_sizes) =
			(struct mpi_size){event->thread, event->path, least_bytes};
	process->mpi_sizes.at[site->size].count++;
	process->mpi_sizes.at[site->size].bytes += bytes;
}

static void add_send(struct mpi_replay *replay, const struct event *event,
		     const struct action *action, struct mpi_call *call)
{
	call->sent_messages++;
	call->self_messages += action->peer == process_rank(replay->process);
	if (action->peer < 0)
		return;

	struct mpi_peer *peer = peer_record(replay, event->thread, action->peer);

	peer->sent_messages++;
	peer->sent_bytes += action->bytes;
	peer->last_send = replay->process->paths.at[event->path].frame;
}

/* What a request received counts, when it arrives, for the call that posted it. */
static void end_receive(struct mpi_replay *replay, const struct event *event,
			const struct action *action, uint32_t call_id)
{
	void **post =
		action->request ? keymap_find(&replay->posts, (struct key){action->request}) : NULL;
	struct mpi_call *call =
		&replay->process->mpi_calls.at[post ? (uintptr_t)*post - 1 : call_id];
	int64_t end_ns = event->time_ns + event->duration_ns;

	if (post)
		keymap_remove(&replay->posts, post);
	if (action->kind != ACTION_RECEIVED || end_ns < replay->from_ns || end_ns >= replay->to_ns)
		return;
	call->received_messages++;
	call->received_bytes += action->bytes;
	if (action->peer < 0)
		return;

	struct mpi_peer *peer = peer_record(replay, event->thread, action->peer);

	peer->received_messages++;
	peer->received_bytes += action->bytes;
}

void mpi_replay_call(struct mpi_replay *replay, const struct event *event, bool counts, int64_t ns)
{
	struct site *site = site_of(replay, event);
	uint32_t call_id = site->call;
	struct mpi_call *call = &replay->process->mpi_calls.at[call_id];

	call->calls += counts;
	add_ns(&call->total_ns, ns);
	call->max_ns = MAX(call->max_ns, ns);
	for (uint32_t i = 0; i < event->action_count; i++) {
		const struct action *action = &event->actions[i];

		if (action->kind == ACTION_POST && action->request)
			*keymap_place(&replay->posts, (struct key){action->request}) =
				(void *)((uintptr_t)call_id + 1);
		else if (action->kind == ACTION_RECEIVED || action->kind == ACTION_CANCELLED)
			end_receive(replay, event, action, call_id);
		if (!counts || !action_moves_bytes(action))
			continue;
		call->sent_bytes += action->bytes;
		call->received_bytes += action->bytes_in;
		if (action->kind == ACTION_SEND)
			add_send(replay, event, action, call);
		if (action->kind == ACTION_SEND || action->bytes)
			add_size(replay, event, site, action->bytes);
	}
}
