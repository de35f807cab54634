/*
 * faults STEP...: a number touches that many fresh pages, and +N does so in a thread. `on` and
 * `off` call hpcprof's API; `enable` and `disable` do what Chapel's PerfControl does. Any other
 * word creates the file WORD.RANK, and waits until a file WORD exists.
 */
#include <fcntl.h>
#include <hpcprof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *touch_pages(void *number)
{
	size_t page = sysconf(_SC_PAGESIZE), bytes = strtoul(number, NULL, 10) * page;
	volatile char *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((char *)memory, bytes, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < bytes; at += page)
		memory[at] = 1;
	munmap((char *)memory, bytes);
	return NULL;
}

static int descriptor_in(const char *prefix)
{
	char host[128] = "", name[256];

	gethostname(host, sizeof(host) - 1);
	snprintf(name, sizeof(name), "%s%s", prefix, host);
	const char *number = getenv(name);

	return number && *number ? (int)strtol(number, NULL, 10) : -1;
}

static void control_perf(const char *command)
{
	int commands = descriptor_in("CHPL_PERF_CTL_FD_");
	char answer[5] = "";

	if (commands < 0)
		return;
	dprintf(commands, "%s\n", command);
	if (read(descriptor_in("CHPL_PERF_CTL_ACK_FD_"), answer, 4) != 4 ||
	    strcmp(answer, "ack\n") != 0)
		exit(1);
}

static void meet(const char *name)
{
	const char *rank = getenv("PMI_RANK");
	char path[256];

	snprintf(path, sizeof(path), "%s.%s", name, rank ? rank : "0");
	close(creat(path, 0600));
	while (access(name, F_OK) < 0)
		usleep(5000);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	alarm(60);
	for (char **step = argv + 1; step < argv + argc; step++)
		if (**step == '+' && pthread_create(&thread, NULL, touch_pages, *step) == 0)
			pthread_join(thread, NULL);
		else if (strtoul(*step, NULL, 10))
			touch_pages(*step);
		else if (!strcmp(*step, "on"))
			hpcprof_enable();
		else if (!strcmp(*step, "off"))
			hpcprof_disable();
		else if (!strcmp(*step, "enable") || !strcmp(*step, "disable"))
			control_perf(*step);
		else
			meet(*step);
	return 0;
}
