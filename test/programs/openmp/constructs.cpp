// Every kind of construct that is interposed. It prints the same with and without hpcprof.
#include <cstdint>
#include <cstdio>
#include <omp.h>
#include <vector>

static void show(const char *name, long value)
{
	std::printf("%s %ld\n", name, value);
}

#define PRAGMA(text) _Pragma(#text)
#define LOOP(kind) \
	do { \
		static long cells[100]; \
		PRAGMA(omp parallel for schedule(kind)) \
		for (int i = 0; i < 100; i++) \
			cells[i] += i; \
		show(#kind, cells[99] + cells[50]); \
	} while (0)

static void worksharing()
{
	long sum = 0, order = 0;

	LOOP(static);
	LOOP(dynamic);
	LOOP(guided);
	LOOP(runtime);
	LOOP(monotonic : dynamic);
	LOOP(monotonic : guided);
	LOOP(monotonic : runtime);
	LOOP(nonmonotonic : runtime);
#pragma omp parallel sections
	{
#pragma omp section
		sum = 1;
#pragma omp section
		order = 2;
	}
#pragma omp parallel
	{
		int mine = 0;
#pragma omp single copyprivate(mine)
		mine = 7;
#pragma omp critical
		sum += mine;
#pragma omp barrier
#pragma omp critical(named)
		sum += 1;
#pragma omp for ordered schedule(dynamic)
		for (int i = 0; i < 10; i++) {
#pragma omp ordered
			order = order * 3 + i;
		}
#pragma omp sections
		{
#pragma omp section
			sum++;
		}
#pragma omp cancellation point parallel
#pragma omp barrier
#pragma omp for schedule(dynamic)
		for (int i = 0; i < 4; i++)
			continue;
#pragma omp cancel parallel if (sum < 0)
	}
	show("sum", sum);
	show("order", order);
}

static void nesting()
{
	long count = 0;

	omp_set_max_active_levels(2);
	for (int round = 0; round < 20; round++) {
#pragma omp parallel num_threads(2 + round % 2) /* outer */
#pragma omp parallel num_threads(2) /* inner */
#pragma omp atomic
		count++;
	}
	show("nested", count);
}

static void tasks()
{
	long sum = 0, chain = 1, reduced = 0;

#pragma omp parallel reduction(task, + : reduced)
#pragma omp single
	{
		std::vector<long> copied(5, 3);
		struct alignas(128) {
			long value;
		} aligned = {11};

#pragma omp task firstprivate(copied, aligned) depend(out : chain)
		chain += copied[4] + aligned.value + (long)((std::uintptr_t)&aligned % 128);
#pragma omp task depend(inout : chain) if (0)
		chain *= 2;
#pragma omp taskwait depend(in : chain)
#pragma omp task in_reduction(+ : reduced)
		reduced += 5;
#pragma omp taskloop reduction(+ : sum) grainsize(7) firstprivate(copied)
		for (int i = 0; i < 100; i++)
			sum += i + copied[0];
#pragma omp taskloop reduction(+ : sum) num_tasks(1000)
		for (unsigned long long i = 1ULL << 63; i < (1ULL << 63) + 1000; i++)
			sum += (long)(i & 1);
#pragma omp taskgroup
		{
			omp_event_handle_t event;
#pragma omp task detach(event) firstprivate(copied)
			{
				chain += copied[1];
				omp_fulfill_event(event);
			}
		}
	}
	show("chain", chain);
	show("sum", sum);
	show("reduced", reduced);
}

int main()
{
	omp_set_num_threads(3);
	worksharing();
	nesting();
	tasks();
}
