/* Advice on wasteful habits of point-to-point calls, each seen at one call site. */
#include <inttypes.h>

#include "analysis/advice.h"
#include "analysis/mpi/sums.h"
#include "analysis/phrases.h"

enum {
	MANY_ELEMENTS = 100,
	ELEMENT_BYTES = 256,
	MANY_TINY_MESSAGES = 1000,
	TINY_BYTES = 64,
	MANY_SELF_MESSAGES = 100,
	MANY_POLLS = 10000,
	/* A small message that takes longer waited for its peer, and merging will not help. */
	MESSAGE_COST_NS = 5000,
};

struct site {
	const struct mpi_sum *sum;
	const char *name;
	uint64_t repeats;
	double shares; /* ranks times repeats */
	struct finding finding;
	double peers_delay_ns; /* how long the other ranks waited for a core, on average */
};

/* The cost of the given part of the site's time, to the rank that has the most. */
static int64_t cost_of(const struct site *site, double part)
{
	return (int64_t)MIN((double)site->sum->most_ns / (double)site->repeats * MIN(part, 1),
			    9e18);
}

static int64_t cost_of_messages(const struct site *site, uint64_t messages)
{
	const struct mpi_call *all = &site->sum->all;

	return cost_of(site,
		       MIN((double)messages / (double)all->sent_messages,
			   (double)messages * MESSAGE_COST_NS / (double)MAX(all->total_ns, 1)));
}

static const struct finding *found(struct site *site, const char *kind, int64_t cost_ns)
{
	site->finding.kind = kind;
	site->finding.cost_ns = cost_ns;
	return &site->finding;
}

static bool check_self(struct site *site, struct advice *advice)
{
	const struct mpi_call *all = &site->sum->all;
	int64_t cost_ns = cost_of(site, (double)all->self_messages / (double)all->sent_messages);

	/* Where most go to others, those are the likelier cause of the time. */
	if ((double)all->self_messages < MANY_SELF_MESSAGES * site->shares ||
	    (all->self_messages < all->sent_messages / 2 &&
	     !advice_matters(advice, cost_of_messages(site, all->self_messages))))
		return false;
	advice_add(advice, found(site, "self-messages", cost_ns),
		   "%s sent %" PRIu64 " messages to the sender's own rank. Copy the data directly "
		   "when the peer is the rank itself.",
		   site->name, all->self_messages / site->repeats);
	return true;
}

static bool check_elements(struct site *site, struct advice *advice)
{
	const struct mpi_call *all = &site->sum->all;

	if ((double)all->adjacent_messages < MANY_ELEMENTS * site->shares ||
	    all->adjacent_messages < all->sent_messages / 2 ||
	    all->sent_bytes / all->sent_messages > ELEMENT_BYTES)
		return false;
	advice_add(advice,
		   found(site, "one-by-one", cost_of_messages(site, all->adjacent_messages)),
		   "%s sent contiguous elements one by one: %" PRIu64 " messages of about %" PRIu64
		   " bytes began where the last to the same peer ended. Send the whole array in "
		   "one call.",
		   site->name, all->adjacent_messages / site->repeats,
		   all->sent_bytes / all->sent_messages);
	return true;
}

static void check_tiny(struct site *site, struct advice *advice)
{
	const struct mpi_call *all = &site->sum->all;
	int64_t cost_ns = cost_of_messages(site, all->sent_messages);

	if ((double)all->sent_messages < MANY_TINY_MESSAGES * site->shares ||
	    all->sent_bytes / all->sent_messages > TINY_BYTES || !advice_matters(advice, cost_ns))
		return;
	advice_add(advice, found(site, "tiny-messages", cost_ns),
		   "%s sent %" PRIu64 " tiny messages of about %" PRIu64
		   " bytes, and each pays the full latency. Gather what goes to one peer in a "
		   "buffer, and send that.",
		   site->name, all->sent_messages / site->repeats,
		   all->sent_bytes / all->sent_messages);
}

/* MPI libraries give up the core inside a poll when others want it. That time is not polling's. */
static double share_on_core(const struct mpi_sum *sum)
{
	if (sum->all.thread >= sum->process->threads.count)
		return 1;

	const struct thread *thread = &sum->process->threads.at[sum->all.thread];

	return thread->cpu_ns > 0 && thread->runnable_ns > 0
		       ? (double)thread->cpu_ns /
				 ((double)thread->cpu_ns + (double)thread->runnable_ns)
		       : 1;
}

/*
 * Polls between small pieces of work also come close together. But they soon find something, and
 * leave most of the time to the work.
 */
static void check_polling(struct site *site, struct advice *advice)
{
	const struct mpi_call *all = &site->sum->all;
	uint64_t successes = MAX(all->calls - MIN(all->empty_polls, all->calls), 1);
	int64_t cost_ns = cost_of(site, (double)all->empty_polls / (double)MAX(all->calls, 1));
	/* A peer that was kept off its core is late through no fault of the program. */
	double own_ns = MAX((double)cost_ns - site->peers_delay_ns, 0);
	bool spins_long = all->empty_polls / successes >= MANY_POLLS &&
			  advice_matters(advice, (int64_t)own_ns);
	bool fills_run = (double)all->empty_polls >= MANY_POLLS * site->shares &&
			 own_ns * share_on_core(site->sum) >= advice_length_ns(advice) / 4;

	if (all->repeated_polls < all->empty_polls / 2 || (!spins_long && !fills_run))
		return;
	advice_add(advice, found(site, "busy-polling", cost_ns),
		   "%s polled %" PRIu64
		   " times and found nothing, with hardly any work in between. Do useful "
		   "work between polls, or block in %s and find out why the peer is late.",
		   site->name, all->empty_polls / site->repeats,
		   strstr(site->name, "probe") ? "MPI_Probe" : "MPI_Wait");
}

static double peers_delay_ns(const struct run *run, int64_t poller)
{
	double sum_ns = 0, count = 0;

	vec_each(rank, &run->ranks)
		if (rank->number != poller && rank->lead->threads.count) {
			sum_ns += (double)MAX(rank->lead->threads.at[0].runnable_ns, 0);
			count++;
		}
	return count ? sum_ns / count : 0;
}

static void check(const struct run *run, struct advice *advice)
{
	struct mpi_sums sums = {0};

	mpi_sums_by_site(&sums, run);
	vec_each(sum, &sums.groups) {
		bool is_one_ranks = sum->ranks == 1 || sum->most_ns / 3 > sum->all.total_ns / 4;
		struct site site = {sum,
				    node_function(run->catalog, sum->all.path)->name,
				    run->repeats,
				    (double)sum->ranks * (double)run->repeats,
				    {.rank = is_one_ranks ? sum->slowest_rank : -1,
				     .where = advice_where(advice, sum->all.path)}};

		if (sum->all.empty_polls >= MANY_POLLS) {
			site.peers_delay_ns = peers_delay_ns(run, sum->slowest_rank);
			check_polling(&site, advice);
		}
		if (sum->all.sent_messages && !check_self(&site, advice) &&
		    !check_elements(&site, advice))
			check_tiny(&site, advice);
	}
	mpi_sums_release(&sums);
}

REGISTER(advice_check, mpi_habits) = {check};
