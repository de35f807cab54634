/*
 * turns.h: lets copies of a program, each under another tool, use the machine in short turns. Its
 * changes of speed then hit all alike, and they can be compared turn by turn. See in_turns() in
 * harness.bash, which makes the FIFOs and sets SEAT and NEXT_SEAT. In turns of under ten ticks,
 * hpcprof samples by a perf clock, as it does any thread that sleeps often.
 */
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int open_seat(const char *variable, int rank)
{
	char path[256];

	snprintf(path, sizeof(path), "%s.turn%d", getenv(variable), rank);
	return open(path, O_RDWR);
}

/* Writes what each turn returns to the file SEAT.turns. Each rank takes turns with its fellows. */
static void take_turns(int rank, int count, double (*turn)(void))
{
	/* Nobody is measured before all have started, and nobody ends before all are measured. */
	const int warm_laps = 2;
	int own = open_seat("SEAT", rank), next = open_seat("NEXT_SEAT", rank);
	char path[256], token;
	sigset_t alarms;

	snprintf(path, sizeof(path), "%s.turns", getenv("SEAT"));
	sigemptyset(&alarms);
	sigaddset(&alarms, SIGALRM);

	FILE *results = fopen(rank ? "/dev/null" : path, "w");

	for (int lap = -warm_laps; results && lap <= count; lap++) {
		/* A tool's timer on real time would go on through the others' turns. */
		sigprocmask(SIG_BLOCK, &alarms, NULL);
		if (read(own, &token, 1) != 1)
			exit(1);
		sigprocmask(SIG_UNBLOCK, &alarms, NULL);

		double result = lap < count ? turn() : 0;

		if (lap >= 0 && lap < count)
			fprintf(results, "%.9g\n", result);
		if (write(next, &token, 1) != 1)
			exit(1);
	}
	if (!results || fclose(results) != 0)
		exit(1);
}
