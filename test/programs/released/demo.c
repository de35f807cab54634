/*
 * The program behind test/fixtures/released: two ranks that leave every kind of record.
 * "demo hang" deadlocks, and "demo ring" sends enough messages to fill a small timeline.
 */
#include <hpcprof.h>
#include <mpi.h>
#include <time.h>
#include <unistd.h>

static int rank, other;
static double sent[100], received[100];

static void work(long ms)
{
	for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

static void exchange(void)
{
	MPI_Request requests[2];

	MPI_Irecv(received, 100, MPI_DOUBLE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &requests[0]);
	MPI_Isend(sent, 100, MPI_DOUBLE, other, 1, MPI_COMM_WORLD, &requests[1]);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void send_late(void)
{
	MPI_Request request;

	if (rank == 1) {
		usleep(200000);
		MPI_Isend(sent, 10, MPI_DOUBLE, 0, 2, MPI_COMM_WORLD, &request);
		MPI_Request_free(&request);
		return;
	}
	MPI_Probe(1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Recv(received, 10, MPI_DOUBLE, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Irecv(received, 1, MPI_DOUBLE, 1, 3, MPI_COMM_WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Send(sent, 1, MPI_DOUBLE, MPI_PROC_NULL, 4, MPI_COMM_WORLD);
}

static void collectives(void)
{
	MPI_Comm alone, bridge;
	MPI_Request request;

	MPI_Bcast(sent, 4, MPI_DOUBLE, 0, MPI_COMM_WORLD);
	MPI_Reduce(sent, received, 2, MPI_DOUBLE, MPI_SUM, 1, MPI_COMM_WORLD);
	MPI_Scan(sent, received, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	MPI_Iallreduce(sent, received, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &alone);
	MPI_Intercomm_create(alone, 0, MPI_COMM_WORLD, other, 5, &bridge);
	MPI_Barrier(bridge);
}

static void tasks(void)
{
	struct hpcprof_task tiles[3];

	for (int i = 0; i < 3; i++)
		hpcprof_task_submit(&tiles[i], "tile");
#pragma omp parallel for num_threads(2)
	for (int i = 0; i < 3; i++) {
		hpcprof_task_start(&tiles[i]);
		work(10);
		hpcprof_task_stop(&tiles[i]);
	}
}

int main(int argc, char **argv)
{
	const char *scenario = argc > 1 ? argv[1] : "";
	MPI_Request request;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	other = 1 - rank;
	if (!strcmp(scenario, "hang")) {
		MPI_Irecv(received, 1, MPI_DOUBLE, other, 7, MPI_COMM_WORLD, &request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
	for (int i = 0; !strcmp(scenario, "ring") && i < 3000; i++)
		exchange();
	for (int step = 0; step < 5; step++) {
		hpcprof_region_begin("step");
		work(10);
		exchange();
		hpcprof_region_end("step");
	}
	send_late();
	collectives();
	tasks();
	hpcprof_disable();
	exchange();
	hpcprof_enable();
	MPI_Finalize();
	return 0;
}
