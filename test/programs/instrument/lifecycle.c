/* Forks, starts many threads, is killed, or loads libraries in turn, as argv[1] says. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static volatile int sink;

KEPT void work(void)
{
	sink++;
}

KEPT void in_child(void)
{
	work();
}

KEPT pid_t splits(void)
{
	work();
	return fork();
}

KEPT void *thread_main(void *unused)
{
	for (int i = 0; i < 10; i++)
		work();
	pthread_exit(unused);
}

KEPT void doomed(void)
{
	spin(0.2);
	raise(SIGKILL);
}

KEPT void call_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	((void (*)(void))dlsym(library, "entry"))();
	dlclose(library);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "fork")) {
		if (splits())
			wait(NULL);
		else
			in_child();
	} else if (!strcmp(argv[1], "threads")) {
		for (int i = 0; i < 300; i++) {
			pthread_t thread;

			pthread_create(&thread, NULL, thread_main, NULL);
			pthread_join(thread, NULL);
		}
	} else if (!strcmp(argv[1], "kill")) {
		doomed();
	}
	for (int i = 2; i < argc; i++)
		call_library(argv[i]);
	return 0;
}
