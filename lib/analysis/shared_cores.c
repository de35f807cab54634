/*
 * Advice: more busy threads than the cores that they may use. Waiting for a core is no proof by
 * itself, as another job may be the cause, so the threads' own affinity masks must show it.
 */
#include "analysis/advice.h"
#include "analysis/phrases.h"

/* The threads of one host that have the same mask. */
struct crowd {
	const char *host, *cpus;
	double demand; /* how many of them wanted a core at a time, on average */
	int64_t longest_wait_ns;
	struct rank_set ranks;
	bool is_launched;
};

static int64_t count_cores(const char *cpus)
{
	struct ranges ranges = {0};
	struct error ignored;
	int64_t count = 0;

	if (ranges_parse(&ranges, cpus, &ignored) == 0)
		vec_each(range, &ranges)
			count += MIN(range->last - range->first, INT32_MAX) + 1;
	vec_release(&ranges);
	return count;
}

static const char *remedy(const struct crowd *crowd)
{
	if (!crowd->is_launched)
		return "Start fewer threads, or give it more cores.";
	if (crowd->ranks.ranks.count == 1)
		return "Start fewer threads, or give each rank more cores (--map-by slot:PE=N, "
		       "--bind-to none, srun -c N).";
	return "Start fewer ranks or threads on a host, or check the launcher's binding (--bind-to "
	       "core, srun --cpu-bind=cores).";
}

static void report(struct advice *advice, struct crowd *worst, size_t crowds)
{
	struct arena *arena = advice_arena(advice);
	int64_t cores = count_cores(worst->cpus);
	bool is_one_rank = worst->ranks.ranks.count == 1;

	advice_add(
		advice,
		&(struct finding){"shared-core", false, is_one_rank ? worst->ranks.ranks.at[0] : -1,
				  worst->longest_wait_ns},
		"On %s, %s had about %.0f busy threads for %lld core%s (CPU %s)%s. %s", worst->host,
		worst->is_launched ? rank_set_phrase(&worst->ranks, arena) : "the program",
		worst->demand, (long long)cores, plural(cores), worst->cpus,
		crowds > 1 ? arena_format(arena, ", and %zu more sets of cores were crowded",
					  crowds - 1)
			   : "",
		remedy(worst));
}

static void check(const struct run *run, struct advice *advice)
{
	VEC(struct crowd) crowds = {0};
	struct strtab keys = {0};
	struct strbuf key = {0};
	struct crowd *worst = NULL;
	size_t crowded = 0;
	/* One measure for all, so that processes which follow one another do not add up. */
	double wall_ns = (double)run_wall_ns(run) * (double)run->repeats;

	vec_each(slot, &run->processes)
		vec_each(thread, &(*slot)->threads) {
			if (!thread->cpus || !*thread->cpus || thread->runnable_ns <= 0 ||
			    wall_ns <= 0)
				continue;
			key.length = 0;
			strbuf_add(&key, thread->cpus);
			strbuf_char(&key, ' ');
			strbuf_add(&key, (*slot)->head.host);

			uint32_t id = strtab_intern(&keys, key.data, key.length);

			vec_resize(&crowds, keys.strings.count);
			crowds.at[id].host = (*slot)->head.host;
			crowds.at[id].cpus = thread->cpus;
			crowds.at[id].is_launched |= (*slot)->head.rank >= 0;
			crowds.at[id].demand +=
				((double)thread->cpu_ns + (double)thread->runnable_ns) / wall_ns;
			crowds.at[id].longest_wait_ns =
				MAX(crowds.at[id].longest_wait_ns, thread->runnable_ns);
			rank_set_add(&crowds.at[id].ranks, process_rank(*slot));
		}
	vec_each(crowd, &crowds) {
		if (crowd->demand < (double)count_cores(crowd->cpus) + 0.5 ||
		    !advice_matters(advice, crowd->longest_wait_ns))
			continue;
		crowded++;
		if (!worst || crowd->longest_wait_ns > worst->longest_wait_ns)
			worst = crowd;
	}
	if (worst)
		report(advice, worst, crowded);
	vec_each(crowd, &crowds)
		rank_set_release(&crowd->ranks);
	vec_release(&crowds);
	strtab_release(&keys);
	strbuf_release(&key);
}

REGISTER(advice_check, shared_cores) = {check};
