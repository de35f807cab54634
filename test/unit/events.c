/* Event names give the codes that perf gives them (as `perf stat -vv` shows). */
#include <stdbool.h>
#include <stdio.h>

#include "base/memory.h"
#include "collect/events.h"

static const struct {
	const char *name;
	uint32_t type;
	uint64_t config;
	bool exclude_user, exclude_kernel;
} known[] = {
	{"cycles", 0, 0},
	{"instructions:u", 0, 1, false, true},
	{"branch-misses:k", 0, 5, true, false},
	{"page-faults", 1, 2},
	{"CS", 1, 3},
	{"L1-dcache-load-misses", 3, 0x10000},
	{"LLC-stores", 3, 0x102},
	{"dTLB-prefetch-misses", 3, 0x10203},
	{"branch-loads", 3, 5},
	{"r1a2b", 4, 0x1a2b},
	{"software/config=2/u", 1, 2, false, true},
};

static const char *const refused[] = {"",
				      "cycle",
				      "r",
				      "rxyz",
				      "cycles:z",
				      "software/config=2",
				      "software/nope=1/",
				      "software/config=x/",
				      "*"};

int main(void)
{
	struct perf_event_attr attr;
	struct error err;
	int failures = event_name_length("cpu/a=1,b=2/u,cycles") != 13;

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (event_parse(known[i].name, &attr, &err) < 0 || attr.type != known[i].type ||
		    attr.config != known[i].config || attr.exclude_user != known[i].exclude_user ||
		    attr.exclude_kernel != known[i].exclude_kernel)
			failures += fprintf(stderr, "%s is misread\n", known[i].name);
	for (size_t i = 0; i < COUNT_OF(refused); i++)
		if (event_parse(refused[i], &attr, &err) == 0)
			failures += fprintf(stderr, "'%s' is accepted\n", refused[i]);
	return failures != 0;
}
