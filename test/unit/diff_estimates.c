/* Student's tail against published tables, and seeded properties of verdicts and line matching. */
#undef NDEBUG
#include <assert.h>
#include <math.h>

#include "analysis/diff/align.h"
#include "analysis/diff/estimate.h"

enum { ROUNDS = 2000, REPEATS = 8, LINES = 12 };

static unsigned short seed[3] = {4, 5, 6};

static double noisy(double mean, double spread)
{
	return mean *
	       (1 + spread * sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed)));
}

static double share_called_slower(double slowdown, bool paired)
{
	double a[REPEATS], b[REPEATS];
	int slower = 0;

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < REPEATS; i++) {
			a[i] = noisy(1, 0.04);
			b[i] = noisy(slowdown, 0.04);
		}
		a[round % REPEATS] *= 2; /* a disturbed trial */
		struct estimate estimate = estimate_change((struct series){a, REPEATS},
							   (struct series){b, REPEATS}, paired);

		slower += estimate_verdict(&estimate, 1) == VERDICT_SLOWER;
	}
	return (double)slower / ROUNDS;
}

/* Lines are inserted above a function, and again inside it. */
static void check_shifted_lines(void)
{
	struct weighed_line a[LINES], b[LINES];
	uint32_t partner[LINES];
	int64_t line = 10, above = nrand48(seed) % 30, inside = nrand48(seed) % 5;

	for (int i = 0; i < LINES; i++) {
		line += 1 + nrand48(seed) % 3;
		a[i] = (struct weighed_line){line, 0.1 + pow(erand48(seed), 3)};
		b[i] = (struct weighed_line){line + above + (i >= LINES / 2 ? inside : 0),
					     noisy(a[i].weight, 0.05)};
	}
	align_lines(a, LINES, b, LINES, partner);
	for (uint32_t i = 0; i < LINES; i++)
		assert(partner[i] == i);
}

int main(void)
{
	assert(fabs(student_tail(12.706, 1) - 0.025) < 1e-5);
	assert(fabs(student_tail(2.228, 10) - 0.025) < 1e-4);
	assert(fabs(student_tail(-0.700, 10) - 0.75) < 1e-3);
	assert(fabs(student_tail(3.300, 1000) - 0.0005) < 1e-5);
	assert(share_called_slower(1, false) < 0.01 && share_called_slower(1, true) < 0.01);
	assert(share_called_slower(1.3, false) > 0.99 && share_called_slower(1.3, true) > 0.97);
	for (int round = 0; round < ROUNDS; round++)
		check_shifted_lines();
	return 0;
}
