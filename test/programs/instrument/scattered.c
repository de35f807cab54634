/* Calls 64 functions from two callers at random, and prints how often each path was taken. */
#include <stdio.h>

enum { FUNCTIONS = 64, CALLS = 400000 };

#define TIMES_8(DO, n) DO(n##0) DO(n##1) DO(n##2) DO(n##3) DO(n##4) DO(n##5) DO(n##6) DO(n##7)
#define TIMES_32(DO, a, b, c, d) TIMES_8(DO, a) TIMES_8(DO, b) TIMES_8(DO, c) TIMES_8(DO, d)
#define EACH(DO) TIMES_32(DO, 1, 2, 3, 4) TIMES_32(DO, 5, 6, 7, 8)

#define DEFINE(n) \
	static void small_##n(long *calls) \
	{ \
		++*calls; \
	}
#define LIST(n) {"small_" #n, small_##n},
EACH(DEFINE)

static struct function {
	const char *name;
	void (*call)(long *calls);
	long from_main, from_relay;
} functions[FUNCTIONS] = {EACH(LIST)};

static void relay(struct function *function)
{
	function->call(&function->from_relay);
}

int main(void)
{
	unsigned long long random = 1;

	for (int i = 0; i < CALLS; i++) {
		random = random * 6364136223846793005ULL + 1;

		struct function *function = &functions[random >> 58];

		if (random >> 57 & 1)
			relay(function);
		else
			function->call(&function->from_main);
	}
	for (const struct function *each = functions; each < functions + FUNCTIONS; each++)
		printf("main/%s %ld\nmain/relay/%s %ld\n", each->name, each->from_main, each->name,
		       each->from_relay);
	return 0;
}
