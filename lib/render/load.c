#include "render/load.h"

#include <string.h>

void load_init(struct load *load, int64_t from_ns)
{
	*load = (struct load){from_ns, 4, xcalloc(LOAD_BINS, sizeof(*load->bins))};
}

void load_release(struct load *load)
{
	free(load->bins);
}

void load_widen(struct load *load)
{
	for (size_t i = 0; i < LOAD_BINS / 2; i++) {
		struct load_bin sum = load->bins[2 * i];

		for (int activity = 0; activity < ACTIVITIES; activity++) {
			sum.rise[activity] += load->bins[2 * i + 1].rise[activity];
			sum.moment[activity] += load->bins[2 * i + 1].moment[activity];
		}
		load->bins[i] = sum;
	}
	memset(load->bins + LOAD_BINS / 2, 0, LOAD_BINS / 2 * sizeof(*load->bins));
	load->shift++;
}

double *load_means(const struct load *load, enum activity activity, size_t count)
{
	double *means = xcalloc(count, sizeof(*means)), width_ns = (double)(1ull << load->shift);
	int64_t level = 0;

	for (size_t i = 0; i < count; i++) {
		const struct load_bin *bin = &load->bins[i];
		uint64_t end_ns = (uint64_t)(i + 1) << load->shift;
		int64_t gained_ns =
			(int64_t)((uint64_t)bin->rise[activity] * end_ns - bin->moment[activity]);

		means[i] = (double)level + (double)gained_ns / width_ns;
		level += bin->rise[activity];
	}
	return means;
}

static void add_stretch(struct load *load, enum activity activity, int64_t start_ns, int64_t end_ns)
{
	if (end_ns <= MAX(start_ns, load->from_ns))
		return;
	uint64_t start = (uint64_t)(MAX(start_ns, load->from_ns) - load->from_ns);
	uint64_t end = (uint64_t)(end_ns - load->from_ns);

	while (end >> load->shift >= LOAD_BINS)
		load_widen(load);
	load->bins[start >> load->shift].rise[activity]++;
	load->bins[start >> load->shift].moment[activity] += start;
	load->bins[end >> load->shift].rise[activity]--;
	load->bins[end >> load->shift].moment[activity] -= end;
}

static bool is_working(const struct thread_load *thread)
{
	return thread->runners > thread->waits;
}

static void count_until(struct load *load, struct thread_load *thread, int64_t time_ns)
{
	if (thread->mpi_calls)
		add_stretch(load, ACTIVITY_MPI, thread->since_ns, time_ns);
	else if (is_working(thread))
		add_stretch(load, ACTIVITY_WORK, thread->since_ns, time_ns);
	else if (thread->waits)
		add_stretch(load, ACTIVITY_WAIT, thread->since_ns, time_ns);
	thread->since_ns = MAX(thread->since_ns, time_ns);
}

static int *counter_of(struct thread_load *thread, enum track_role role)
{
	if (role == ROLE_MPI)
		return &thread->mpi_calls;
	return role == ROLE_WAIT ? &thread->waits : &thread->runners;
}

static void close_until(struct load *load, struct thread_load *thread, int64_t time_ns)
{
	for (; thread->open.count; thread->open.count--) {
		const struct open_span *span = &thread->open.at[thread->open.count - 1];

		if (span->end_ns > time_ns)
			break;
		count_until(load, thread, span->end_ns);
		--*counter_of(thread, span->role);
	}
}

enum track_role load_enter(struct load *load, struct thread_load *thread, enum track_role role,
			   int64_t start_ns, int64_t end_ns)
{
	close_until(load, thread, start_ns);
	if (role == ROLE_RUNNER && is_working(thread))
		return ROLE_NESTED;
	count_until(load, thread, start_ns);
	++*counter_of(thread, role);

	struct open_span *slot = vec_add(&thread->open);

	for (; slot > thread->open.at && slot[-1].end_ns < end_ns; slot--)
		*slot = slot[-1];
	*slot = (struct open_span){end_ns, role};
	return role;
}

void load_sample(struct load *load, struct thread_load *thread, int64_t start_ns, int64_t end_ns)
{
	close_until(load, thread, end_ns);
	if (thread->open.count)
		return;
	add_stretch(load, ACTIVITY_WORK, MAX(start_ns, thread->since_ns), end_ns);
	thread->since_ns = MAX(thread->since_ns, end_ns);
}

void load_finish(struct load *load, struct thread_load *thread)
{
	close_until(load, thread, INT64_MAX);
	vec_release(&thread->open);
}
