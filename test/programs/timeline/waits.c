/*
 * Three ranks, in scenes whose waits are known by construction. Each argument names one. One rank
 * is late at a time, by sleeping unless the scene is about what it ran.
 */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

#define WORLD MPI_COMM_WORLD

enum { LATE_US = 400000, LARGE = 1 << 20 };

static int rank, in[4], out[4];

WORK(slow_work)
WORK(later_work)
WORK(side_work)

static void be_late(int late_rank)
{
	if (rank == late_rank)
		usleep(LATE_US);
}

static void sender(void)
{
	if (rank == 1) {
		slow_work(0.4);
		MPI_Send(out, 3, MPI_INT, 0, 7, WORLD);
	} else if (rank == 0) {
		MPI_Recv(in, 4, MPI_INT, 1, 7, WORLD, MPI_STATUS_IGNORE);
	}
}

static void receiver(void)
{
	static char large[LARGE];
	MPI_Request request;

	be_late(2);
	if (rank == 0) {
		MPI_Ssend(out, 1, MPI_INT, 2, 0, WORLD);
	} else if (rank == 1) {
		MPI_Isend(large, LARGE, MPI_CHAR, 2, 0, WORLD, &request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	} else {
		MPI_Irecv(large, LARGE, MPI_CHAR, 1, 0, WORLD, &request);
		MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
}

/* The receive is posted early, but MPI answers the sender only from inside a call. */
static void progress(void)
{
	MPI_Request request;

	if (rank == 0) {
		usleep(LATE_US / 4);
		MPI_Ssend(out, 1, MPI_INT, 1, 0, WORLD);
	} else if (rank == 1) {
		MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &request);
		usleep(LATE_US * 5 / 4);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
}

static void wildcard(void)
{
	be_late(2);
	for (int i = 0; rank == 0 && i < 2; i++)
		MPI_Recv(in, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
	if (rank)
		MPI_Send(out, 1, MPI_INT, 0, 10 + rank, WORLD);
}

/* The receive that is waited for first gets the second message, which is late. */
static void order(void)
{
	MPI_Request requests[2];

	if (rank == 0) {
		MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
		MPI_Irecv(in + 1, 1, MPI_INT, 1, 0, WORLD, &requests[1]);
		MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
		MPI_Waitany(1, requests, in + 2, MPI_STATUS_IGNORE);
	} else if (rank == 1) {
		MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
		be_late(1);
		MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
	}
}

static void persistent(void)
{
	MPI_Request request;

	if (rank == 1)
		return;
	if (rank == 0)
		MPI_Recv_init(in, 1, MPI_INT, 2, 0, WORLD, &request);
	else
		MPI_Send_init(out, 1, MPI_INT, 0, 0, WORLD, &request);
	for (int i = 0; i < 3; i++) {
		be_late(i == 1 ? 2 : -1);
		MPI_Start(&request);
		MPI_Wait(&request,
			 MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
	}
	MPI_Request_free(&request);
}

static void probe(void)
{
	be_late(1);
	if (rank == 1) {
		MPI_Send(out, 1, MPI_INT, 2, 0, WORLD);
	} else if (rank == 2) {
		MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
		MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
	}
}

/* World ranks 2 and 0 are ranks 0 and 1 of a communicator; an equal message on WORLD is early. */
static void split(void)
{
	MPI_Comm pair;

	MPI_Comm_split(WORLD, rank == 1, -rank, &pair);
	if (rank == 2) {
		MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
		be_late(2);
		MPI_Send(out, 1, MPI_INT, 1, 0, pair);
	} else if (rank == 0) {
		MPI_Recv(in, 1, MPI_INT, 0, 0, pair, MPI_STATUS_IGNORE);
		MPI_Recv(in, 1, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE);
		be_late(0);
	}
	MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, pair);
	MPI_Comm_free(&pair);
}

static void collectives(void)
{
	MPI_Request request;

	be_late(1);
	MPI_Bcast(in, 1, MPI_INT, 1, WORLD);
	be_late(2);
	MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	be_late(0);
	MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, 2, WORLD);
}

/* Messages that only one side records must not shift the later ones. */
static void paused(void)
{
	for (int i = 0; i < 10; i++) {
		if (rank == 0) {
			MPI_Pcontrol(i < 2 || i > 5);
			MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
		} else if (rank == 1) {
			be_late(i == 8 ? 1 : -1);
			MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
		}
	}
}

/* Many messages, of which rank 0 also has many with itself, and then a late one. */
static void flood(void)
{
	for (int i = 0; i < 20000 && rank < 2; i++) {
		if (rank == 1) {
			MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
			continue;
		}
		MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Sendrecv(out, 1, MPI_INT, 0, 1, in, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
	}
	MPI_Barrier(WORLD);
	be_late(1);
	if (rank == 1)
		MPI_Bsend(out, 1, MPI_INT, 0, 0, WORLD);
	else if (rank == 0)
		MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

/* The path is slow_work on rank 1, then later_work on rank 2. side_work costs nothing. */
static void chain(void)
{
	if (rank == 0) {
		side_work(0.05);
	} else if (rank == 1) {
		slow_work(0.3);
		MPI_Send(out, 1, MPI_INT, 2, 0, WORLD);
		side_work(0.02);
	} else {
		MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
		later_work(0.2);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {{"sender", sender},         {"receiver", receiver},
		      {"wildcard", wildcard},     {"order", order},
		      {"persistent", persistent}, {"probe", probe},
		      {"split", split},           {"collectives", collectives},
		      {"paused", paused},         {"flood", flood},
		      {"chain", chain},           {"progress", progress}};
	static char buffer[1024];

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Buffer_attach(buffer, sizeof(buffer));
	for (int word = 1; word < argc; word++) {
		for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) {
			if (!strcmp(argv[word], scenes[i].name)) {
				MPI_Barrier(WORLD);
				scenes[i].play();
			}
		}
	}
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
