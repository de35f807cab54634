/* advice.h: the checks behind the advice view. Each is a REGISTER(advice_check, NAME). */
#pragma once

#include "analysis/view.h"

struct finding {
	const char *kind; /* a few hyphenated words, in static storage */
	bool is_error; /* errors come first, whatever they cost */
	int64_t rank; /* the one to look at; -1 if it concerns many alike */
	/* What it adds to the job's wall time, roughly: per rank and per repeat. -1 if unknown. */
	int64_t cost_ns;
	const char *where; /* copied; NULL if it has no place in the code */
};

struct advice;

/* The message says what was seen and then what to try, in whole sentences. */
PRINTF_LIKE(3)
void advice_add(struct advice *advice, const struct finding *finding, const char *format, ...);

/* Whether a cost, as in struct finding, is a large enough part of the run to be worth a finding. */
bool advice_matters(const struct advice *advice, int64_t cost_ns);

/* How long the job ran; an MPI job, from the end of MPI_Init to the start of MPI_Finalize. */
double advice_length_ns(const struct advice *advice);

/* For the parts of a message: see phrases.h. */
struct arena *advice_arena(struct advice *advice);
/* "FUNCTION (FILE:LINE)" for a node of the catalog. It lives as long as the advice. */
const char *advice_where(struct advice *advice, uint32_t node);

struct advice_check {
	void (*check)(const struct run *run, struct advice *advice);
};
REGISTRY(advice_check);
