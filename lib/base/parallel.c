#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>

#include "base/memory.h"
#include "base/progress.h"

/* A login node has hundreds of cores, and other users. */
enum { MOST_THREADS = 32 };

/* Threads work ahead by this much, so that none sleeps each time that it is early. */
enum { RESULTS_PER_THREAD = 2 };

struct slot {
	void *result;
	int status;
	bool ready;
	struct error err;
};

struct crew {
	const struct parallel_job *job;
	struct slot *slots; /* a ring, by index */
	size_t slot_count;
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
	size_t next, turn; /* the indexes to produce and to consume */
	bool consuming, failed;
	struct error *err;
};

/* Returns whether the job has failed. */
static bool finish_slot(const struct crew *crew, struct slot *slot)
{
	const struct parallel_job *job = crew->job;

	if (crew->failed) {
		if (slot->status == 0 && job->discard)
			job->discard(slot->result);
		return true;
	}
	if (slot->status == 0 && job->consume)
		slot->status = job->consume(job->context, crew->turn, slot->result, &slot->err);
	if (slot->status < 0)
		*crew->err = slot->err;
	else if (job->activity)
		progress_show(job->activity, crew->turn + 1, job->count);
	return slot->status < 0;
}

/* Called with the lock. Only the one thread that is consuming changes `turn` and `failed`. */
static void consume_ready(struct crew *crew)
{
	crew->consuming = true;
	for (struct slot *slot; (slot = &crew->slots[crew->turn % crew->slot_count])->ready;) {
		pthread_mutex_unlock(&crew->lock);
		bool failed = finish_slot(crew, slot);

		pthread_mutex_lock(&crew->lock);
		crew->failed = failed;
		crew->turn++;
		slot->ready = false;
		if (failed || crew->next == crew->job->count)
			pthread_cond_broadcast(&crew->turn_changed);
		else
			pthread_cond_signal(&crew->turn_changed);
	}
	crew->consuming = false;
}

static void *work(void *context)
{
	struct crew *crew = context;
	const struct parallel_job *job = crew->job;

	pthread_mutex_lock(&crew->lock);
	while (!crew->failed && crew->next < job->count) {
		if (crew->next - crew->turn == crew->slot_count) {
			pthread_cond_wait(&crew->turn_changed, &crew->lock);
			continue;
		}
		size_t index = crew->next++;
		struct slot *slot = &crew->slots[index % crew->slot_count];

		pthread_mutex_unlock(&crew->lock);
		slot->result = NULL;
		slot->status = job->produce(job->context, index, &slot->result, &slot->err);
		pthread_mutex_lock(&crew->lock);
		slot->ready = true;
		if (!crew->consuming)
			consume_ready(crew);
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

int parallel_run(const struct parallel_job *job, struct error *err)
{
	pthread_t threads[MOST_THREADS];
	size_t wanted = MIN(parallel_cores(), job->count), started = 0;
	struct crew crew = {.job = job,
			    .slots = xcalloc(RESULTS_PER_THREAD * wanted, sizeof(struct slot)),
			    .slot_count = RESULTS_PER_THREAD * wanted,
			    .lock = PTHREAD_MUTEX_INITIALIZER,
			    .turn_changed = PTHREAD_COND_INITIALIZER,
			    .err = err};

	while (started + 1 < wanted && !pthread_create(&threads[started], NULL, work, &crew))
		started++;
	work(&crew);
	while (started)
		pthread_join(threads[--started], NULL);
	free(crew.slots);
	if (job->activity)
		progress_clear();
	return crew.failed ? -1 : 0;
}

size_t parallel_cores(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) < 0)
		return MOST_THREADS; /* more cores than a cpu_set_t holds */
	return (size_t)MIN(CPU_COUNT(&cpus), MOST_THREADS);
}

bool parallel_start_thread(pthread_t *thread, void *(*body)(void *), void *context)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int failure = pthread_create(thread, NULL, body, context);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !failure;
}
