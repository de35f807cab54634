/* Counts a real-time signal, which queues, until SIGTERM comes. It writes its pid to the file
 * `ready`. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	sigset_t awaited;
	int count = 0;

	alarm(30);
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGRTMIN + 1);
	sigaddset(&awaited, SIGTERM);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	FILE *ready = fopen("ready", "w");

	if (!ready)
		return 1;
	fprintf(ready, "%d\n", getpid());
	fclose(ready);
	for (int number = 0; number != SIGTERM;)
		count += (number = sigwaitinfo(&awaited, NULL)) == SIGRTMIN + 1;
	/* A second copy would come late. */
	while (sigtimedwait(&awaited, NULL, &(struct timespec){.tv_nsec = 300000000}) > 0)
		count++;
	printf("%d\n", count);
	return 0;
}
