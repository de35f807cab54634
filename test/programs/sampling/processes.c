/* Programs that start others, end badly, or upset their surroundings. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

WORKER(work)
WORKER(before_fork)
WORKER(in_parent)
WORKER(in_child)

static void expect_success(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void works(void)
{
	work(300);
}

static void large_fork(void)
{
	size_t bytes = (size_t)2 << 30;
	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	CHECK(memory != MAP_FAILED);
	madvise(memory, bytes, MADV_NOHUGEPAGE);
	/* Copying the page tables is what takes the time, and pages of zeros need them too. */
	memory[0] = 1;
	for (size_t at = 0; at < bytes; at += 4096)
		(void)*(volatile char *)(memory + at);
	for (int i = 0; i < 3; i++) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		expect_success(child);
	}
}

static void fork_and_exec(void)
{
	before_fork(300);

	pid_t child = fork();

	if (!child) {
		in_child(300);
		execl("/proc/self/exe", "processes", "works", NULL);
		_exit(1);
	}
	in_parent(300);
	expect_success(child);
}

static void brief_children(void)
{
	for (int i = 0; i < 20; i++) {
		pid_t child = fork();

		if (!child) {
			in_child(1.5);
			_exit(0);
		}
		expect_success(child);
	}
}

static void spawns(void)
{
	char *const arguments[] = {"true", NULL};
	pid_t child;

	before_fork(200);
	for (int i = 0; i < 2; i++) {
		if (!(child = vfork())) { // NOLINT(clang-analyzer-unix.Vfork)
			execvp(i ? "true" : "/no/such/program", arguments);
			_exit(0);
		}
		expect_success(child);
	}
	CHECK(posix_spawnp(&child, "true", NULL, NULL, arguments, environ) == 0);
	expect_success(child);
	CHECK(system("exit 3") == 3 << 8);
	CHECK(execv("/no/such/program", arguments) < 0 && errno == ENOENT);
	in_parent(200);
}

static void unshares(void)
{
	work(100);
	printf("unshare gave %d\n", unshare(CLONE_NEWUSER) ? errno : 0);
	work(200);
}

static void closes_descriptors(void)
{
	work(100);
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	for (int fd = 3; fd < 12; fd++)
		CHECK(open("mine", O_WRONLY | O_CREAT | O_APPEND, 0666) == fd);
	work(200);
}

static void ends_by_signal(void)
{
	const char *number = getenv("SIGNAL");

	work(300);
	CHECK(number);
	raise((int)strtol(number, NULL, 10));
}

static void exits_abruptly(void)
{
	work(100);
	_exit(7);
}

static void works_until_killed(void)
{
	for (int ms = 100; ms <= 20000; ms += 100) {
		work(100);
		printf("%d %d\n", getpid(), ms);
		fflush(stdout);
	}
}

static void moves_bytes(void)
{
	static char block[1 << 20];
	size_t bytes = (size_t)64 << 20;
	char *memory = malloc(bytes);
	FILE *out = fopen("/dev/null", "w");

	CHECK(memory && out && setvbuf(out, block, _IOFBF, sizeof(block)) == 0);
	memset(memory, 1, bytes);
	/* The last of this is still in the buffer when the program calls exit(). */
	for (int i = 0; i < 1500; i++)
		CHECK(fwrite(memory, 1000, 1, out) == 1);
	free(memory);
}

static void has_no_child(void)
{
	CHECK(wait(NULL) < 0 && errno == ECHILD);
	work(200);
}

static uint32_t *find_shared_memory(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512] = "";

	CHECK(maps);
	while (!strstr(line, "memfd:hpcprof"))
		CHECK(fgets(line, sizeof(line), maps));
	fclose(maps);
	return (uint32_t *)strtoul(line, NULL, 16);
}

/* Wild writes, many of which look like offsets. The runtime must not run again after them. */
static void scribbles(void)
{
	const char *seed = getenv("SEED");
	uint32_t *shared = find_shared_memory();
	uint64_t all = UINT64_MAX;

	CHECK(seed);
	srandom(strtoul(seed, NULL, 10));
	work(20);
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof(all));
	for (long left = 1L << random() % 10; left; left--)
		shared[random() % 640] = random() % 2 ? random() % 320 * 8 : random() * 2;
	syscall(SYS_exit_group, 0);
}

MODES({"works", works}, {"large-fork", large_fork}, {"fork-exec", fork_and_exec},
      {"brief-children", brief_children}, {"spawns", spawns}, {"unshares", unshares},
      {"closes", closes_descriptors}, {"signal", ends_by_signal}, {"abrupt", exits_abruptly},
      {"forever", works_until_killed}, {"bytes", moves_bytes}, {"childless", has_no_child},
      {"scribbles", scribbles})
