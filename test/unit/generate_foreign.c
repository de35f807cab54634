/* generate_foreign FORMAT COUNT [SEED]: prints a file of another tool with COUNT entries. */
#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/strbuf.h"
#include "seeded.h"

enum { FUNCTIONS = 600, STACKS = 2000, DEEPEST = 30, PROCESSORS = 8 };

static uint64_t state;

static uint64_t below(uint64_t limit)
{
	return seeded_below(&state, limit);
}

/* The functions of one of a tree's stacks, outermost first. Near numbers share their callers. */
static size_t stack_of(uint64_t number, unsigned *functions)
{
	size_t depth = 0;

	for (int level = DEEPEST - number % 16; level >= 0; level--) {
		uint64_t key = (number >> level / 2) * DEEPEST + level;

		functions[depth++] = seeded_below(&key, FUNCTIONS);
	}
	return depth;
}

static void print_folded(uint64_t count)
{
	unsigned functions[DEEPEST + 1];

	for (uint64_t line = 0; line < count; line++) {
		for (size_t i = 0, depth = stack_of(line % (STACKS * 2), functions); i < depth; i++)
			printf("%sflow::Stage%u<double>::apply", i ? ";" : "", functions[i]);
		printf(" %" PRIu64 "\n", 1 + below(1000));
	}
}

static void print_perf(uint64_t count)
{
	unsigned functions[DEEPEST + 1];

	for (uint64_t sample = 0; sample < count; sample++) {
		printf("flow %" PRIu64 " %" PRIu64 ".%06" PRIu64 ":    1001001 cpu-clock: \n",
		       4000 + below(4), 5000 + sample / 1000, sample % 1000 * 1000);
		for (size_t i = stack_of(below(STACKS), functions); i--;)
			printf("\t%16x flow::Stage%u<double>::apply+0x%x "
			       "(/projects/flow/bin/flow)\n",
			       0x11000 + 0x1d4 * functions[i], functions[i],
			       16 + (unsigned)i % 3 * 8);
		putchar('\n');
	}
}

static void print_madness(uint64_t count)
{
	uint64_t now_us = 0;

	for (uint64_t task = 0; task < count; task++) {
		uint64_t submit_us, kind = below(40);

		now_us = task % (count / PROCESSORS + 1) ? now_us : 5000;
		now_us += below(20);
		submit_us = now_us - below(4000);
		printf("%d\t0x%" PRIx64 "\tmadness::FunctionImpl<double, 3ul>::stage%" PRIu64
		       "(madness::Key<3ul> const&)\t1\t%.6f\t%.6f\t",
		       (int)(task / (count / PROCESSORS + 1)) - 1, 0x4a1000 + 64 * kind, kind,
		       (double)submit_us / 1e6, (double)now_us / 1e6);
		printf("%.6f\n", (double)(now_us += below(300)) / 1e6);
	}
}

static void print_tau_name(const char *before, uint64_t function)
{
	printf("%svoid stage%" PRIu64 "(double *, int) C [{flow.c} {%" PRIu64 ",1}-{%" PRIu64
	       ",1}]  ",
	       before, function, function * 20, function * 20 + 18);
}

/* Function N is called by function N / 4, and has a flat row and a call path. */
static void print_tau(uint64_t count)
{
	uint64_t functions = count / 2 + 1, *self = xcalloc(2 * functions, sizeof(*self)),
		 *total = self + functions;

	for (uint64_t id = functions; id--;) {
		total[id] += self[id] = 1 + below(100000);
		total[id / 4] += id ? total[id] : 0;
	}
	printf("%" PRIu64
	       " templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls #\n",
	       2 * functions - 1);
	for (uint64_t id = 0; id < functions; id++) {
		uint64_t calls = 1 + below(5000);

		for (int is_path = 0; is_path < (id ? 2 : 1); is_path++) {
			if (is_path)
				print_tau_name("\"", id / 4);
			print_tau_name(is_path ? " => " : "\"", id);
			printf("\" %" PRIu64 " 0 %" PRIu64 " %" PRIu64 " 0 GROUP=\"%sTAU_USER\" \n",
			       calls, self[id], total[id], is_path ? "TAU_CALLPATH|" : "");
		}
	}
	puts("0 aggregates");
	free(self);
}

/* Each letter of `sizes` takes a value: 4 or 8 bytes of an integer, or s, a string. */
static void put(uint32_t id, const char *sizes, const uint64_t *values, const char *text)
{
	fwrite(&id, sizeof(id), 1, stdout);
	for (; *sizes; sizes++)
		if (*sizes == 's')
			fwrite(text, strlen(text) + 1, 1, stdout);
		else
			fwrite(values++, *sizes - '0', 1, stdout);
}

static void print_legion(uint64_t count)
{
	const uint64_t first_processor = UINT64_C(0x1d) << 56;
	uint64_t now_ns[PROCESSORS] = {0};
	char name[32];

	puts("FileType: BinaryLegionProf v: 1.0\n"
	     "MachineDesc {id:1, node_id:unsigned:4, num_nodes:unsigned:4, hostname:string:-1}\n"
	     "ProcDesc {id:2, proc_id:ProcID:8, kind:ProcKind:4}\n"
	     "TaskKind {id:3, task_id:TaskID:4, name:string:-1}\n"
	     "OperationInstance {id:4, op_id:UniqueID:8, parent_id:UniqueID:8, kind:unsigned:4, "
	     "provenance:unsigned long long:8}\n"
	     "TaskInfo {id:5, op_id:UniqueID:8, task_id:TaskID:4, variant_id:VariantID:4, "
	     "proc_id:ProcID:8, create:timestamp_t:8, "
	     "ready:timestamp_t:8, start:timestamp_t:8, stop:timestamp_t:8, creator:unsigned long "
	     "long:8, fevent:unsigned long long:8}\n"
	     "RuntimeCallInfo {id:6, kind:RuntimeCallKind:4, start:timestamp_t:8, "
	     "stop:timestamp_t:8, proc_id:ProcID:8, fevent:unsigned long long:8}\n"
	     "PhysicalInstanceUsage {id:7, inst_uid:unsigned long long:8, op_id:UniqueID:8, "
	     "index_id:unsigned:4, field_id:unsigned:4}\n");
	put(1, "44s", (uint64_t[]){0, 1}, "node0");
	for (uint64_t id = 0; id < PROCESSORS; id++)
		put(2, "84", (uint64_t[]){first_processor + id, 2}, NULL);
	for (uint64_t id = 0; id < 40; id++) {
		snprintf(name, sizeof(name), "stage%" PRIu64, id);
		put(3, "4s", &id, name);
	}
	for (uint64_t task = 1; task <= count; task++) {
		uint64_t id = below(PROCESSORS), start = now_ns[id] + 9000 + below(9000),
			 stop = start + 5000 + below(300000);

		now_ns[id] = stop;
		put(4, "8848", (uint64_t[]){task, 0, 1, 0}, NULL);
		put(7, "8844", (uint64_t[]){below(600), task, 0, 1}, NULL);
		put(6, "48888",
		    (uint64_t[]){below(10), start + 1000, start + 3000, first_processor + id, task},
		    NULL);
		put(5, "8448888888",
		    (uint64_t[]){task, below(40), 1, first_processor + id, start - 9000,
				 start - 500, start, stop, 0, task},
		    NULL);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*print)(uint64_t count);
	} formats[] = {{"folded", print_folded},
		       {"perf", print_perf},
		       {"madness", print_madness},
		       {"tau", print_tau},
		       {"legion", print_legion}};

	state = argc > 3 ? strtoull(argv[3], NULL, 10) : 1;
	for (size_t i = 0; argc > 2 && i < COUNT_OF(formats); i++)
		if (!strcmp(argv[1], formats[i].name)) {
			formats[i].print(strtoull(argv[2], NULL, 10));
			return fclose(stdout) != 0;
		}
	fputs("usage: generate_foreign folded|perf|madness|tau|legion COUNT [SEED]\n", stderr);
	return 2;
}
