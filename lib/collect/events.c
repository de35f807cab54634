#include "collect/events.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/options.h"
#include "base/strbuf.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct {
	const char *name;
	uint32_t type;
	uint64_t config;
} named_events[] = {
	{"cycles", HARDWARE(CPU_CYCLES)},
	{"cpu-cycles", HARDWARE(CPU_CYCLES)},
	{"instructions", HARDWARE(INSTRUCTIONS)},
	{"cache-references", HARDWARE(CACHE_REFERENCES)},
	{"cache-misses", HARDWARE(CACHE_MISSES)},
	{"branches", HARDWARE(BRANCH_INSTRUCTIONS)},
	{"branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
	{"branch-misses", HARDWARE(BRANCH_MISSES)},
	{"bus-cycles", HARDWARE(BUS_CYCLES)},
	{"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
	{"idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
	{"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
	{"idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
	{"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
	{"cpu-clock", SOFTWARE(CPU_CLOCK)},
	{"task-clock", SOFTWARE(TASK_CLOCK)},
	{"page-faults", SOFTWARE(PAGE_FAULTS)},
	{"faults", SOFTWARE(PAGE_FAULTS)},
	{"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
	{"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
	{"context-switches", SOFTWARE(CONTEXT_SWITCHES)},
	{"cs", SOFTWARE(CONTEXT_SWITCHES)},
	{"cpu-migrations", SOFTWARE(CPU_MIGRATIONS)},
	{"migrations", SOFTWARE(CPU_MIGRATIONS)},
	{"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS)},
	{"emulation-faults", SOFTWARE(EMULATION_FAULTS)},
};

/* In the order of the kernel's enums. */
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
				     "iTLB",      "branch",    "node"};
static const char *const cache_outcomes[][2] = {
	{"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

static bool find_generic(const char *name, struct perf_event_attr *attr,
			 struct suggestion *suggestion, struct arena *arena)
{
	for (size_t i = 0; i < COUNT_OF(named_events); i++) {
		attr->type = named_events[i].type;
		attr->config = named_events[i].config;
		if (!strcasecmp(name, named_events[i].name))
			return true;
		suggestion_offer(suggestion, named_events[i].name);
	}
	attr->type = PERF_TYPE_HW_CACHE;
	for (size_t cache = 0; cache < COUNT_OF(caches); cache++)
		for (size_t operation = 0; operation < COUNT_OF(cache_outcomes); operation++)
			for (size_t missed = 0; missed < 2; missed++) {
				const char *known = arena_format(arena, "%s-%s", caches[cache],
								 cache_outcomes[operation][missed]);

				attr->config = cache | operation << 8 | missed << 16;
				if (!strcasecmp(name, known))
					return true;
				suggestion_offer(suggestion, known);
			}
	attr->config = 0;
	return false;
}

static bool parse_raw(const char *name, struct perf_event_attr *attr)
{
	char *end;

	if (name[0] != 'r' || !isxdigit((unsigned char)name[1]))
		return false;
	errno = 0;
	uint64_t code = strtoull(name + 1, &end, 16);

	if (*end || errno)
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = code;
	return true;
}

/* The first line of a PMU's file, or NULL. */
static char *pmu_file(const char *pmu, const char *folder, const char *name, struct arena *arena)
{
	FILE *file = fopen(arena_format(arena, PMU_FOLDER "/%s/%s/%s", pmu, folder, name), "re");
	char line[256], *text = NULL;

	if (!file)
		return NULL;
	if (fgets(line, sizeof(line), file))
		text = arena_copy(arena, line, strcspn(line, "\n"));
	fclose(file);
	return text;
}

/* Spreads a value over the bits that a format such as "config:0-7,32-35" names. */
static bool place_bits(char *format, uint64_t value, struct perf_event_attr *attr)
{
	const char *word = strsep(&format, ":");
	__u64 *config = !strcmp(word, "config1")   ? &attr->config1
			: !strcmp(word, "config2") ? &attr->config2
			: !strcmp(word, "config")  ? &attr->config
						   : NULL;

	for (char *range; config && (range = strsep(&format, ","));) {
		unsigned long first = strtoul(range, &range, 10);
		unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;

		for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
			*config = (*config & ~(1ULL << bit)) | (value & 1) << bit;
	}
	return config && !value;
}

static int parse_terms(const char *pmu, char *terms, bool aliases, struct perf_event_attr *attr,
		       struct arena *arena, struct error *err)
{
	for (char *text; (text = strsep(&terms, ","));) {
		const char *term = strsep(&text, "=");
		char *alias = aliases && !text ? pmu_file(pmu, "events", term, arena) : NULL;
		char *format = pmu_file(pmu, "format", term, arena), *end = "";
		uint64_t value = text ? strtoull(text, &end, 0) : 1;

		if (!format && !strncmp(term, "config", strlen("config")))
			format = arena_format(arena, "%s:0-63", term);
		if (alias) {
			if (parse_terms(pmu, alias, false, attr, arena, err) < 0)
				return -1;
		} else if (!format) {
			return error_set(err, "the PMU %s has no event or term '%s'", pmu, term);
		} else if (*end || end == text || !place_bits(format, value, attr)) {
			return error_set(err, "bad value for '%s'", term);
		}
	}
	return 0;
}

static int parse_pmu_event(const char *pmu, char *terms, struct perf_event_attr *attr,
			   struct arena *arena, struct error *err)
{
	const char *type = pmu_file(pmu, ".", "type", arena);

	/* A PMU that this host lacks is no error: the event is then unavailable. */
	attr->type = type ? strtoul(type, NULL, 10) : INT32_MAX;
	return type ? parse_terms(pmu, terms, true, attr, arena, err) : 0;
}

/* The PMU that lists an event of this name, or NULL. */
static const char *pmu_listing(const char *name, struct arena *arena)
{
	const char *pmu = NULL;
	glob_t found;

	if (!*name || strpbrk(name, "*?[.") ||
	    glob(arena_format(arena, PMU_FOLDER "/*/events/%s", name), 0, NULL, &found) != 0)
		return NULL;
	pmu = found.gl_pathv[0] + strlen(PMU_FOLDER "/");
	pmu = arena_copy(arena, pmu, strcspn(pmu, "/"));
	globfree(&found);
	return pmu;
}

static int parse_modifiers(const char *modifiers, struct perf_event_attr *attr, struct error *err)
{
	if (modifiers[strspn(modifiers, "ukhp")])
		return error_set(err, "the modifiers are u, k, h and p, not '%s'", modifiers);
	if (strpbrk(modifiers, "ukh")) {
		attr->exclude_user = !strchr(modifiers, 'u');
		attr->exclude_kernel = !strchr(modifiers, 'k');
		attr->exclude_hv = !strchr(modifiers, 'h');
	}
	return 0;
}

static int parse_event(char *rest, struct perf_event_attr *attr, struct arena *arena,
		       struct error *err)
{
	if (strchr(rest, '/')) {
		const char *pmu = strsep(&rest, "/");
		char *terms = strsep(&rest, "/");

		if (!rest)
			return error_set(err, "expected PMU/TERMS/");
		if (parse_pmu_event(pmu, terms, attr, arena, err) < 0)
			return -1;
		return parse_modifiers(rest + (*rest == ':'), attr, err);
	}
	char *name = strsep(&rest, ":");
	struct suggestion suggestion = {.typed = name};

	if (!find_generic(name, attr, &suggestion, arena) && !parse_raw(name, attr)) {
		const char *pmu = pmu_listing(name, arena);

		if (!pmu && suggestion.best)
			return error_set(err, "unknown; did you mean '%s'?", suggestion.best);
		if (!pmu)
			return error_set(err, "unknown; use one of perf's generic names (cycles, "
					      "page-faults), rCODE or PMU/TERMS/");
		if (parse_pmu_event(pmu, name, attr, arena, err) < 0)
			return -1;
	}
	return parse_modifiers(rest ? rest : "", attr, err);
}

int event_parse(const char *name, struct perf_event_attr *attr, struct error *err)
{
	struct arena arena = {0};

	*attr = (struct perf_event_attr){.size = sizeof(*attr)};
	int status = parse_event(arena_string(&arena, name), attr, &arena, err);

	arena_release(&arena);
	return status < 0 ? error_prefix(err, "event '%s'", name) : 0;
}

size_t event_name_length(const char *list)
{
	bool in_terms = false;
	size_t length = 0;

	for (; list[length] && (in_terms || list[length] != ','); length++)
		in_terms ^= list[length] == '/';
	return length;
}

void event_set_flag(struct perf_event_attr *attr, enum event_flag flag, bool value)
{
	char *at = (char *)attr + offsetof(struct perf_event_attr, read_format) +
		   sizeof(attr->read_format);
	uint64_t flags;

	memcpy(&flags, at, sizeof(flags));
	flags = (flags & ~(UINT64_C(1) << flag)) | (uint64_t)value << flag;
	memcpy(at, &flags, sizeof(flags));
}

bool event_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

int event_open(struct perf_event_attr *attr, pid_t tid)
{
	int fd = syscall(SYS_perf_event_open, attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	/* These happen in the kernel alone: in user space they would read as a false 0. */
	bool kernel_only = attr->type == PERF_TYPE_SOFTWARE &&
			   (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
			    attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);

	if (fd >= 0 || errno != EACCES || attr->exclude_kernel || attr->exclude_user || kernel_only)
		return fd;
	attr->exclude_kernel = attr->exclude_hv = 1;
	return event_open(attr, tid);
}

const char *event_failure(int code)
{
	switch (code) {
	case EACCES:
	case EPERM:
		return "the system refuses perf_event_open (see "
		       "/proc/sys/kernel/perf_event_paranoid, or the container's rules)";
	case ENOSYS:
		return "this kernel has no perf_event_open";
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
	case EINVAL:
		return "not supported by this machine";
	default:
		return strerror(code);
	}
}
