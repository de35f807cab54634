#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/memory.h"
#include "base/progress.h"

/* A login node has hundreds of cores, and other users. */
enum { MOST_THREADS = 32 };

struct crew {
	const struct parallel_job *job;
	atomic_size_t next;
	atomic_bool failed;
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
	size_t turn; /* the index to consume next */
	struct error *err;
};

static void finish_in_turn(struct crew *crew, size_t index, void *result, int status,
			   struct error *err)
{
	const struct parallel_job *job = crew->job;

	pthread_mutex_lock(&crew->lock);
	while (crew->turn != index)
		pthread_cond_wait(&crew->turn_changed, &crew->lock);
	if (crew->failed) {
		if (status == 0 && job->discard)
			job->discard(result);
	} else if (status < 0 ||
		   (job->consume && job->consume(job->context, index, result, err) < 0)) {
		*crew->err = *err;
		crew->failed = true;
	}
	if (job->activity)
		progress_show(job->activity, index + 1, job->count);
	crew->turn++;
	pthread_cond_broadcast(&crew->turn_changed);
	pthread_mutex_unlock(&crew->lock);
}

static void *work(void *context)
{
	struct crew *crew = context;
	size_t index;

	while (!crew->failed && (index = crew->next++) < crew->job->count) {
		struct error err;
		void *result = NULL;
		int status = crew->job->produce(crew->job->context, index, &result, &err);

		finish_in_turn(crew, index, result, status, &err);
	}
	return NULL;
}

int parallel_run(const struct parallel_job *job, struct error *err)
{
	struct crew crew = {.job = job,
			    .lock = PTHREAD_MUTEX_INITIALIZER,
			    .turn_changed = PTHREAD_COND_INITIALIZER,
			    .err = err};
	pthread_t threads[MOST_THREADS];
	size_t wanted = MIN(parallel_cores(), job->count), started = 0;

	while (started + 1 < wanted && !pthread_create(&threads[started], NULL, work, &crew))
		started++;
	work(&crew);
	while (started)
		pthread_join(threads[--started], NULL);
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
