/* estimate.h: how sure a difference is. share/doc/comparing.md gives the method. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* One quantity on one side: its value in each trial. */
struct series {
	const double *values;
	size_t count;
	double least_variance; /* of one value: its sampling error, or the clock's jitter */
};

struct estimate {
	double a, b; /* the means */
	double base, change; /* A's value and B - A, without outliers */
	double error, freedom; /* the standard error of the change, and its degrees of freedom */
	size_t trials; /* on the side that has fewer */
};

/* `paired` says that the sides' trials took turns, so that each pair met the same conditions. */
struct estimate estimate_change(struct series a, struct series b, bool paired);

/* The chance of seeing so large a change, or so small a one, if the true change were `supposed`. */
double estimate_chance_above(const struct estimate *estimate, double supposed);
double estimate_chance_below(const struct estimate *estimate, double supposed);
/* Half the width of the 95% interval of the change. */
double estimate_margin(const struct estimate *estimate);

enum verdict { VERDICT_SAME, VERDICT_UNCLEAR, VERDICT_SLOWER, VERDICT_FASTER };
extern const char *const verdict_words[];

/* `share` is this row's part, from 0 to 1, of the table's allowance for false alarms. */
enum verdict estimate_verdict(const struct estimate *estimate, double share);

/* The chance that Student's t exceeds this value. */
double student_tail(double t, double freedom);
