/*
 * A thread pool that tells hpcprof of its tasks, and a merge sort that runs on it.
 *
 *	cc -O2 -g -pthread -I PREFIX/include pool.c -o pool
 *	hpcprof run ./pool
 *	hpcprof report --view tasks
 */
#include <hpcprof.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKERS = 3, NUMBERS = 1 << 21, SMALL = 1 << 15 };

struct task {
	struct hpcprof_task profile;
	void (*run)(struct task *task);
	int *numbers, *scratch;
	size_t count;
	bool is_done;
	struct task *next;
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct task *queue;
	bool is_closed;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, false};

static void submit(struct task *task, const char *kind)
{
	hpcprof_task_submit(&task->profile, kind);
	pthread_mutex_lock(&pool.lock);
	task->next = pool.queue;
	pool.queue = task;
	pthread_cond_broadcast(&pool.changed);
	pthread_mutex_unlock(&pool.lock);
}

/* Runs queued tasks until the flag is set. */
static void work_until(const bool *flag)
{
	pthread_mutex_lock(&pool.lock);
	while (!*flag) {
		struct task *task = pool.queue;

		if (!task) {
			pthread_cond_wait(&pool.changed, &pool.lock);
			continue;
		}
		pool.queue = task->next;
		pthread_mutex_unlock(&pool.lock);

		hpcprof_task_start(&task->profile);
		task->run(task);
		hpcprof_task_stop(&task->profile);

		pthread_mutex_lock(&pool.lock);
		task->is_done = true;
		pthread_cond_broadcast(&pool.changed);
	}
	pthread_mutex_unlock(&pool.lock);
}

/* The tasks that this thread runs meanwhile are nested in the one that waits. */
static void wait_for(struct task *task)
{
	hpcprof_wait_begin();
	work_until(&task->is_done);
	hpcprof_wait_end();
}

static void *worker(void *unused)
{
	work_until(&pool.is_closed);
	return unused;
}

static int compare(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static void sort_small(struct task *task)
{
	qsort(task->numbers, task->count, sizeof(int), compare);
}

static void split_and_merge(struct task *task);

static void submit_sort(struct task *task, int *numbers, int *scratch, size_t count)
{
	*task = (struct task){.numbers = numbers, .scratch = scratch, .count = count};
	task->run = count > SMALL ? split_and_merge : sort_small;
	submit(task, count > SMALL ? "split and merge" : "sort");
}

static void split_and_merge(struct task *task)
{
	int *numbers = task->numbers, *scratch = task->scratch;
	size_t count = task->count, half = count / 2;
	struct task low, high;

	submit_sort(&low, numbers, scratch, half);
	submit_sort(&high, numbers + half, scratch + half, count - half);
	wait_for(&high);
	wait_for(&low);
	for (size_t i = 0, a = 0, b = half; i < count; i++)
		scratch[i] = b == count || (a < half && numbers[a] <= numbers[b]) ? numbers[a++]
										  : numbers[b++];
	memcpy(numbers, scratch, count * sizeof(int));
}

int main(void)
{
	static int numbers[NUMBERS], scratch[NUMBERS];
	pthread_t workers[WORKERS];
	struct task all;

	hpcprof_region_begin("fill");
	for (size_t i = 0; i < NUMBERS; i++)
		numbers[i] = rand();
	hpcprof_region_end("fill");

	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, worker, NULL);
	submit_sort(&all, numbers, scratch, NUMBERS);
	wait_for(&all);

	pthread_mutex_lock(&pool.lock);
	pool.is_closed = true;
	pthread_cond_broadcast(&pool.changed);
	pthread_mutex_unlock(&pool.lock);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);

	for (size_t i = 1; i < NUMBERS; i++)
		if (numbers[i - 1] > numbers[i])
			return puts("not sorted"), 1;
	printf("sorted %d numbers\n", NUMBERS);
	return 0;
}
