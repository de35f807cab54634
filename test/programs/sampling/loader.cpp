// Loads and unloads ./first.so and ./other.so.
#include <dlfcn.h>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "work.h"

static void *visit(const char *path, double ms)
{
	void *library = dlopen(path, RTLD_NOW);

	CHECK(library);

	void *enter = dlsym(library, "enter");

	reinterpret_cast<void (*)(double)>(enter)(ms);
	CHECK(dlclose(library) == 0);
	return enter;
}

static void replaces()
{
	void *first = visit("./first.so", 200);

	puts(first == visit("./other.so", 400) ? "same address" : "another address");
}

static APART void throws(int depth)
{
	if (!depth)
		throw std::runtime_error("expected");
	throws(depth - 1);
	STAY();
}

static void churn(int index, int turns)
{
	for (int turn = 0; turn < turns; turn++) {
		visit((index + turn) % 2 ? "./first.so" : "./other.so", turn % 8 ? 0 : 0.05);
		try {
			throws(turn % 16);
		} catch (const std::runtime_error &) {
		}
	}
}

static void churn_in_threads(int turns, int forks)
{
	std::vector<std::thread> threads;

	for (int i = 0; i < 4; i++)
		threads.emplace_back(churn, i, turns);
	for (int i = 0, status; i < forks; i++) {
		pid_t child = fork();

		if (!child) {
			while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < 2)
				;
			if (i % 2)
				execlp("true", "true", nullptr);
			_exit(0);
		}
		CHECK(waitpid(child, &status, 0) == child && status == 0);
	}
	for (auto &thread : threads)
		thread.join();
}

static void churns()
{
	churn_in_threads(2000, 0);
}

static void everything()
{
	churn_in_threads(200, 4);
}

static void endless()
{
	for (;;) {
		printf("%d\n", getpid());
		fflush(stdout);
		everything();
	}
}

MODES({"replaces", replaces}, {"churns", churns}, {"everything", everything}, {"endless", endless})
