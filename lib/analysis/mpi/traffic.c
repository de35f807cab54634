#include "analysis/mpi/traffic.h"

static bool depends_on_others(enum mpi_class class)
{
	return class != MPI_CLASS_LOCAL && class != MPI_CLASS_IO && class != MPI_CLASS_INIT &&
	       class != MPI_CLASS_FINALIZE;
}

static bool is_barrier(const char *name)
{
	return !strcmp(name, "MPI_Barrier") || !strcmp(name, "MPI_Ibarrier");
}

/* A barrier in flight, or whose request is open, is counted as a call but has not been passed. */
static uint64_t barriers_in_flight(const struct run *run, const struct process *process)
{
	uint64_t count = 0;

	vec_each(position, &process->mpi_positions)
		count += position->activity == MPI_ACTIVITY_INSIDE &&
			 is_barrier(mpi_name_at(run, position->call));
	return count;
}

void traffic_add(struct traffic *traffic, const struct run *run, const enum mpi_class *classes,
		 const struct process *process)
{
	uint64_t barriers = 0;

	mpi_each_call(call, process) {
		enum mpi_class class = classes[node_place(run->catalog, call->path)->function];

		traffic->calls += call->calls;
		traffic->sent_messages += call->sent_messages;
		traffic->sent_bytes += call->sent_messages ? call->sent_bytes : 0;
		traffic->received_messages += call->received_messages;
		traffic->received_bytes += call->received_messages ? call->received_bytes : 0;
		if (class == MPI_CLASS_COLLECTIVE &&
		    is_barrier(node_function(run->catalog, call->path)->name))
			barriers += call->calls - MIN(call->open_requests, call->calls);
		if (depends_on_others(class)) {
			traffic->wait_ns += call->total_ns;
			traffic->longest_wait_ns = MAX(traffic->longest_wait_ns, call->max_ns);
		}
	}
	traffic->barriers += barriers - MIN(barriers_in_flight(run, process), barriers);
	vec_each(peer, &process->mpi_peers) {
		if (peer->peer < 0 || run->selection.region)
			continue;
		if (peer->sent_messages)
			rank_set_add(&traffic->sent_to, peer->peer);
		if (peer->received_messages)
			rank_set_add(&traffic->received_from, peer->peer);
	}
}

void traffic_release(struct traffic *traffic)
{
	rank_set_release(&traffic->sent_to);
	rank_set_release(&traffic->received_from);
}

struct cell traffic_peers(struct rank_set *peers, struct arena *arena)
{
	return peers->ranks.count ? cell_text(rank_set_text(peers, SIZE_MAX, arena)) : cell_empty();
}

struct working_time working_time(const struct run *run, const enum mpi_class *classes,
				 const struct process *process)
{
	const struct mpi_rank *phases = mpi_phases(process);
	double *thread_ns = xcalloc(process->threads.count, sizeof(*thread_ns));
	double wall_ns =
		(double)process->head.wall_ns - (double)figure_or_zero(process, "paused_ns");
	double mpi_ns = 0;

	mpi_each_call(call, process) {
		enum mpi_class class = classes[node_place(run->catalog, call->path)->function];

		if (class == MPI_CLASS_INIT || class == MPI_CLASS_FINALIZE) {
			wall_ns -= (double)call->total_ns;
		} else if (call->thread < process->threads.count) {
			thread_ns[call->thread] += (double)call->total_ns;
			mpi_ns = MAX(mpi_ns, thread_ns[call->thread]);
		}
	}
	free(thread_ns);
	if (phases) {
		int64_t end_ns = phases->finalize_start_ns < 0 ? process->head.wall_ns
							       : phases->finalize_start_ns;

		wall_ns = phases->init_end_ns < 0
				  ? 0
				  : MIN(wall_ns, (double)end_ns - (double)phases->init_end_ns);
	}
	return (struct working_time){MAX(wall_ns, 0), MAX(wall_ns - mpi_ns, 0)};
}
