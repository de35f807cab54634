#include "analysis/diff/estimate.h"

#include <math.h>

#include "base/memory.h"

const char *const verdict_words[] = {"same", "unclear", "slower", "faster"};

static const double false_alarm_chance = 0.01; /* for a whole table */
static const double lone_run_noise = 0.05; /* assumed where no repeats show it */
static const double drift = 0.01; /* between two series, which their repeats cannot show */
static const double least_change = 0.02, same_change = 0.05, same_bound = 0.2;
static const double known_variance_freedom = 1000;

/* The continued fraction of the incomplete beta function, by Lentz's method. */
static double beta_fraction(double a, double b, double x)
{
	double c = 1, d = 1 / (1 - (a + b) * x / (a + 1)), value = d;

	for (int step = 2; step < 600; step++) {
		double m = floor(step / 2.0);
		double term = step % 2
				      ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
				      : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));

		d = 1 / (1 + term * d);
		c = 1 + term / c;
		value *= c * d;
		if (fabs(c * d - 1) < 1e-10 && step % 2)
			break;
	}
	return value;
}

double student_tail(double t, double freedom)
{
	double a = freedom / 2, b = 0.5, x = freedom / (freedom + t * t);
	double front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x));
	double both_tails = x < (a + 1) / (a + b + 2) ? front * beta_fraction(a, b, x) / a
						      : 1 - front * beta_fraction(b, a, 1 - x) / b;

	return t > 0 ? both_tails / 2 : 1 - both_tails / 2;
}

struct centre {
	double mean, trimmed;
	double variance, freedom; /* of the trimmed mean; both 0 for one value */
};

static int rising(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* Yuen's trimmed mean: a fifth is dropped from each end, and disturbed trials with it. */
static struct centre centre_of(const double *values, size_t count)
{
	double *sorted = xcalloc(count, sizeof(*sorted)), clamped_mean = 0;
	size_t cut = count / 5, kept = count - 2 * cut;
	struct centre centre = {.freedom = (double)kept - 1};

	for (size_t i = 0; i < count; i++)
		centre.mean += (sorted[i] = values[i]) / (double)count;
	qsort(sorted, count, sizeof(*sorted), rising);
	for (size_t i = 0; i < count; i++) {
		if (i >= cut && i < count - cut)
			centre.trimmed += sorted[i] / (double)kept;
		sorted[i] = MIN(MAX(sorted[i], sorted[cut]), sorted[count - cut - 1]);
		clamped_mean += sorted[i] / (double)count;
	}
	for (size_t i = 0; kept > 1 && i < count; i++)
		centre.variance += pow(sorted[i] - clamped_mean, 2) / (double)(kept * (kept - 1));
	free(sorted);
	return centre;
}

static struct centre centre_of_differences(struct series a, struct series b)
{
	double *differences = xcalloc(a.count, sizeof(*differences));

	for (size_t i = 0; i < a.count; i++)
		differences[i] = b.values[i] - a.values[i];
	struct centre centre = centre_of(differences, a.count);

	free(differences);
	return centre;
}

/* Raises a variance to what is known beforehand, which is then no longer an estimate. */
static void raise_variance(struct centre *centre, double least)
{
	if (centre->variance < least) {
		centre->variance = least;
		centre->freedom = centre->freedom ? 4 * centre->freedom : known_variance_freedom;
	}
}

static void bound_variance(struct centre *own, struct series series, const struct centre *other,
			   size_t other_count)
{
	double least = series.least_variance / (double)series.count;

	/* A lone run is as noisy as the other side's trials, and at least as noisy as runs usually
	 * are. */
	if (series.count == 1) {
		least += pow(lone_run_noise * own->trimmed, 2);
		own->variance = other_count > 1 ? other->variance * (double)other_count : 0;
		own->freedom = other_count > 1 ? other->freedom : 0;
	}
	raise_variance(own, least);
}

struct estimate estimate_change(struct series a, struct series b, bool paired)
{
	struct centre first = centre_of(a.values, a.count), second = centre_of(b.values, b.count);
	struct estimate estimate = {first.mean, second.mean, first.trimmed,
				    second.trimmed - first.trimmed,
				    .trials = MIN(a.count, b.count)};

	if (paired) {
		struct centre change = centre_of_differences(a, b);

		raise_variance(&change, (a.least_variance + b.least_variance) / (double)a.count);
		estimate.change = change.trimmed;
		estimate.error = sqrt(change.variance);
		estimate.freedom = change.freedom;
		return estimate;
	}
	bound_variance(&first, a, &second, b.count);
	bound_variance(&second, b, &first, a.count);
	double variance = first.variance + second.variance + pow(drift * first.trimmed, 2);
	double doubt = pow(first.variance, 2) / MAX(first.freedom, 1) +
		       pow(second.variance, 2) / MAX(second.freedom, 1);

	/* Welch's degrees of freedom. */
	estimate.freedom = doubt > 0 ? MIN(variance * variance / doubt, known_variance_freedom)
				     : known_variance_freedom;
	estimate.error = sqrt(variance);
	return estimate;
}

static double chance_beyond(const struct estimate *estimate, double excess)
{
	if (!(estimate->error > 0))
		return excess > 0 ? 0 : 1;
	return student_tail(excess / estimate->error, estimate->freedom);
}

double estimate_chance_above(const struct estimate *estimate, double supposed)
{
	return chance_beyond(estimate, estimate->change - supposed);
}

double estimate_chance_below(const struct estimate *estimate, double supposed)
{
	return chance_beyond(estimate, supposed - estimate->change);
}

static double find_quantile(double freedom)
{
	double low = 1.9, high = 13; /* the quantile for endless freedom, and for one degree */

	while (high - low > 0.005) {
		double middle = (low + high) / 2;

		*(student_tail(middle, freedom) > 0.025 ? &low : &high) = middle;
	}
	return high;
}

/* Every row needs a quantile, so they are kept, for whole degrees of freedom. */
double estimate_margin(const struct estimate *estimate)
{
	enum { MOST_FREEDOM = 99 };
	static double quantiles[MOST_FREEDOM + 1];
	size_t freedom = estimate->freedom > 1 ? (size_t)MIN(estimate->freedom, MOST_FREEDOM) : 1;

	if (quantiles[freedom] == 0)
		quantiles[freedom] = find_quantile((double)freedom);
	return quantiles[freedom] * estimate->error;
}

enum verdict estimate_verdict(const struct estimate *estimate, double share)
{
	double size = fabs(estimate->change), base = fabs(estimate->base);

	if (size == 0)
		return VERDICT_SAME;
	if (size >= least_change * base &&
	    2 * chance_beyond(estimate, size) < false_alarm_chance * share)
		return estimate->change > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	return size <= same_change * base && size + 2 * estimate->error <= same_bound * base
		       ? VERDICT_SAME
		       : VERDICT_UNCLEAR;
}
